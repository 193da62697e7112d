/* Work on a table of many live mappings. */
#include "arrays.h"

#include <omp.h>
#include <stdlib.h>

enum { GROUPS = 16384, LIVE = GROUPS * REGION_ARRAYS, WEIGHED = 250000, SWEPT = 20000 };

static Array *arrays;
static double bytesPerMapping;

static void startLive(long count)
{
    arrays = createPresentArrays(count);
}

/* Each position has arrays of its own, so that no region names one twice. */
static double *pick(int position)
{
    return arrays[randomBelow(GROUPS) * REGION_ARRAYS + position].values;
}

static void runRandom(long count)
{
    for (long i = 0; i < count; i++)
        incrementArrays(pick(0), pick(1), pick(2), pick(3), pick(4), pick(5), pick(6));
}

static void finishRandom(long runs)
{
    finishPresentArrays(arrays, LIVE, runs * REGION_ARRAYS);
}

static void runRemap(long count)
{
    for (long i = 0; i < count; i++) {
        Array *array = &arrays[randomBelow(LIVE)];
        releaseArray(array);
        enterArray(array);
    }
}

static void runIsPresent(long count)
{
    int device = omp_get_default_device();
    for (long i = 0; i < count; i++)
        CHECK(omp_target_is_present(&arrays[randomBelow(LIVE)].values[ARRAY_LENGTH / 2], device));
}

/* Every array is mapped exactly once. */
static void releaseAll(long count)
{
    int device = omp_get_default_device();
    for (long i = 0; i < count; i++) {
        CHECK(omp_target_is_present(&arrays[i], device));
        releaseArray(&arrays[i]);
        CHECK(!omp_target_is_present(&arrays[i], device));
    }
    free(arrays);
}

static void finishLive(long runs)
{
    (void)runs;
    releaseAll(LIVE);
}

static void startWeighing(long count)
{
    arrays = createArrays(count);
    incrementNeighbours(arrays, 1); /* starting the device is no part of a mapping's cost */
    double before = residentBytes();
    for (long i = 0; i < count; i++)
        enterArray(&arrays[i]);
    bytesPerMapping = (residentBytes() - before) / (double)count - sizeof arrays->values;
}

static void runNothing(long count)
{
    (void)count;
}

static double weight(void)
{
    return bytesPerMapping;
}

static void finishWeighing(long runs)
{
    (void)runs;
    releaseAll(WEIGHED);
}

static void startSweep(long count)
{
    arrays = createArrays(count);
}

static void sweep(long count, Array *first, long step)
{
    for (long i = 0; i < count; i++) {
        for (long k = 0; k < SWEPT; k++)
            enterArray(first + k * step);
        for (long k = 0; k < SWEPT; k++)
            releaseArray(first + k * step);
    }
}

static void runAscending(long count)
{
    sweep(count, arrays, 1);
}

static void runDescending(long count)
{
    sweep(count, arrays + SWEPT - 1, -1);
}

static void finishSweep(long runs)
{
    (void)runs;
    for (long i = 0; i < SWEPT; i++)
        enterArray(&arrays[i]);
    releaseAll(SWEPT);
}

WORKLOADS({"present-random", startLive, runRandom, finishRandom, .size = LIVE},
          {"remap", startLive, runRemap, finishLive, .size = LIVE},
          {"is-present", startLive, runIsPresent, finishLive, .size = LIVE},
          {"mapping-memory", startWeighing, runNothing, finishWeighing, .size = WEIGHED, .figure = weight},
          {"ascending", startSweep, runAscending, finishSweep, .size = SWEPT, .units = SWEPT},
          {"descending", startSweep, runDescending, finishSweep, .size = SWEPT, .units = SWEPT})
