/* The start and end of a kernel, and the workers of a generic one. */
#include "state.h"

typedef void RegionWrapper(uint16_t level, uint32_t thread);

/* The optimiser may replace this loop by one of its own, which makes the same calls. */
INLINE void serveRegions(void)
{
    for (;;) {
        void *wrapper;
        syncBlockAnywhere();
        bool takesPart = __kmpc_kernel_parallel(&wrapper);
        if (!wrapper)
            return;
        if (takesPart) {
            ((RegionWrapper *)wrapper)(0, threadInBlock());
            __kmpc_kernel_end_parallel();
        }
        syncBlockAnywhere();
    }
}

INLINE void resetVariables(void)
{
    defaultTeamSize = 0;
    initialSchedule.kind = 0;
    barrierState = 0;
    arenaState = 0;
}

ENTRY int32_t __kmpc_target_init(const KernelConfiguration *kernel, void *launch)
{
    TRACE();
    Team outside = {.mode = kernel->mode,
                    .mayNest = kernel->mayNest,
                    .isReducing = kernel->mode == MODE_SPMD && kernel->reductionBytes,
                    .size = 1,
                    .launchEnvironment = (uintptr_t)launch};
    finalLevel[threadInBlock()] = 0;
    if (kernel->mayNest)
        nestingDepth[threadInBlock()] = 0;
    if (kernel->mode & MODE_SPMD) {
        resetVariables();
        leaveSpmdRegion(outside);
        return RUN_THE_BODY;
    }
    if (threadInBlock() == genericInitialThread()) {
        resetVariables();
        leaveRegion(outside);
        return RUN_THE_BODY;
    }
    if (kernel->usesRuntimeStateMachine && threadInBlock() + warpSize() < blockSize())
        serveRegions();
    return (int32_t)threadInBlock();
}

ENTRY void __kmpc_target_deinit(void)
{
    TRACE();
    if (isSpmd())
        return;
    work = NULL;
    syncBlockAnywhere();
}

ENTRY bool __kmpc_kernel_parallel(void **function)
{
    *function = work;
    return threadInBlock() < team.size;
}

ENTRY void __kmpc_kernel_end_parallel(void)
{
}

ENTRY void __kmpc_get_shared_variables(void ***arguments)
{
    *arguments = (void **)workArguments;
}

ENTRY int8_t __kmpc_is_spmd_exec_mode(void)
{
    return isSpmd();
}

ENTRY int32_t __kmpc_global_thread_num(LOCATION)
{
    return (int32_t)threadInBlock();
}

ENTRY uint32_t __kmpc_get_hardware_thread_id_in_block(void)
{
    return threadInBlock();
}

ENTRY uint32_t __kmpc_get_hardware_num_threads_in_block(void)
{
    return blockSize();
}

ENTRY uint32_t __kmpc_get_warp_size(void)
{
    return warpSize();
}
