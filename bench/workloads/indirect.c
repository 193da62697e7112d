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
#pragma omp target
        for (long k = 0; k < n; k++)
            function(&values[k]);
    }
}

/* The same calls through a pointer that the kernel takes itself, so that nothing is translated. */
static void runUntranslated(long count)
{
    long *values = counters;
    long n = counterCount;
    for (long i = 0; i < count; i++) {
#pragma omp target
        {
            void (*function)(long *) = increment;
            __asm__("" : "+r"(function)); /* hides the callee from the optimiser */
            for (long k = 0; k < n; k++)
                function(&values[k]);
        }
    }
}

WORKLOADS({"indirect-small", startCountersOnDevice, runIndirect, finishCounters, .size = 1},
          {"bound-indirect-small", startCountersOnDevice, runUntranslated, finishCounters, .size = 1},
          {"indirect-large", startCountersOnDevice, runIndirect, finishCounters, .size = 10000},
          {"bound-indirect-large", startCountersOnDevice, runUntranslated, finishCounters, .size = 10000})
#endif
