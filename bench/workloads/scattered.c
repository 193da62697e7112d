/* Many mappings as an application makes them: of varied sizes, from malloc, and entered in no order of address. */
#include "workload.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { LIVE = 130000, LONGEST = 64 };

typedef struct {
    double *values;
    long length;
} Block;

static Block *blocks;
static double bytesPerMapping;

static void enter(Block block)
{
    double *values = block.values;
#pragma omp target enter data map(to : values[0 : block.length])
}

static void release(Block block)
{
    double *values = block.values;
#pragma omp target exit data map(release : values[0 : block.length])
}

static void start(long count)
{
    double dataBytes = 0;
    blocks = allocateTouched(count * sizeof *blocks);
    for (long i = 0; i < count; i++) {
        long length = 1 + randomBelow(LONGEST), other = randomBelow(i + 1);
        blocks[i] = blocks[other];
        blocks[other] = (Block){malloc(length * sizeof(double)), length};
        CHECK(blocks[other].values);
        memset(blocks[other].values, 1, length * sizeof(double));
        dataBytes += (double)(length * sizeof(double));
    }
    enter(blocks[0]); /* starting the device is no part of a mapping's cost */
    double before = residentBytes();
    for (long i = 1; i < count; i++)
        enter(blocks[i]);
    bytesPerMapping = (residentBytes() - before - dataBytes) / (double)count;
}

static void runRemap(long count)
{
    for (long i = 0; i < count; i++) {
        Block block = blocks[randomBelow(LIVE)];
        release(block);
        enter(block);
    }
}

static double weight(void)
{
    return bytesPerMapping;
}

static void finish(long runs)
{
    (void)runs;
    int device = omp_get_default_device();
    for (long i = 0; i < LIVE; i++) {
        CHECK(omp_target_is_present(blocks[i].values, device));
        release(blocks[i]);
        CHECK(!omp_target_is_present(blocks[i].values, device));
        free(blocks[i].values);
    }
    free(blocks);
}

WORKLOADS({"scattered", start, runRemap, finish, .size = LIVE},
          {"scattered-memory", start, runRemap, finish, .size = LIVE, .figure = weight})
