/* OpenMP's regions on an NVIDIA GPU. */
#include "../../gpu/support.h"
#include "../gcc.h"

static void addLater(int *values, int amount)
{
#pragma omp target teams distribute parallel for map(values[0 : COUNT]) nowait
    for (int i = 0; i < COUNT; i++)
        values[i] += amount;
}

static void nowaitRunsBesideTheHost(void)
{
    int *first = newRising(COUNT, 0), *second = newRising(COUNT, 0);
    for (int round = 0; round < 2; round++) {
        mark(round ? "queued" : "other");
        addLater(first, 1);
        addLater(second, 2);
        mark("other");
#pragma omp taskwait
    }
    CHECK(isRising(first, COUNT, 2) && isRising(second, COUNT, 4) && !isPresent(first));
    free(first);
    free(second);
}

static void dependencesHoldOutsideATeam(void)
{
    long total = 0;
    for (int step = 1; step <= 4; step++) {
#pragma omp target map(total) nowait depend(inout : total)
        total = total * 10 + step;
#pragma omp taskwait depend(inout : total)
        total *= 10;
    }
#pragma omp taskwait
    CHECK_EQUAL(total, 10203040);
}

static void manyRegionsAreInFlight(void)
{
    enum { REGIONS = 200 };
    static int values[REGIONS][COUNT];
#pragma omp parallel for num_threads(3)
    for (int at = 0; at < REGIONS; at++)
        addLater(values[at], at);
    for (int at = 0; at < REGIONS; at++)
        CHECK_EQUAL(values[at][5], at);
}

/* For a device of 400 MiB, of which the stacks take 264. */
static void stacksGiveWayToData(void)
{
    int *values = newRising(COUNT, 0);
    for (int round = 0; round < 2; round++) {
        addLater(values, 1);
#pragma omp taskwait
        void *large = omp_target_alloc(300 << 20, 0);
        CHECK(large);
        omp_target_free(large, 0);
    }
    CHECK(isRising(values, COUNT, 2));
    free(values);
}

/* For the same device, which cannot hold them all. */
static void runningRegionsLeaveRoom(void)
{
    enum { REGIONS = 20, BYTES = 24 << 20 };
    char *bytes = malloc((size_t)REGIONS * BYTES);
    int marks[REGIONS] = {0};
    for (int at = 0; at < REGIONS; at++) {
        char *part = bytes + (size_t)at * BYTES;
#pragma omp target map(alloc : part[0 : BYTES]) map(marks[at : 1]) nowait
        marks[at] = part != NULL;
    }
#pragma omp taskwait
    CHECK(marks[0] && marks[REGIONS - 1]);
    free(bytes);
}

int linked[COUNT];
#pragma omp declare target link(linked)

#pragma omp declare target
static int readLinked(int at)
{
    return linked[at];
}
#pragma omp end declare target

static void aSectionOfALinkVariableIsReached(void)
{
    int value = 0;
    fillRising(linked, COUNT, 0);
#pragma omp target data map(to : linked[50 : 10])
#pragma omp target map(value) map(alloc : linked[50 : 10])
    value = readLinked(55);
    CHECK_EQUAL(value, 55);
}

int main(int argc, char **argv)
{
    beginGccChecks(argc, argv);
    RUN(nowaitRunsBesideTheHost);
    RUN(dependencesHoldOutsideATeam);
    RUN(manyRegionsAreInFlight);
    RUN(stacksGiveWayToData);
    RUN(runningRegionsLeaveRoom);
    RUN(aSectionOfALinkVariableIsReached);
    return endChecks();
}
