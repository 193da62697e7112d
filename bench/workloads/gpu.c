/* Parallel kernels, for a GPU: a reduction, and lanes of copies and kernels that are free to overlap. */
#include "sizes.h"
#include "workload.h"

#include <omp.h>
#include <stdlib.h>

static double *reduced;
static double *lanes[LANES];

static void startReduction(long length)
{
    double *values = reduced = allocateTouched(length * sizeof *reduced);
    for (long i = 0; i < length; i++)
        values[i] = 1;
#pragma omp target enter data map(to : values[0 : length])
    values[0] = 0; /* a sum on the host would be short */
}

static void runReduction(long count)
{
    double *values = reduced;
    for (long i = 0; i < count; i++) {
        double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
        for (int k = 0; k < REDUCED_LENGTH; k++)
            sum += values[k];
        CHECK(sum == REDUCED_LENGTH);
    }
}

static void finishReduction(long runs)
{
    (void)runs;
    double *values = reduced;
#pragma omp target exit data map(release : values[0 : REDUCED_LENGTH])
    free(values);
}

static void startLanes(long length)
{
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = allocateTouched(length * sizeof(double));
}

static void runThreads(long count)
{
#pragma omp parallel num_threads(LANES)
    for (long i = 0; i < count; i++) {
        double *values = lanes[omp_get_thread_num()];
#pragma omp target teams distribute parallel for map(tofrom : values[0 : LANE_LENGTH])
        for (int k = 0; k < LANE_LENGTH; k++)
            values[k]++;
    }
}

static void queueChain(double *values)
{
#pragma omp target enter data map(to : values[0 : LANE_LENGTH]) nowait depend(inout : values[0])
#pragma omp target teams distribute parallel for nowait depend(inout : values[0])
    for (int k = 0; k < LANE_LENGTH; k++)
        values[k]++;
#pragma omp target exit data map(from : values[0 : LANE_LENGTH]) nowait depend(inout : values[0])
}

static void runChains(long count)
{
    for (long i = 0; i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            queueChain(lanes[lane]);
#pragma omp taskwait
}

static void finishLanes(long runs)
{
    for (int lane = 0; lane < LANES; lane++) {
        for (int k = 0; k < LANE_LENGTH; k++)
            CHECK(lanes[lane][k] == (double)runs);
        free(lanes[lane]);
    }
}

WORKLOADS({"reduction", startReduction, runReduction, finishReduction, .size = REDUCED_LENGTH},
          {"threads-8", startLanes, runThreads, finishLanes, .size = LANE_LENGTH, .units = LANES, .leastCount = 8},
          {"chains-8", startLanes, runChains, finishLanes, .size = LANE_LENGTH, .units = LANES, .leastCount = 8})
