/* What the compiler records about a kernel, which both the host and device code read. */
#ifndef FERRY_DEVICERTL_ENVIRONMENT_H
#define FERRY_DEVICERTL_ENVIRONMENT_H

#include <stdint.h>

typedef enum {
    MODE_BARE = 0,
    MODE_GENERIC = 1,      /* one thread runs the region, and a warp of its own beside it leads the rest */
    MODE_SPMD = 2,         /* all threads run the region */
    MODE_GENERIC_SPMD = 3, /* written as generic, and made SPMD by the optimiser */
    MODE_SPMD_NO_LOOP = 6, /* each thread runs exactly one iteration */
} KernelMode;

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

/* What dyn_groupprivate asks for if the GPU's own memory for a team is too small. With none, the program stops. */
typedef enum { FALLBACK_NONE, FALLBACK_NULL, FALLBACK_DEVICE_MEMORY } GroupFallback;

/* The launch environment of clang 23. */
typedef struct {
    void *buffer;         /* of a reduction, with a slot for every team */
    char *fallbackMemory; /* groupBytes for every team */
    uint32_t contributions;
    uint32_t groupBytes;
    uint8_t fallback; /* the GroupFallback that was needed */
} TeamLaunchEnvironment;

/* From __kmpc_target_init: this thread runs the kernel's body. */
#define RUN_THE_BODY (-1)

#endif
