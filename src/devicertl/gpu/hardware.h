/* <gpuintrin.h>, and the few things that it leaves to each vendor. */
#ifndef FERRY_DEVICERTL_HARDWARE_H
#define FERRY_DEVICERTL_HARDWARE_H

#include "devicertl/schedule.h"

#include <gpuintrin.h>
#include <stddef.h>

#define MAX_BLOCK_SIZE 1024

/* The runtime is linked into the program, so its own names keep out of the program's way. */
#define INTERNAL(name) __asm__("__ferry_" #name)
#define ENTRY __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))
/* A variable that the host finds by name. */
#define HOST_VISIBLE __attribute__((used, retain, weak, visibility("protected")))

/* The NVPTX back end drops the order and the scope of most atomic operations, so they are relaxed and
 * get fences of their own. `fence` is fenceBlock or fenceDevice. */
#define RELAXED(operation, place, ...) __scoped_atomic_##operation(&(place), __VA_ARGS__, __MEMORY_SCOPE_DEVICE)
#define THEN(operation, fence)            \
    ({                                    \
        __auto_type result = (operation); \
        fence();                          \
        result;                           \
    })
#define ATOMIC_COUNT(place) RELAXED(fetch_add, place, 1, __ATOMIC_RELAXED)
#define ATOMIC_LOAD(place, fence) THEN(RELAXED(load_n, place, __ATOMIC_RELAXED), fence)
#define ATOMIC_STORE(place, value, fence) (fence(), RELAXED(store_n, place, value, __ATOMIC_RELAXED))
#define ATOMIC_ADD(place, value, fence) (fence(), THEN(RELAXED(fetch_add, place, value, __ATOMIC_RELAXED), fence))
#define ATOMIC_REPLACE(place, expected, value, fence) \
    (fence(),                                         \
     THEN(RELAXED(compare_exchange_n, place, &(expected), value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED), fence))

/* syncBlock:          every thread of the block is at this very call.
 * syncBlockAnywhere:  every thread that has not exited is at some such call.
 * syncWholeWarps:     for the first `threads` threads; only if HAS_WARP_BARRIERS.
 * fenceSystem:        orders writes as the host sees them.
 * isPrivate:          the address is in the caller's stack, which no other thread can reach.
 * privateBytesFrom:   the most that a variable at such an address can take.
 * LANES_RUN_APART:    a lane can wait for another of its warp. */
#if defined(__NVPTX__)

#define SHARED __gpu_local __attribute__((loader_uninitialized))
#define HAS_WARP_BARRIERS true
#define LANES_RUN_APART true

INLINE void fenceBlock(void)
{
    __asm__ volatile("fence.acq_rel.cta;" ::: "memory");
}

INLINE void fenceDevice(void)
{
    __asm__ volatile("fence.acq_rel.gpu;" ::: "memory");
}

INLINE void fenceSystem(void)
{
    __asm__ volatile("fence.acq_rel.sys;" ::: "memory");
}

INLINE bool isPrivate(const void *address)
{
    uint32_t answer;
    __asm__("{ .reg .pred p; isspacep.local p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(answer) : "l"(address));
    return answer;
}

/* The stack grows down from near the end of the window of local addresses. */
INLINE size_t privateBytesFrom(const char *address)
{
    size_t inside = 0;
    for (size_t step = (size_t)1 << 32; step > 0; step /= 2)
        inside += isPrivate(address + inside + step) ? step : 0;
    return inside + 1;
}

/* One instruction is quicker than a count between two fences. */
INLINE uint32_t fencedCount(uint32_t *counter)
{
    uint32_t before;
    __asm__ volatile("atom.acq_rel.gpu.add.u32 %0, [%1], 1;" : "=r"(before) : "l"(counter) : "memory");
    return before;
}

INLINE void syncBlock(void)
{
    __gpu_sync_threads();
}

INLINE void syncBlockAnywhere(void)
{
    __nvvm_barrier_sync(0);
}

INLINE void syncWholeWarps(uint32_t threads)
{
    __nvvm_barrier_sync_cnt(1, threads);
}

INLINE uint64_t readClock(void)
{
    uint64_t nanoseconds;
    __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
}

#elif defined(__AMDGPU__)

#define SHARED __gpu_local __attribute__((loader_uninitialized))
#define HAS_WARP_BARRIERS false
#define LANES_RUN_APART false

INLINE void fenceBlock(void)
{
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup");
}

INLINE void fenceDevice(void)
{
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "agent");
}

INLINE void fenceSystem(void)
{
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "");
}

INLINE bool isPrivate(const void *address)
{
    return __builtin_amdgcn_is_private((const __attribute__((address_space(0))) void *)address);
}

/* The stack grows up, so every caller's variables lie below a new frame. */
static inline OUT_OF_LINE size_t privateBytesFrom(const char *address)
{
    volatile char mark = 0;
    return (uintptr_t)&mark - (uintptr_t)address;
}

INLINE void syncBlock(void)
{
    fenceBlock();
    __gpu_sync_threads();
}

INLINE void syncBlockAnywhere(void)
{
    syncBlock();
}

void syncWholeWarps(uint32_t threads);

INLINE uint64_t readClock(void)
{
    return __builtin_readsteadycounter();
}

#endif /* Any other <gpuintrin.h> brings these itself. */

#if defined(__NVPTX__) || defined(__AMDGPU__)
#define trap __builtin_trap
#endif

#ifndef __NVPTX__
INLINE uint32_t fencedCount(uint32_t *counter)
{
    return ATOMIC_ADD(*counter, 1, fenceDevice);
}
#endif

INLINE uint32_t threadInBlock(void)
{
    return __gpu_thread_id_x();
}

INLINE uint32_t blockSize(void)
{
    return __gpu_num_threads_x();
}

INLINE uint32_t warpSize(void)
{
    return __gpu_num_lanes();
}

INLINE uint32_t laneInWarp(void)
{
    return threadInBlock() % warpSize();
}

/* How many of the block's first `threads` threads are in the caller's warp. */
INLINE uint32_t lanesAmong(uint32_t threads)
{
    uint32_t before = threadInBlock() - laneInWarp();
    return threads <= before ? 0 : threads - before < warpSize() ? threads - before : warpSize();
}

/* The caller is one of those threads. */
INLINE uint64_t laneMaskAmong(uint32_t threads)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): there is at least that lane. */
    return UINT64_MAX >> (64 - lanesAmong(threads));
}

INLINE uint32_t warpsFor(uint32_t threads)
{
    return (threads + warpSize() - 1) / warpSize();
}

#endif
