/* Work that the host does not wait for. The test counts the driver's calls in the part "counted", and reads messages.
 */
#include "support.h"

#include <pthread.h>
#include <sys/mman.h>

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
    mark("deep copy");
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

/* As in bytes that the program has not set: the address is that of storage which it no longer has. */
static void regionsAfterALeftoverAddress(void)
{
    void *leftover[2] = {0};
#pragma omp target data map(to : cells)
    leftover[1] = omp_get_mapped_ptr(&cells[CELLS / 2], 0);
#pragma omp target enter data map(to : leftover)
    countRegions(increment);
}

__attribute__((optnone, noinline)) static void soilStack(void)
{
    long words[256];
    for (int i = 0; i < LENGTH(words); i++)
        words[i] = (long)words;
}

/* Unoptimised code sets only the lower half of the argument's word. */
__attribute__((optnone, noinline)) static void add(int step)
{
#pragma omp target
    a[0] += step;
}

static void addOnSoiledStack(void)
{
    soilStack();
    add(1);
}

static void regionsWithNarrowArguments(void)
{
    countRegions(addOnSoiledStack);
}

static int indices[4000];

static void sendIndicesThenIncrement(void)
{
#pragma omp target update to(indices)
    increment();
}

static void regionsWithIntegerUploads(void)
{
    for (int i = 0; i < LENGTH(indices); i++)
        indices[i] = 100 + i / 40;
#pragma omp target enter data map(to : indices)
    countRegions(sendIndicesThenIncrement);
}

/* The structs go up with host pointers, but those are attached before a kernel runs. */
static void regionsAfterADeepCopy(void)
{
    enterEach(SMALL);
    countRegions(increment);
}

static void writeThroughMember(int *values)
{
    Cell cell = {1, values};
    *values = 0;
#pragma omp target enter data map(to : cell)
#pragma omp target map(alloc : cell)
    *cell.values = 7;
    CHECK_EQUAL(*values, 7);
}

static void hostMemoryBehindAMemberSeesTheKernel(void)
{
    writeThroughMember(newRising(1, 0));
}

static void hostMemoryKeptByAKernelSeesLaterKernels(void)
{
    static Cell cell;
    int *values = newRising(1, 0);
#pragma omp target enter data map(to : cell)
#pragma omp target map(alloc : cell)
    cell.values = values;
#pragma omp target map(alloc : cell)
    *cell.values = 7;
    CHECK_EQUAL(*values, 7);
}

/* Ferry has read the memory map before this memory appears. */
static void hostMemoryAtAChosenAddressSeesTheKernel(void)
{
    regionsWithIntegerUploads();
    int *chosen = (int *)0x234500000000;
    CHECK(mmap(chosen, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == chosen);
    writeThroughMember(chosen);
}

static void blockInsideAStruct(void)
{
    Cell holder = {1, omp_target_alloc(sizeof a, 0)};
#pragma omp target enter data map(to : a, holder) /* sends the block's address */
}

static void uploadBeforeExit(void)
{
    increment();
    mark("counted");
#pragma omp target enter data map(to : a)
}

static void expectUpload(void)
{
    a[0] = 0;
#pragma omp target exit data map(from : a)
    CHECK_EQUAL(a[0], 3);
}

static void uploadComesBackInADestructor(void)
{
    a[0] = 3;
#pragma omp target enter data map(to : a)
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
    /* Before the device starts, so that it runs after Ferry's own exit handler. */
    if (strcmp(argv[1], "uploadComesBackInADestructor") == 0)
        atexit(expectUpload);
    beginChecks(argc, argv);
    RUN(deepCopyAndBack);
    RUN(largerDeepCopyAndBackInReverse);
    RUN(regionsOnPresentData);
    RUN(regionsWithUploads);
    RUN(regionsAfterHarmlessAddresses);
    RUN(regionsAfterALeftoverAddress);
    RUN(regionsWithNarrowArguments);
    RUN(regionsWithIntegerUploads);
    RUN(regionsAfterADeepCopy);
    RUN(hostMemoryBehindAMemberSeesTheKernel);
    RUN(hostMemoryKeptByAKernelSeesLaterKernels);
    RUN(hostMemoryAtAChosenAddressSeesTheKernel);
    RUN(blockInsideAStruct);
    RUN(uploadBeforeExit);
    RUN(uploadComesBackInADestructor);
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
