/* Directives that move one block of data, from 32 bytes to a gigabyte. */
#include "sizes.h"
#include "workload.h"

#include <omp.h>
#include <stdlib.h>

static long *block;
static long length;
static double grid[GRID_ROWS][GRID_COLUMNS];
static long rows;

/* The first and last values count repetitions; each of the others holds its index. */
static void startBlock(long bytes)
{
    block = allocateTouched(bytes);
    length = bytes / (long)sizeof *block;
    for (long i = 1; i < length - 1; i++)
        block[i] = i;
}

static void finishBlock(long runs)
{
    CHECK(block[0] == runs && block[length - 1] == runs);
    for (long i = 1; i < length - 1; i++)
        CHECK(block[i] == i);
    free(block);
}

static void runToFrom(long count)
{
    long *values = block;
    long n = length;
    for (long i = 0; i < count; i++) {
#pragma omp target map(tofrom : values[0 : n])
        {
            values[0]++;
            values[n - 1]++;
        }
    }
}

static void runAlloc(long count)
{
    long *values = block;
    int device = omp_get_default_device();
    for (long i = 0; i < count; i++) {
#pragma omp target enter data map(alloc : values[0 : length])
        values[0] += omp_target_is_present(&values[length - 1], device);
#pragma omp target exit data map(release : values[0 : length])
        values[length - 1] += !omp_target_is_present(values, device);
    }
}

static void startPresentBlock(long bytes)
{
    startBlock(bytes);
    long *values = block;
#pragma omp target enter data map(to : values[0 : length])
}

static void runUpdateTo(long count)
{
    long *values = block;
    long n = length;
    for (long i = 0; i < count; i++) {
        values[0]++;
        values[n - 1]++;
#pragma omp target update to(values[0 : n])
    }
}

static void finishUpdateTo(long runs)
{
    long *values = block;
    values[0] = values[length - 1] = -1;
#pragma omp target exit data map(from : values[0 : length])
    finishBlock(runs);
}

static void runUpdateFrom(long count)
{
    long *values = block;
    long n = length;
    for (long i = 0; i < count; i++) {
        values[0] = values[n - 1] = -1;
#pragma omp target update from(values[0 : n])
        CHECK(values[0] == 0 && values[n - 1] == 0);
    }
}

static void finishUpdateFrom(long runs)
{
    (void)runs;
    long *values = block;
#pragma omp target exit data map(release : values[0 : length])
    finishBlock(0);
}

static void startColumn(long rowCount)
{
    rows = rowCount;
#pragma omp target enter data map(to : grid)
    for (long row = 0; row < GRID_ROWS; row++)
        for (long column = 0; column < GRID_COLUMNS; column++)
            grid[row][column] = 1;
}

static void runColumn(long count)
{
    for (long i = 0; i < count; i++) {
        grid[0][GRID_COLUMN]++;
#pragma omp target update to(grid[0 : rows][GRID_COLUMN : 1])
    }
}

static void finishColumn(long runs)
{
#pragma omp target exit data map(from : grid)
    grid[0][GRID_COLUMN] -= (double)runs;
    for (long row = 0; row < GRID_ROWS; row++) {
        for (long column = 0; column < GRID_COLUMNS; column++) {
            CHECK(grid[row][column] == (row < rows && column == GRID_COLUMN));
            grid[row][column] = 0;
        }
    }
}

#define BLOCK(name, run, bytes) {name, startBlock, run, finishBlock, .size = (bytes)}
WORKLOADS({"update", startPresentBlock, runUpdateTo, finishUpdateTo, .size = 32},
          {"update-to-1g", startPresentBlock, runUpdateTo, finishUpdateTo, .size = GIB},
          {"update-from-1g", startPresentBlock, runUpdateFrom, finishUpdateFrom, .size = GIB},
          {"strided", startColumn, runColumn, finishColumn, .size = 300},
          {"strided-1000", startColumn, runColumn, finishColumn, .size = GRID_ROWS}, BLOCK("tofrom-1m", runToFrom, MIB),
          BLOCK("tofrom-32m", runToFrom, 32 * MIB), BLOCK("tofrom-150m", runToFrom, 150 * MIB),
          BLOCK("tofrom-1g", runToFrom, GIB), BLOCK("map-alloc-1m", runAlloc, MIB),
          BLOCK("map-alloc-32m", runAlloc, 32 * MIB), BLOCK("map-alloc-1g", runAlloc, GIB))
