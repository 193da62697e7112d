/* The hardware under the device library when a CPU image uses it: each thread is a warp of its own. */
#include "devicertl/gpu/hardware.h"

uint32_t __gpu_thread_id_x(void)
{
    return 0;
}

uint32_t __gpu_block_id_x(void)
{
    return 0;
}

uint64_t __gpu_lane_mask(void)
{
    return 1;
}

void __gpu_sync_lane(uint64_t lanes)
{
    (void)lanes;
}

/* This is also every fence. */
void __gpu_thread_suspend(void)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void trap(void)
{
    __builtin_trap();
}
