/* Barriers, and the constructs that pick one thread. */
#include "state.h"

ENTRY void __kmpc_barrier(CALLER)
{
    TRACE();
    syncTeam();
}

ENTRY void __kmpc_barrier_simple_spmd(CALLER)
{
    syncBlock();
}

ENTRY void __kmpc_barrier_simple_generic(CALLER)
{
    syncBlockAnywhere();
}

ENTRY void __kmpc_flush(LOCATION)
{
    TRACE();
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

ENTRY uint64_t __kmpc_warp_active_thread_mask(void)
{
    return __gpu_lane_mask();
}

ENTRY void __kmpc_syncwarp(uint64_t lanes)
{
    __gpu_sync_lane(lanes);
}

ENTRY int32_t __kmpc_masked(CALLER, int32_t filter)
{
    TRACE();
    return thisThread().index == (uint32_t)filter;
}

ENTRY int32_t __kmpc_master(CALLER)
{
    TRACE();
    return thisThread().index == 0;
}

ENTRY int32_t __kmpc_single(CALLER)
{
    TRACE();
    return thisThread().index == 0;
}

ENTRY void __kmpc_end_masked(CALLER)
{
}

ENTRY void __kmpc_end_master(CALLER)
{
}

ENTRY void __kmpc_end_single(CALLER)
{
}

/* Cancellation is never activated on a GPU, as omp_get_cancellation says. */
ENTRY int32_t __kmpc_cancel(CALLER, int32_t construct UNUSED)
{
    return 0;
}

ENTRY int32_t __kmpc_cancellationpoint(CALLER, int32_t construct UNUSED)
{
    return 0;
}

ENTRY int32_t __kmpc_cancel_barrier(CALLER)
{
    __kmpc_barrier(location, caller);
    return 0;
}
