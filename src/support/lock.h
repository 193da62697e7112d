/* Mutexes that a child of fork() never inherits locked. */
#ifndef FERRY_SUPPORT_LOCK_H
#define FERRY_SUPPORT_LOCK_H

#include "support/base.h"

#include <pthread.h>
#include <sys/single_threaded.h>

/* A thread takes locks only in this order, and at most one of each rank. The dynamic loader's lock comes
 * before them all, since constructors offload under it: no dlopen, dlsym or dladdr while one is held. */
typedef enum {
    RANK_SETUP,   /* held while plugins and devices start */
    RANK_LIBRARY, /* held while a library's symbols enter or leave a device's tables */
    RANK_THREADS, /* held while a thread changes what another has on loan */
    RANK_LEAF,
    RANK_COUNT
} LockRank;

typedef struct Lock {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    LockRank rank;
    /* Runs in a child of fork(), whose other threads have vanished, once all locks are free. */
    void (*repair)(struct Lock *lock);
    struct Lock *next;
} Lock;

/* The lock's memory must last as long as the process. `repair` may be null. */
void initLock(Lock *lock, LockRank rank, void (*repair)(Lock *lock));

#define DEFINE_LOCK(name, rank, repair)                            \
    static Lock name;                                              \
    __attribute__((constructor(102))) static void init##name(void) \
    {                                                              \
        initLock(&(name), rank, repair);                           \
    }                                                              \
    static Lock name

static inline void lock(Lock *guard)
{
    pthread_mutex_lock(&guard->mutex);
}

static inline void unlock(Lock *guard)
{
    pthread_mutex_unlock(&guard->mutex);
}

/* Round a few steps that start no thread and wait for none. A process with one thread then saves two calls. */
static inline void lockIfThreaded(Lock *guard)
{
    if (!__libc_single_threaded)
        lock(guard);
}

static inline void unlockIfThreaded(Lock *guard)
{
    if (!__libc_single_threaded)
        unlock(guard);
}

/* The caller holds the lock, which is free during the wait. */
static inline void awaitChange(Lock *guard)
{
    pthread_cond_wait(&guard->changed, &guard->mutex);
}

/* The same, but false if the time ran out first. */
bool awaitChangeUntil(Lock *guard, struct timespec deadline);
struct timespec secondsFromNow(unsigned seconds);

static inline void announceChange(Lock *guard)
{
    pthread_cond_broadcast(&guard->changed);
}

#endif
