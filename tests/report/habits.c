/* Wasteful and thrifty ways to offload, for the report's tests. They find lines by the marks in comments.
 * Each wasteful case is followed by what its advice makes of it, which must compute the same. */
#include "check.h"

#include <cpuid.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 1000, STEPS = 10, LARGE = 3 << 20 };

static int a[N], b[N], c[2 * N];

static long numberFrom(const char *variable, long fallback)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : fallback;
}

static void sumEachStep(void)
{
    for (int step = 0; step < STEPS; step++) {
        long sum = 0;
#pragma omp target teams distribute parallel for map(to : a[0 : N]) reduction(+ : sum) // @sum
        for (int i = 0; i < N; i++)
            sum += a[i];
        CHECK_EQUAL(sum, N * (N - 1) / 2);
    }
}

static void duplicate(void)
{
    sumEachStep();
}

static void duplicateFixed(void)
{
#pragma omp target data map(to : a[0 : N])
    sumEachStep();
}

static void increment(void)
{
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(tofrom : a[0 : N]) // @increment
        for (int i = 0; i < N; i++)
            a[i]++;
    }
}

static void roundTrip(void)
{
    increment();
    CHECK(isRising(a, N, STEPS));
}

static void roundTripFixed(void)
{
#pragma omp target data map(tofrom : a[0 : N])
    increment();
    CHECK(isRising(a, N, STEPS));
}

static void streamInputs(void)
{
    for (int step = 0; step < STEPS; step++) {
        int last = 0;
        fillRising(a, N, step);
#pragma omp target map(always, to : a[0 : N]) map(from : last) // @stream
        last = a[N - 1];
        CHECK_EQUAL(last, N - 1 + step);
    }
}

static void reallocation(void)
{
    streamInputs();
}

static void reallocationFixed(void)
{
#pragma omp target data map(alloc : a[0 : N])
    streamInputs();
}

static void sendNewValuesAndRead(void)
{
    fillRising(a, N, 5);
#pragma omp target update to(a[0 : N])
    CHECK_EQUAL(readOnDevice(a + 1), 6);
}

static void overwritten(void)
{
#pragma omp target data map(to : a[0 : N]) // @overwritten
    sendNewValuesAndRead();
}

static void overwrittenFixed(void)
{
#pragma omp target data map(alloc : a[0 : N])
    sendNewValuesAndRead();
}

static void dropped(void)
{
#pragma omp target data map(to : a[0 : N])
    {
        CHECK_EQUAL(readOnDevice(a + 1), 1);
        a[1] = 7;
#pragma omp target update to(a[0 : N]) // @dropped
    }
}

static void droppedFixed(void)
{
#pragma omp target data map(to : a[0 : N])
    CHECK_EQUAL(readOnDevice(a + 1), 1);
}

/* The three travel in one batch on a GPU, and c is still mapped at exit. */
static void unused(void)
{
#pragma omp target enter data map(to : a[0 : N], c[0 : 2 * N]) map(alloc : b[0 : N]) // @unused
    CHECK_EQUAL(readOnDevice(a + 1), 1);
#pragma omp target exit data map(release : a[0 : N], b[0 : N])
}

static void unusedFixed(void)
{
#pragma omp target enter data map(to : a[0 : N])
    CHECK_EQUAL(readOnDevice(a + 1), 1);
#pragma omp target exit data map(release : a[0 : N])
}

static void readOnly(void)
{
#pragma omp target map(tofrom : a[0 : N]) map(from : b[0 : N]) // @readOnly
    for (int i = 0; i < N; i++)
        b[i] = a[i] + 1;
    CHECK(isRising(b, N, 1));
}

static void readOnlyFixed(void)
{
#pragma omp target map(to : a[0 : N]) map(from : b[0 : N])
    for (int i = 0; i < N; i++)
        b[i] = a[i] + 1;
    CHECK(isRising(b, N, 1));
}

static void routines(void)
{
    int device = omp_get_default_device(), host = omp_get_initial_device();
    void *first = omp_target_alloc(sizeof a, device), *second = omp_target_alloc(sizeof a, device);
    CHECK(!omp_target_memcpy(second, a, sizeof a, 0, 0, device, host));
    for (volatile int step = 0; step < STEPS; step++)
        CHECK(!omp_target_memcpy(first, a, sizeof a, 0, 0, device, host)); // @routine
    CHECK(!omp_target_memcpy(second, first, sizeof a, 0, 0, device, device));
    omp_target_free(first, device);
    omp_target_free(second, device);
}

/* One changed element in a large array makes a transfer necessary. Only the last is not. */
static void sparseChanges(void)
{
    int *large = newRising(LARGE, 0);
#pragma omp target data map(alloc : large[0 : LARGE])
    for (int step = 0; step < 4; step++) {
        large[LARGE - 1 - step * 700001] += step < 3;
#pragma omp target update to(large[0 : LARGE]) // @sparse
        CHECK_EQUAL(readOnDevice(large + 1), 1);
    }
    free(large);
}

static void haloExchange(void)
{
#pragma omp target data map(tofrom : a[0 : N]) map(alloc : b[0 : N])
    for (int step = 0; step < STEPS; step++) {
#pragma omp target update from(a[0 : 100])
        a[0] += 1000;
#pragma omp target update to(a[0 : 100])
#pragma omp target
        for (int i = 0; i < N; i++)
            a[i] = (b[i] = a[i]) + 1;
    }
}

