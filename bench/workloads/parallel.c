/* Kernels that start threads of their own. */
#include "counters.h"

#include <omp.h>

static void runParallel(long count)
{
    long *values = counters;
    long n = counterCount;
    for (long i = 0; i < count; i++) {
#pragma omp target parallel for if (target : offloads)
        for (long k = 0; k < n; k++)
            values[k]++;
    }
}

static void runTeams(long count)
{
    long *values = counters;
    long n = counterCount;
    for (long i = 0; i < count; i++) {
#pragma omp target teams distribute parallel for if (target : offloads)
        for (long k = 0; k < n; k++)
            values[k]++;
    }
}

/* One thread of a host `parallel` launches. Run on the host, the inner `parallel` would get a single thread. */
static void runNested(long count)
{
#pragma omp parallel num_threads(2)
#pragma omp master
    runParallel(count);
}

/* The same team, inside the same host team, with no offload. */
static void startNestedOnHost(long count)
{
    omp_set_max_active_levels(2);
    startCountersOnHost(count);
}

WORKLOADS(WITH_BOUND("parallel-small", runParallel, finishCounters, .size = 64),
          WITH_BOUND("parallel-large", runParallel, finishCounters, .size = MIB),
          WITH_BOUND("teams-small", runTeams, finishCounters, .size = 64),
          WITH_BOUND("teams-large", runTeams, finishCounters, .size = MIB),
          {"nested-parallel", startCountersOnDevice, runNested, finishCounters, .size = 64, .leastCount = 100},
          {"bound-nested-parallel", startNestedOnHost, runNested, finishCounters, .size = 64, .leastCount = 100})
