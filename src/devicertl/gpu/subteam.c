/* The barrier of a team that is smaller than its block. */
#include "state.h"

/* barrierState counts the warps that have arrived, and above them the barriers that have opened. */
#define ONE_PHASE 0x100u

INLINE void waitForWarps(uint32_t warps)
{
    uint32_t before = ATOMIC_ADD(barrierState, 1, fenceBlock);
    if (before % ONE_PHASE == warps - 1) {
        ATOMIC_ADD(barrierState, ONE_PHASE - warps, fenceBlock);
        return;
    }
    while (ATOMIC_LOAD(barrierState, fenceBlock) / ONE_PHASE == before / ONE_PHASE)
        __gpu_thread_suspend();
}

/* The block's other threads are held at the hardware's barrier meanwhile, and that one counts whole warps. */
OUT_OF_LINE void syncFirstThreads(uint32_t threads)
{
    if (HAS_WARP_BARRIERS && threads % warpSize() == 0) {
        syncWholeWarps(threads);
        return;
    }
    fenceBlock();
    __gpu_sync_lane(laneMaskAmong(threads));
    if (threads > warpSize() && laneInWarp() == 0)
        waitForWarps(warpsFor(threads));
    __gpu_sync_lane(laneMaskAmong(threads));
    fenceBlock();
}
