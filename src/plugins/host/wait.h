/* Waiting for another thread of the same kernel, which is usually about to arrive. */
#ifndef FERRY_HOST_WAIT_H
#define FERRY_HOST_WAIT_H

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

/* A program that is built with ThreadSanitizer must be told of the orderings that Ferry and libomp make. */
__attribute__((weak)) void __tsan_release(void *address);
__attribute__((weak)) void __tsan_acquire(void *address);

static inline void announceRelease(const void *address)
{
    if (__tsan_release)
        __tsan_release((void *)address);
}

static inline void announceAcquire(const void *address)
{
    if (__tsan_acquire)
        __tsan_acquire((void *)address);
}

static inline void advanceTo(atomic_long *counter, long value)
{
    announceRelease(counter);
    atomic_store_explicit(counter, value, memory_order_release);
}

static inline void awaitAtLeast(const atomic_long *counter, long value)
{
    enum { SPINS = 100, YIELDS = 100000, NAP_MICROSECONDS = 200 };
    for (long tries = 0; atomic_load_explicit(counter, memory_order_acquire) < value; tries++) {
        if (tries < SPINS)
            __builtin_ia32_pause();
        else if (tries < YIELDS)
            sched_yield();
        else
            usleep(NAP_MICROSECONDS);
    }
    announceAcquire(counter);
}

#endif
