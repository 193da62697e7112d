/* One thread's regions over a few small arrays. */
#include "arrays.h"

#include <pthread.h>

static Array *arrays;

static void runEmpty(long count)
{
    for (long i = 0; i < count; i++) {
#pragma omp target
        {
        }
    }
}

static void startPresent(long count)
{
    arrays = createPresentArrays(count);
}

static void startFresh(long count)
{
    arrays = createArrays(count);
}

static void *doNothing(void *unused)
{
    return unused;
}

/* Both runtimes take short cuts in a process that has never had a second thread. */
static void startFreshAfterAThread(long count)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, doNothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
    startFresh(count);
}

static void runSeven(long count)
{
    incrementNeighbours(arrays, count);
}

static void finishPresent(long runs)
{
    finishPresentArrays(arrays, REGION_ARRAYS, runs * REGION_ARRAYS);
}

static void finishFresh(long runs)
{
    finishArrays(arrays, REGION_ARRAYS, runs * REGION_ARRAYS);
}

static void runOne(long count)
{
    double *values = arrays->values;
    for (long i = 0; i < count; i++) {
#pragma omp target map(tofrom : values[0 : ARRAY_LENGTH])
        values[0]++;
    }
}

static void finishOne(long runs)
{
    finishPresentArrays(arrays, 1, runs);
}

WORKLOADS({"empty", .run = runEmpty}, {"present", startPresent, runSeven, finishPresent, .size = REGION_ARRAYS},
          {"tofrom", startFresh, runSeven, finishFresh, .size = REGION_ARRAYS},
          {"tofrom-threaded", startFreshAfterAThread, runSeven, finishFresh, .size = REGION_ARRAYS},
          {"arguments-1", startPresent, runOne, finishOne, .size = 1})