/* Kernels reach these arrays without naming them. */
static void indirectUse(void)
{
    struct {
        int *attached;
        int *kept;
    } holder = {a, NULL};
    int *pointer = b;
    int sum = 0;
#pragma omp target enter data map(to : holder, holder.attached[0 : N], b[0 : N])
#pragma omp target
    holder.kept = pointer;
    b[1] = 40;
#pragma omp target update to(b[0 : N])
#pragma omp target map(from : sum)
    sum = holder.attached[2] + holder.kept[1];
    CHECK_EQUAL(sum, 42);
}

/* As a vendor's library would use them, with no kernel that Ferry sees. */
static void libraryUse(void)
{
    int device = omp_get_default_device(), host = omp_get_initial_device();
    int *pointer = a;
    int values[2];
#pragma omp target data map(to : a[0 : N], c[0 : N])
    {
#pragma omp target data use_device_ptr(pointer)
        CHECK(!omp_target_memcpy(values, pointer, sizeof(int), 0, sizeof(int), host, device));
        CHECK(!omp_target_memcpy(values + 1, omp_get_mapped_ptr(c + 1, device), sizeof(int), 0, 0, host, device));
    }
    CHECK(values[0] == 1 && values[1] == 0);
}

static void manyThreads(void)
{
#pragma omp target data map(to : a[0 : N])
#pragma omp parallel num_threads(4)
    {
        int results[25];
        for (int step = 0; step < LENGTH(results); step++) {
            int *result = &results[step];
#pragma omp target map(to : a[0 : N]) map(from : result[0 : 1]) nowait // @nowait
            *result = a[step];
        }
#pragma omp taskwait
        CHECK(isRising(results, LENGTH(results), 0));
    }
}

static void launches(void)
{
    long count = numberFrom("LAUNCHES", 1) * (1 + 3 * numberFrom("PMI_RANK", 0));
    int counter = 0;
    for (long step = 0; step < count; step++) {
#pragma omp target map(tofrom : counter) // @launch
        counter++;
    }
    CHECK_EQUAL(counter, count);
}

static void longKernel(void)
{
    double result = 0;
#pragma omp target map(from : result) // @long
    {
        double value = 1;
        for (int i = 0; i < 20000000; i++)
            value = value * 0.999 + 1;
        result = value;
    }
    CHECK(result > 999);
}

static void unevenKernels(void)
{
    static char data[320 << 10];
    for (int step = 1; step <= 10 * STEPS; step++) {
        long length = step > 2 * STEPS && step % STEPS == 0 ? 20000000 : 1;
        long value = 1;
#pragma omp target map(tofrom : data, value) // @uneven
        for (long i = 0; i < length; i++)
            value = value * 3 % 1000003 + data[0];
        CHECK(value > 0);
    }
}

static void onHost(void)
{
    int isHost = 0;
#pragma omp target device(omp_get_initial_device()) map(from : isHost) // @host
    isHost = omp_is_initial_device();
    CHECK(isHost);
}

static void forks(void)
{
    launches();
    pid_t child = fork();
    launches();
    if (child == 0)
        exit(0);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void endsEarly(void)
{
    increment();
    int ending = (int)numberFrom("ENDING", 0);
    if (ending > 0)
        raise(ending);
    if (ending == 0)
        exit(3);
#pragma omp target map(present, alloc : b[0 : N])
    b[0]++;
}

static void waitsForSignal(void)
{
    increment();
    puts("waiting");
    fflush(stdout);
    pause();
}

/* XGETBV's second register says which parts of the processor's state are in use. */
static bool areUpperHalvesInUse(void)
{
    enum { STATE_LEAF = 0xd, TELLS_USE = 0x4, UPPER_HALVES = 0x44 };
    unsigned features, used, other;
    if (!__get_cpuid_count(STATE_LEAF, 1, &features, &other, &other, &other) || !(features & TELLS_USE))
        return false;
    __asm__ volatile("xgetbv" : "=a"(used), "=d"(other) : "c"(1));
    return used & UPPER_HALVES;
}

static void vectorRegisters(void)
{
#pragma omp target data map(to : a)
    for (int step = 0; step < STEPS; step++) {
#pragma omp target update from(a) // @registers
        CHECK(!areUpperHalvesInUse());
    }
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    fillRising(a, N, 0);
    RUN(duplicate);
    RUN(duplicateFixed);
    RUN(roundTrip);
    RUN(roundTripFixed);
    RUN(reallocation);
    RUN(reallocationFixed);
    RUN(overwritten);
    RUN(overwrittenFixed);
    RUN(dropped);
    RUN(droppedFixed);
    RUN(unused);
    RUN(unusedFixed);
    RUN(readOnly);
    RUN(readOnlyFixed);
    RUN(routines);
    RUN(sparseChanges);
    RUN(haloExchange);
    RUN(indirectUse);
    RUN(libraryUse);
    RUN(manyThreads);
    RUN(launches);
    RUN(longKernel);
    RUN(unevenKernels);
    RUN(onHost);
    RUN(forks);
    RUN(endsEarly);
    RUN(waitsForSignal);
    RUN(vectorRegisters);
    return endChecks();
}
