/* Kernels that call a function through its host address. Clang has `indirect` from release 19. */
#include "counters.h"

#if __clang_major__ >= 19
void increment(long *counter)
{
    ++*counter;
}
#pragma omp declare target to(increment) indirect

static void runIndirect(long count)
{
    void (*volatile hidden)(long *) = increment;
    void (*function)(long *) = hidden;
    long *values = counters;
    long n = counterCount;
    for (long i = 0; i < count; i++) {
#pragma omp target if (offloads)
        for (long k = 0; k < n; k++)
            function(&values[k]);
    }
}

WORKLOADS(WITH_BOUND("indirect-small", runIndirect, finishCounters, .size = 1),
          WITH_BOUND("indirect-large", runIndirect, finishCounters, .size = 10000))
#endif
