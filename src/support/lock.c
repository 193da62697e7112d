#include "support/lock.h"

/* Locks are only ever added, at the front. Adding takes no lock, because its caller may hold one. */
static Lock *allLocks;
static pthread_mutex_t forking = PTHREAD_MUTEX_INITIALIZER;
static Lock *lockedForFork[RANK_COUNT];

void initLock(Lock *guard, LockRank rank, void (*repair)(Lock *))
{
    *guard = (Lock){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, rank, repair, LOAD(allLocks)};
    while (!__atomic_compare_exchange_n(&allLocks, &guard->next, guard, true, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
        continue;
}

struct timespec secondsFromNow(unsigned seconds)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    time.tv_sec += seconds;
    return time;
}

bool awaitChangeUntil(Lock *guard, struct timespec deadline)
{
    return pthread_cond_clockwait(&guard->changed, &guard->mutex, CLOCK_MONOTONIC, &deadline) == 0;
}

/* New locks appear only under RANK_SETUP, so the list is complete once those are held. */
static void lockAll(void)
{
    pthread_mutex_lock(&forking);
    for (LockRank rank = 0; rank < RANK_COUNT; rank++) {
        lockedForFork[rank] = LOAD(allLocks);
        for (Lock *guard = lockedForFork[rank]; guard; guard = guard->next)
            if (guard->rank == rank)
                lock(guard);
    }
}

static void unlockAll(void)
{
    for (LockRank rank = 0; rank < RANK_COUNT; rank++)
        for (Lock *guard = lockedForFork[rank]; guard; guard = guard->next)
            if (guard->rank == rank)
                unlock(guard);
    pthread_mutex_unlock(&forking);
}

static void repairChild(void)
{
    unlockAll();
    /* A condition variable still counts the waiters that did not survive. */
    for (Lock *guard = allLocks; guard; guard = guard->next)
        guard->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (Lock *guard = allLocks; guard; guard = guard->next)
        if (guard->repair)
            guard->repair(guard);
}

__attribute__((constructor(101))) static void watchForks(void)
{
    pthread_atfork(lockAll, unlockAll, repairChild);
}
