/* Host threads that launch regions at the same time. */
#include "arrays.h"

#include <omp.h>

enum { THREADS = 2, LEAST_REGIONS = 500 };

static Array *arrays[THREADS];

/* Each thread maps its own arrays, as it would in a program. */
static void startOwn(long count)
{
#pragma omp parallel num_threads(THREADS)
    arrays[omp_get_thread_num()] = createPresentArrays(count);
}

static void startFresh(long count)
{
    for (int thread = 0; thread < THREADS; thread++)
        arrays[thread] = createArrays(count);
}

static void runOwn(long count)
{
#pragma omp parallel num_threads(THREADS)
    incrementNeighbours(arrays[omp_get_thread_num()], count);
}

static void finishOwn(long runs)
{
    for (int thread = 0; thread < THREADS; thread++)
        finishPresentArrays(arrays[thread], REGION_ARRAYS, runs * REGION_ARRAYS);
}

static void finishFresh(long runs)
{
    for (int thread = 0; thread < THREADS; thread++)
        finishArrays(arrays[thread], REGION_ARRAYS, runs * REGION_ARRAYS);
}

static void startShared(long count)
{
    arrays[0] = createPresentArrays(count);
}

/* The kernels only read, so that any cache line that moves between the threads is the runtime's. */
static void readShared(double *a, double *b, double *c, double *d, double *e, double *f, double *g)
{
    enum { N = ARRAY_LENGTH };
#pragma omp target map(tofrom : a[0 : N], b[0 : N], c[0 : N], d[0 : N], e[0 : N], f[0 : N], g[0 : N])
    if (a[0] + b[0] + c[0] + d[0] + e[0] + f[0] + g[0] != 0)
        __builtin_trap();
}

static void runShared(long count)
{
    Array *shared = arrays[0];
#pragma omp parallel num_threads(THREADS)
    for (long i = 0; i < count; i++)
        readShared(shared[0].values, shared[1].values, shared[2].values, shared[3].values, shared[4].values,
                   shared[5].values, shared[6].values);
}

static void finishShared(long runs)
{
    (void)runs;
    incrementNeighbours(arrays[0], 1);
    finishPresentArrays(arrays[0], REGION_ARRAYS, REGION_ARRAYS);
}

#define THREADED .size = REGION_ARRAYS, .units = THREADS, .leastCount = LEAST_REGIONS
WORKLOADS({"threads-own", startOwn, runOwn, finishOwn, THREADED},
          {"threads-shared", startShared, runShared, finishShared, THREADED},
          {"threads-tofrom", startFresh, runOwn, finishFresh, THREADED})
