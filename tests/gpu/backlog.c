/* Work that the host does not wait for. The test counts the driver's calls in the part "counted", and reads messages.
 */
#include "support.h"

#include <pthread.h>

enum { CELLS = 10000, SMALL = 11, REGIONS = 1000, MIB = 1 << 20 };

typedef struct {
    int length;
    int *values;
} Cell;

static Cell cells[CELLS];
static int a[SMALL];

static void enterEach(int length)
{
    for (int i = 0; i < CELLS; i++)
        cells[i] = (Cell){length, newRising(length, i)};
    mark("counted");
#pragma omp target enter data map(to : cells)
    for (int i = 0; i < CELLS; i++) {
#pragma omp target enter data map(to : cells[i].values[0 : length])
        cells[i].values[0] = -1;
    }
    int wrong = 0;
#pragma omp target map(tofrom : wrong) map(alloc : cells)
    for (int i = 0; i < CELLS; i++)
        wrong += cells[i].values[0]++ != i || cells[i].length != length;
    CHECK_EQUAL(wrong, 0);
}

static void fetch(int i)
{
    int *values = cells[i].values;
#pragma omp target exit data map(from : values[0 : cells[i].length])
    CHECK_EQUAL(values[0], i + 1);
}

static void deepCopyAndBack(void)
{
    enterEach(SMALL);
    for (int i = 0; i < CELLS; i++)
        fetch(i);
    mark("rest");
}

/* These arrays fill the deferred uploads several times over, so the pointers go to structs that have been sent. */
static void largerDeepCopyAndBackInReverse(void)
{
    enterEach(500);
    for (int i = CELLS; i-- > 0;)
        fetch(i);
    mark("rest");
}

static void increment(void)
{
#pragma omp target
    a[0]++;
}

static void countRegions(void (*region)(void))
{
#pragma omp target data map(tofrom : a)
    {
        mark("counted");
        for (int i = 0; i < REGIONS; i++)
            region();
        mark("rest");
    }
    CHECK_EQUAL(a[0], REGIONS);
}

static void regionsOnPresentData(void)
{
    countRegions(increment);
}

static void updateThenAdd(void)
{
    double steps[4] = {1, 1, 1, 1};
    a[1] = 1;
#pragma omp target update to(a[1])
    a[1] = 0;
#pragma omp target map(to : steps)
    a[0] += a[1] * (int)steps[3];
}

static void regionsWithUploads(void)
{
    countRegions(updateThenAdd);
}

/* Large integers look like addresses, and the program had one until its array was unmapped. */
static void regionsAfterHarmlessAddresses(void)
{
    static long numbers[100000];
    for (int i = 0; i < LENGTH(numbers); i++)
        numbers[i] = i % 2 ? (long)i << 28 : (long)&numbers[i];
#pragma omp target data map(to : numbers)
    CHECK(omp_get_mapped_ptr(numbers, 0));
    countRegions(increment);
}

static void *incrementOnThread(void *unused)
{
    increment();
    return unused;
}

static void regionsAfterAnotherThread(void)
{
    pthread_t other;
    CHECK(!pthread_create(&other, NULL, incrementOnThread, NULL) && !pthread_join(other, NULL));
    a[0] = 0;
    countRegions(increment);
}

static void regionsBesideAnInteropObject(void)
{
    omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
    countRegions(increment);
#pragma omp interop destroy(object)
}

static void regionsOfATeamOnOneGpu(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
    countRegions(increment);
}

/* The device has 64 MiB, and the first array's storage is still in use when the second needs it. */
static void memoryInFlightIsReclaimed(void)
{
    char *bytes = calloc(48, MIB);
#pragma omp target map(alloc : bytes[0 : 24 * MIB])
    bytes[0] = 1;
#pragma omp target map(alloc : bytes[0 : 48 * MIB])
    bytes[0] = 1;
    free(bytes);
}

static void launchTwoAndAFault(void)
{
#pragma omp target enter data map(to : a)
    for (int i = 0; i < 2; i++) {
#pragma omp target /* harmless */
        a[0]++;
    }
    uintptr_t wild = 8;
#pragma omp target /* faults */
    *(volatile int *)wild = 1;
    puts("ran ahead");
}

static void faultBeforeAnUpdate(void)
{
    launchTwoAndAFault();
#pragma omp target update from(a)
}

static void faultBeforeARoutine(void)
{
    launchTwoAndAFault();
    omp_get_mapped_ptr(a, 0);
}

static void faultBeforeExit(void)
{
    launchTwoAndAFault();
}

static void wrongMapAfterRegions(void)
{
#pragma omp target enter data map(to : a)
    increment();
#pragma omp target update from(present : cells)
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    beginChecks(argc, argv);
    RUN(deepCopyAndBack);
    RUN(largerDeepCopyAndBackInReverse);
    RUN(regionsOnPresentData);
    RUN(regionsWithUploads);
    RUN(regionsAfterHarmlessAddresses);
    RUN(regionsAfterAnotherThread);
    RUN(regionsBesideAnInteropObject);
    RUN(regionsOfATeamOnOneGpu);
    RUN(memoryInFlightIsReclaimed);
    RUN(faultBeforeAnUpdate);
    RUN(faultBeforeARoutine);
    RUN(faultBeforeExit);
    RUN(wrongMapAfterRegions);
    return endChecks();
}
