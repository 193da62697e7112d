/* What the compiler records about a kernel, as far as device code reads it. */
#ifndef FERRY_DEVICERTL_ENVIRONMENT_H
#define FERRY_DEVICERTL_ENVIRONMENT_H

#include <stdint.h>

/* Both bits are set for a generic kernel that all threads may run from its start. */
enum { MODE_GENERIC = 1, MODE_SPMD = 2 };

/* More fields follow, for the host. */
typedef struct {
    uint8_t usesRuntimeStateMachine;
    uint8_t mayNest;
    uint8_t mode;
    int32_t minThreads;
    int32_t maxThreads;
    int32_t minTeams;
    int32_t maxTeams;
    int32_t reductionBytes;
} KernelConfiguration;

/* From __kmpc_target_init: this thread runs the kernel's body. */
#define RUN_THE_BODY (-1)

#endif
