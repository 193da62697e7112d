/* Regions of a program that requires unified_shared_memory, where a map clause copies nothing. */
#include "counters.h"

static void runRegions(long count, bool onDevice)
{
    long *values = counters;
    long n = counterCount;
    for (long i = 0; i < count; i++) {
#pragma omp target map(tofrom : values[0 : n]) if (onDevice)
        for (long k = 0; k < n; k++)
            values[k]++;
    }
}

static void runUnified(long count)
{
    runRegions(count, true);
}

static void runOnHost(long count)
{
    runRegions(count, false);
}

WORKLOADS(SMALL_AND_LARGE("unified", startCountersOnHost, runUnified, finishCounters, 4, MIB),
          SMALL_AND_LARGE("bound-unified", startCountersOnHost, runOnHost, finishCounters, 4, MIB))
