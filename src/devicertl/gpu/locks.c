/* Locks and critical sections. A lock's first word is 0, or names the thread that holds it. */
#include "routines.h"
#include "state.h"

INLINE uint32_t holderName(void)
{
    return (__gpu_block_id_x() * MAX_BLOCK_SIZE + threadInBlock()) << 1 | 1;
}

INLINE bool isInThisWarp(uint32_t holder)
{
    return holder / 2 / warpSize() == holderName() / 2 / warpSize();
}

/* Gives the holder, or 0 if the caller now is. */
INLINE uint32_t tryToLock(uint32_t *word)
{
    uint32_t holder = 0;
    ATOMIC_REPLACE(*word, holder, holderName(), fenceDevice);
    return holder;
}

INLINE void acquire(uint32_t *word)
{
    for (uint32_t holder; (holder = tryToLock(word));) {
        if (!LANES_RUN_APART && isInThisWarp(holder))
            fail("a thread waits for a lock held in its own wavefront, which cannot run meanwhile; use omp_test_lock");
        while (LANES_RUN_APART && ATOMIC_LOAD(*word, fenceDevice))
            __gpu_thread_suspend();
    }
}

INLINE void release(uint32_t *word)
{
    ATOMIC_STORE(*word, 0, fenceDevice);
}

#ifdef __AMDGPU__
/* For the loop that hlfir-amd.sed puts around flang's critical sections. */
ENTRY bool __ferry_isFirstLane(void)
{
    return __gpu_is_first_in_lane(__gpu_lane_mask());
}

/* This is !hadTurn. If LLVM could see that, it would move the section behind the loop, where the lanes meet again. */
ENTRY bool __ferry_awaitsTurn(bool hadTurn)
{
    return !(__gpu_ballot(__gpu_lane_mask(), hadTurn) >> laneInWarp() & 1);
}
#endif

/* clang lets the lanes of a warp in one at a time. */
ENTRY void __kmpc_critical(CALLER, uint32_t *name)
{
    TRACE();
    acquire(name);
}

ENTRY void __kmpc_critical_with_hint(CALLER, uint32_t *name, uint32_t hint UNUSED)
{
    __kmpc_critical(location, caller, name);
}

ENTRY void __kmpc_end_critical(CALLER, uint32_t *name)
{
    TRACE();
    release(name);
}

ENTRY void omp_init_lock(Lock *lock)
{
    *lock = (Lock){0};
}

ENTRY void omp_init_lock_with_hint(Lock *lock, uint32_t hint UNUSED)
{
    omp_init_lock(lock);
}

ENTRY void omp_destroy_lock(Lock *lock UNUSED)
{
}

ENTRY void omp_set_lock(Lock *lock)
{
    acquire(&lock->holder);
}

ENTRY void omp_unset_lock(Lock *lock)
{
    release(&lock->holder);
}

ENTRY int omp_test_lock(Lock *lock)
{
    return tryToLock(&lock->holder) == 0;
}

ENTRY void omp_init_nest_lock(Lock *lock)
{
    omp_init_lock(lock);
}

ENTRY void omp_init_nest_lock_with_hint(Lock *lock, uint32_t hint UNUSED)
{
    omp_init_lock(lock);
}

ENTRY void omp_destroy_nest_lock(Lock *lock UNUSED)
{
}

ENTRY int omp_test_nest_lock(Lock *lock)
{
    uint32_t holder = tryToLock(&lock->holder);
    return holder == 0 || holder == holderName() ? (int)++lock->depth : 0;
}

ENTRY void omp_set_nest_lock(Lock *lock)
{
    if (ATOMIC_LOAD(lock->holder, fenceDevice) != holderName())
        acquire(&lock->holder);
    lock->depth++;
}

ENTRY void omp_unset_nest_lock(Lock *lock)
{
    if (--lock->depth == 0)
        release(&lock->holder);
}
