#include "cores.h"

#include <pthread.h>

static struct {
    _Alignas(CACHE_LINE) atomic_int count;
} busy;

/* The kernels of the parent's other threads do not run in a forked child. */
static void freeAllCores(void)
{
    busy.count = 0;
}

__attribute__((constructor)) static void watchForks(void)
{
    pthread_atfork(NULL, NULL, freeAllCores);
}

/* The threads of a host team keep their cores, if only to spin at a barrier. Idle hidden helpers sleep. */
int countLoneThreads(const Run *run)
{
    if (run->hostThreads == 1 || run->isOnHiddenHelper)
        return run->wantedThreads;
    return atMost(run->wantedThreads, atLeastOne(libomp->coreCount() / run->hostThreads));
}

/* libomp counts the cores in the process's affinity mask, which a bound thread's own mask no longer shows. */
void claimCores(Run *run, int wanted)
{
    for (int taken = 0;;) {
        bool hasToShare = taken > 0 && wanted > 1;
        run->cores = hasToShare ? atMost(wanted, atLeastOne(libomp->coreCount() - taken)) : wanted;
        bool isClaimed = atomic_compare_exchange_strong_explicit(&busy.count, &taken, taken + run->cores,
                                                                 memory_order_relaxed, memory_order_relaxed);
        if (isClaimed)
            return;
    }
}

void occupyCores(int count)
{
    if (count > 0)
        atomic_fetch_add_explicit(&busy.count, count, memory_order_relaxed);
}

void releaseCores(int count)
{
    if (count > 0)
        atomic_fetch_sub_explicit(&busy.count, count, memory_order_relaxed);
}
