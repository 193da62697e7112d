/* A strict double of libhsa-runtime64. common/calls.h lists the settings of all doubles. This one adds:
 *
 *   TEST_HSA_TARGET=LIST     the GPUs' instruction sets, with commas; gfx90a:sramecc+:xnack- by default
 *   TEST_HSA_QUEUE_SIZE=N    the largest hardware queue, in packets
 *   TEST_HSA_INTERFACE=N     AMD's interface is 1.N; 6 by default, and 0 for a runtime too old to tell
 *   TEST_DRIVER_PEERS=0      no GPU can reach another's memory
 *   TEST_HSA_FAILED_COPY=N   copy N is accepted, and fails when it runs
 *   HSA_XNACK=1, HSA_ENABLE_SDMA=0   as in ROCr
 *
 * Each kernel dispatch packet is logged as a call named "dispatch". Failing it gives a queue error, and failing a
 * wait makes it return early.
 */
#ifndef DRIVERS_HSA_DOUBLE_H
#define DRIVERS_HSA_DOUBLE_H

#pragma GCC visibility push(default)
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#pragma GCC visibility pop

#include "../common/calls.h"

enum { CPU = -1, MAX_GROUP_THREADS = 1024, SHARED_BYTES = 65536, MIN_QUEUE_SIZE = 64, CLOCK_HERTZ = 100000000 };

void requireStarted(const char *call);

/* Logs the call that it stands in, and says whether that is to fail. */
#define NOTE_CALL(...) (requireStarted(__func__), enterCall(__func__, __VA_ARGS__))
#define ENTER(...)                   \
    do {                             \
        if (NOTE_CALL(__VA_ARGS__))  \
            return HSA_STATUS_ERROR; \
    } while (0)
#define NO_DETAILS "%s", ""
#define ANSWER(type, answer) (*(type *)value = (answer), HSA_STATUS_SUCCESS)

/* system.c. A GPU is known by its number. */
hsa_agent_t agentOf(int device);
int deviceOf(const char *call, hsa_agent_t agent);
int gpuOf(const char *call, hsa_agent_t agent);
/* Null after the last. */
const char *targetName(unsigned index);
enum { INTERFACE_OF_ROCM_6_2 = 6 };
uint16_t interfaceMinor(void);
bool retriesPageFaults(void);
uint32_t maxQueueSize(void);
void raiseMemoryFault(int device);

/* pools.c. Aborts unless the GPU can reach the whole range, and gives the address at which the double can. */
void *reach(const char *call, int device, const void *address, size_t size);
void requireKernelArgumentMemory(int device, const void *address, size_t size);

#endif
