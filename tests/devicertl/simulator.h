/* A GPU for the device runtime's tests. Its threads are coroutines that take turns in a seeded random
 * order. It has no weak memory, and does not keep the lanes of a warp in step. */
#ifndef FERRY_TEST_SIMULATOR_H
#define FERRY_TEST_SIMULATOR_H

#include "devicertl/gpu/routines.h"
#include "devicertl/gpu/state.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#undef fail

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
/* The first two arguments of most calls. */
#define HERE NULL, 0

typedef struct {
    uint32_t warpSize;
    uint32_t blocks;
    uint32_t threads;
    uint8_t mode;
    bool hasOwnStateMachine; /* as LLVM's optimiser builds into a generic kernel */
    void *launchEnvironment;
    int32_t reductionBytes;
    bool mustTrap;
} Launch;

/* Runs `body` between __kmpc_target_init and __kmpc_target_deinit. A deadlock fails the test. */
void runKernel(Launch launch, void (*body)(void));

/* `#pragma omp parallel num_threads(threads)`; -1 leaves the clause out. */
void runParallel(int32_t threads, void (*region)(void));

/* Any warp size and mode, and sizes that end inside a warp as well as on its edge. */
Launch randomLaunch(uint32_t mostBlocks);
uint64_t randomBelow(uint64_t limit);

/* Checks inside a kernel, where cmocka cannot unwind. */
#define REQUIRE(condition) ((condition) ? (void)0 : stopKernel(#condition))
_Noreturn void stopKernel(const char *reason);

/* A real GPU would not reach that memory. */
bool isOnAnotherStack(const void *address);

/* What the optimiser is taken to prove: every true condition, or none. */
extern bool provesEverything;

#endif
