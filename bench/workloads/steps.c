/* Many short kernels between two results, which a host that runs ahead can queue back to back. */
#include "arrays.h"
#include "sizes.h"

static Array *arrays;

static void startArrays(long count)
{
    arrays = createPresentArrays(count);
}

static void runQueued(long count)
{
    double *last = &arrays[0].values[ARRAY_LENGTH - 1];
    for (long i = 0; i < count; i++) {
        incrementNeighbours(arrays, QUEUED_KERNELS);
#pragma omp target update from(last[0 : 1])
    }
}

static void finishQueued(long runs)
{
    finishPresentArrays(arrays, REGION_ARRAYS, runs * QUEUED_KERNELS * REGION_ARRAYS);
}

/* The first element of each array counts the kernels, and the others of the first array are the step's parameters. */
static void runTimeSteps(long count)
{
    double *parameters = arrays[0].values;
    for (long i = 0; i < count; i++) {
        for (int stage = 1; stage <= STEP_STAGES; stage++) {
            parameters[stage] = (double)(i + 1);
#pragma omp target update to(parameters[stage : 1])
            incrementNeighbours(arrays, STEP_KERNELS / STEP_STAGES);
        }
        double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
        for (int stage = 1; stage <= STEP_STAGES; stage++)
            sum += parameters[stage];
        CHECK(sum == (double)(STEP_STAGES * (i + 1)));
    }
}

static void finishTimeSteps(long runs)
{
    finishPresentArrays(arrays, REGION_ARRAYS, runs * STEP_KERNELS * REGION_ARRAYS);
}

WORKLOADS({"queued", startArrays, runQueued, finishQueued, .size = REGION_ARRAYS, .units = QUEUED_KERNELS},
          {"time-step", startArrays, runTimeSteps, finishTimeSteps, .size = REGION_ARRAYS})
