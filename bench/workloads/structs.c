/* Deep copies: structs whose pointers are attached on the device. */
#include "arrays.h"
#include "sizes.h"

#include <stdlib.h>

typedef struct {
    int length;
    double *x, *y, *z;
} Vectors;

typedef struct {
    int length;
    double *values;
} Cell;

#pragma omp declare mapper(Cell cell) map(cell, cell.values[0 : cell.length])

/* The same, with no mapper. */
typedef struct {
    int length;
    double *values;
} PlainCell;

static Array *arrays;
static long cellCount;
static Cell *cells;
static PlainCell *plainCells;

static void startArrays(long count)
{
    cellCount = count;
    arrays = createArrays(count);
}

static void runAttached(long count)
{
    Vectors v = {ARRAY_LENGTH, arrays[0].values, arrays[1].values, arrays[2].values};
    for (long i = 0; i < count; i++) {
#pragma omp target map(tofrom : v, v.x[0 : v.length], v.y[0 : v.length], v.z[0 : v.length])
        {
            v.x[0]++;
            v.y[0]++;
            v.z[0]++;
        }
    }
    CHECK(v.x == arrays[0].values && v.y == arrays[1].values && v.z == arrays[2].values);
}

static void finishAttached(long runs)
{
    finishArrays(arrays, cellCount, runs * cellCount);
}

static Vectors vectors;

static void startUpdated(long count)
{
    startArrays(count);
    vectors = (Vectors){0, arrays[0].values, arrays[1].values, arrays[2].values};
#pragma omp target enter data map(to : vectors, vectors.x[0 : ARRAY_LENGTH], vectors.y[0 : ARRAY_LENGTH], \
                                      vectors.z[0 : ARRAY_LENGTH])
}

static void runUpdated(long count)
{
    for (long i = 0; i < count; i++) {
        vectors.length++;
#pragma omp target update to(vectors)
    }
}

static void finishUpdated(long runs)
{
    uintptr_t onHost = (uintptr_t)vectors.z;
    bool isRight = false;
#pragma omp target map(from : isRight)
    isRight = vectors.length == (int)runs && (uintptr_t)vectors.z != onHost;
    CHECK(isRight);
#pragma omp target exit data map(release : vectors.x[0 : ARRAY_LENGTH], vectors.y[0 : ARRAY_LENGTH], \
                                     vectors.z[0 : ARRAY_LENGTH], vectors)
    free(arrays);
}

static void startMapper(long count)
{
    startArrays(count);
    cells = allocateTouched(count * sizeof *cells);
    for (long i = 0; i < count; i++)
        cells[i] = (Cell){ARRAY_LENGTH, arrays[i].values};
}

/* A kernel that followed a host pointer would give the right sums on a CPU, so it compares addresses too. */
static void incrementCells(long first, long end)
{
    Cell *all = cells;
    uintptr_t hostArrays = (uintptr_t)arrays;
#pragma omp target map(tofrom : all[0 : cellCount])
    for (long i = first; i < end; i++)
        all[i].values[0] += (uintptr_t)all[i].values != hostArrays + i * sizeof(Array);
}

/* The kernel visits one cell: a walk over all of them on one GPU thread would outlast the mapping. */
static void runMapper(long count)
{
    for (long i = 0; i < count; i++) {
        long cell = randomBelow(cellCount);
        incrementCells(cell, cell + 1);
    }
}

static void finishMapper(long runs)
{
    incrementCells(0, cellCount);
    for (long i = 0; i < cellCount; i++)
        CHECK(cells[i].values == arrays[i].values);
    finishArrays(arrays, cellCount, runs + cellCount);
    free(cells);
}

static void startByHand(long count)
{
    startArrays(count);
    plainCells = allocateTouched(count * sizeof *plainCells);
    for (long i = 0; i < count; i++)
        plainCells[i] = (PlainCell){ARRAY_LENGTH, arrays[i].values};
}

static void incrementPlainCells(long first, long end)
{
    PlainCell *all = plainCells;
#pragma omp target enter data map(to : all[0 : cellCount])
    for (long i = 0; i < cellCount; i++) {
#pragma omp target enter data map(to : all[i].values[0 : ARRAY_LENGTH])
    }
#pragma omp target
    for (long i = first; i < end; i++)
        all[i].values[0]++;
    for (long i = 0; i < cellCount; i++) {
        double *values = all[i].values;
#pragma omp target exit data map(from : values[0 : ARRAY_LENGTH])
    }
#pragma omp target exit data map(delete : all[0 : cellCount])
}

static void runByHand(long count)
{
    for (long i = 0; i < count; i++) {
        long cell = randomBelow(cellCount);
        incrementPlainCells(cell, cell + 1);
    }
}

static void finishByHand(long runs)
{
    incrementPlainCells(0, cellCount);
    finishArrays(arrays, cellCount, runs + cellCount);
    free(plainCells);
}

#define MAPPER(name, count) {name, startMapper, runMapper, finishMapper, .size = (count), .units = (count)}
WORKLOADS({"attached", startArrays, runAttached, finishAttached, .size = 3},
          {"update-attached", startUpdated, runUpdated, finishUpdated, .size = 3}, MAPPER("mapper", 3000),
          MAPPER("mapper-10k", DEEP_CELLS), MAPPER("mapper-300k", 300000),
          {"enter-each-10k", startByHand, runByHand, finishByHand, .size = DEEP_CELLS, .units = DEEP_CELLS})
