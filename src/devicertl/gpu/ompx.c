/* LLVM's extensions for kernels written against the grid itself: <ompx.h> and dynamic shared memory. */
#include "state.h"

extern __gpu_local ArenaUnit dynamicSharedMemory[] INTERNAL(dynamicSharedMemory);

ENTRY void *llvm_omp_target_dynamic_shared_alloc(void)
{
    return (void *)dynamicSharedMemory;
}

#define GRID_QUERY(name, intrinsic)       \
    ENTRY int name(int dimension)         \
    {                                     \
        return (int)intrinsic(dimension); \
    }

GRID_QUERY(ompx_thread_id, __gpu_thread_id)
GRID_QUERY(ompx_block_dim, __gpu_num_threads)
GRID_QUERY(ompx_block_id, __gpu_block_id)
GRID_QUERY(ompx_grid_dim, __gpu_num_blocks)

ENTRY void ompx_sync_block(int ordering UNUSED)
{
    syncBlock();
}

ENTRY void ompx_sync_block_acq_rel(void)
{
    syncBlock();
}

ENTRY void ompx_sync_block_divergent(int ordering UNUSED)
{
    syncBlockAnywhere();
}

ENTRY uint64_t ompx_ballot_sync(uint64_t lanes, int predicate)
{
    return __gpu_ballot(lanes, predicate);
}

/* A lane whose source lies outside its group of `width` keeps its own value. */
#define SHUFFLE_DOWN(letter, Type, intrinsic)                                                         \
    ENTRY Type ompx_shfl_down_sync_##letter(uint64_t lanes, Type value, unsigned distance, int width) \
    {                                                                                                 \
        uint32_t lane = __gpu_lane_id();                                                              \
        bool isInside = lane % (uint32_t)width + distance < (uint32_t)width;                          \
        return (Type)intrinsic(lanes, isInside ? lane + distance : lane, value, warpSize());          \
    }

SHUFFLE_DOWN(i, int, __gpu_shuffle_idx_u32)
SHUFFLE_DOWN(l, long, __gpu_shuffle_idx_u64)
SHUFFLE_DOWN(f, float, __gpu_shuffle_idx_f32)
SHUFFLE_DOWN(d, double, __gpu_shuffle_idx_f64)
