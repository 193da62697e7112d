/* Phases after which Ferry should hold little of a driver double's memory. TEST_DRIVER names the double. */
#include "support.h"

#include <unistd.h>

#define MIB ((size_t)1 << 20)

enum { SMALL_PHASE = 8000, POLLS = 6000, POLL_MICROSECONDS = 10000 };

static char *hostBytes;
static uint64_t (*bytesAllocated)(void);
static uint64_t bytesAtStart;

static size_t keptMib(void)
{
    uint64_t bytes = bytesAllocated();
    return bytes < bytesAtStart ? 0 : (bytes - bytesAtStart) / MIB;
}

static void mapWithoutCopies(size_t size)
{
    char *array = hostBytes;
#pragma omp target data map(alloc : array[0 : size])
    CHECK(isPresent(array));
}

static void mapWithCopies(size_t size)
{
    char *array = hostBytes;
    array[size - 1] = 1;
#pragma omp target map(tofrom : array[0 : size])
    array[size - 1]++;
    CHECK_EQUAL(array[size - 1], 2);
}

static void growingBuffer(void)
{
    for (size_t size = 16 * MIB; size <= 200 * MIB; size += 8 * MIB)
        mapWithoutCopies(size);
    CHECK(keptMib() <= 200);
}

static void growingBufferWithLittleRoom(void)
{
    growingBuffer();
    CHECK_EQUAL(keptMib(), 0);
}

static void sameArrayAgain(void)
{
    mapWithoutCopies(24 * MIB); /* too little to start the timer */
    mark("loop");
    for (int round = 0; round < SMALL_PHASE; round++)
        mapWithoutCopies(24 * MIB);
    mark("end");
}

/* Its staging alone is 32 MiB. */
static void runLargePhase(void)
{
    mapWithCopies(128 * MIB);
}

static void smallPhaseAfterLargeOne(void)
{
    runLargePhase();
    char *array = hostBytes;
    for (int round = 0; round < SMALL_PHASE; round++) {
#pragma omp target data map(to : array[0 : 64])
        CHECK(isPresent(array));
    }
    CHECK(keptMib() <= 8);
    runLargePhase();
}

static void noConstructAfterLargeOne(void)
{
    runLargePhase();
    for (int polls = 0; keptMib() > 8; polls++) {
        CHECK(polls < POLLS);
        usleep(POLL_MICROSECONDS);
    }
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    bytesAllocated = (uint64_t (*)(void))dlsym(dlopen(getenv("TEST_DRIVER"), RTLD_NOW), "testDriverBytesAllocated");
    hostBytes = calloc(200, MIB);
    CHECK(bytesAllocated && hostBytes);
    bytesAtStart = bytesAllocated();
    RUN(growingBuffer);
    RUN(growingBufferWithLittleRoom);
    RUN(sameArrayAgain);
    RUN(smallPhaseAfterLargeOne);
    RUN(noConstructAfterLargeOne);
    return endChecks();
}
