/* Waiting for another thread of the same kernel, which is usually about to arrive. */
#ifndef FERRY_HOST_WAIT_H
#define FERRY_HOST_WAIT_H

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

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
}

#endif
