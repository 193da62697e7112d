#include "counters.h"

#include <stdlib.h>

bool offloads;
long *counters;
long counterCount;

void startCountersOnHost(long count)
{
    offloads = false;
    counters = allocateTouched(count * sizeof *counters);
    counterCount = count;
}

void startCountersOnDevice(long count)
{
    startCountersOnHost(count);
    offloads = true;
    long *values = counters;
#pragma omp target enter data map(to : values[0 : count])
}

void finishCounters(long expected)
{
    long *values = counters;
    CHECK(!offloads || values[0] == 0); /* only the device's copy has changed */
#pragma omp target exit data map(from : values[0 : counterCount]) if (offloads)
    for (long i = 0; i < counterCount; i++)
        CHECK(values[i] == expected);
    free(values);
}
