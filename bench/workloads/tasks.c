/* Regions with serial kernels, launched from tasks or from a host `parallel`. */
#include "counters.h"

#include <omp.h>

enum { MANY = 100, LINE_LENGTH = 16, THREADS = 2 };

/* A false `if` would give the bound a smaller task than the one that libomp carries for an offloaded region. */
static int chooseDevice(void)
{
    return offloads ? omp_get_default_device() : omp_get_initial_device();
}

/* Independent regions, one for each counter. */
static void runNowait(long count)
{
    int device = chooseDevice();
    for (long i = 0; i < count; i++) {
        for (long *counter = counters; counter < counters + counterCount; counter++) {
#pragma omp target nowait device(device)
            ++*counter;
        }
#pragma omp taskwait
    }
}

/* The counter's increments are plain ones, so two links that overlapped could lose one. */
static void runChain(long count, int links)
{
    long *counter = counters;
    int device = chooseDevice();
    for (long i = 0; i < count; i++) {
        for (int link = 0; link < links; link++) {
#pragma omp target nowait depend(inout : counter[0]) device(device)
            ++*counter;
        }
#pragma omp taskwait
    }
}

static void runShortChain(long count)
{
    runChain(count, 2);
}

static void finishShortChain(long runs)
{
    finishCounters(runs * 2);
}

static void runLongChain(long count)
{
    runChain(count, MANY);
}

static void finishLongChain(long runs)
{
    finishCounters(runs * MANY);
}

static void runFromParallel(long count)
{
    for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(THREADS)
        {
            long *own = counters + omp_get_thread_num() * LINE_LENGTH;
#pragma omp target if (offloads)
            for (int k = 0; k < LINE_LENGTH; k++)
                own[k]++;
        }
    }
}

WORKLOADS(WITH_BOUND("nowait-small", runNowait, finishCounters, .size = 1),
          WITH_BOUND("nowait-large", runNowait, finishCounters, .size = MANY, .units = MANY),
          WITH_BOUND("depend-small", runShortChain, finishShortChain, .size = 1, .units = 2),
          WITH_BOUND("depend-large", runLongChain, finishLongChain, .size = 1, .units = MANY),
          WITH_BOUND("from-parallel", runFromParallel, finishCounters, .size = THREADS * LINE_LENGTH))
