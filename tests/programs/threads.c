// expects: 64 threads can map shared, nested and overlapping ranges at once, and never see a half-made mapping.
// compilers: 14 19 22 23
#include "check.h"

#include <pthread.h>
#include <sched.h>

enum { THREADS = 64, ROUNDS = 60, COUNT = 1024, SLICE = COUNT / THREADS };

typedef struct {
    int length;
    int *values;
} Vector;

static int first[COUNT], second[COUNT];
static pthread_barrier_t barrier;
static void (*currentStep)(int thread, int round);

static void *repeatStep(void *thread)
{
    pthread_barrier_wait(&barrier);
    for (int round = 0; round < ROUNDS; round++) {
        currentStep((int)(intptr_t)thread, round);
        if (round % 4 == 0)
            sched_yield();
    }
    return NULL;
}

/* POSIX threads, since the thread sanitizer cannot see how libomp's synchronise. */
static void runOnAllThreads(void (*step)(int thread, int round))
{
    pthread_t threads[THREADS];
    fillRising(first, COUNT, 0);
    fillRising(second, COUNT, COUNT);
    currentStep = step;
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (intptr_t i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], NULL, repeatStep, (void *)i));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&barrier);
}

static void mapOwnSlice(int thread, int round)
{
    int *slice = first + thread * SLICE;
#pragma omp target map(tofrom : slice[0 : SLICE]) device(round % omp_get_num_devices())
    for (int i = 0; i < SLICE; i++)
        slice[i]++;
}

static void neighbouringSlicesKeepEveryWrite(void)
{
    runOnAllThreads(mapOwnSlice);
    CHECK(isRising(first, COUNT, ROUNDS));
}

static void mapBothInEitherOrder(int thread, int round)
{
    int *a = thread % 2 ? first : second, *b = thread % 2 ? second : first, sum = 0;
#pragma omp target map(to : a[0 : COUNT], b[0 : COUNT]) map(from : sum)
    sum = a[COUNT - 1 - round] + b[round];
    CHECK_EQUAL(sum, 2 * COUNT - 1);
}

static void oppositeOrdersDoNotDeadlock(void)
{
    runOnAllThreads(mapBothInEitherOrder);
    CHECK(!isPresent(first) && !isPresent(second));
}

static void addToOwnCellOfTheWhole(int thread, int round)
{
#pragma omp target map(tofrom : first)
    first[thread] += round;
}

/* A lost write means that a new mapping overtook the copy back of the old one, or a copy back a kernel. */
static void sharedRangeKeepsEveryWrite(void)
{
    runOnAllThreads(addToOwnCellOfTheWhole);
    CHECK(isRising(first, THREADS, ROUNDS * (ROUNDS - 1) / 2) && !isPresent(first));
}

static void mapOverlappingWindowInsideTheWhole(int thread, int round)
{
    int *window = first + (thread * 7 + round) % (COUNT / 2), seen = 0;
#pragma omp target data map(to : first)
#pragma omp target data map(ompx_hold, present, to : window[0 : COUNT / 2])
    {
        sched_yield();
#pragma omp target map(to : window[100 : 50]) map(from : seen)
        seen = window[149];
    }
    CHECK_EQUAL(seen, window - first + 149);
}

static void nestedWindowsBalanceTheirCounts(void)
{
    runOnAllThreads(mapOverlappingWindowInsideTheWhole);
    CHECK(!isPresent(first));
}

static void addInsideOverlappingWindow(int thread, int round)
{
    int begin = round * 5 % (thread * SLICE + 1), length = COUNT - begin - round % (COUNT - thread * SLICE);
#pragma omp target map(tofrom : first[begin : length])
    first[(size_t)thread * SLICE]++;
}

static void overlappingWindowsShareAPresentArray(void)
{
#pragma omp target data map(from : first)
    {
#pragma omp target
        fillRising(first, COUNT, 0);
        runOnAllThreads(addInsideOverlappingWindow);
    }
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(first[i], i + (i % SLICE ? 0 : ROUNDS));
}

static Vector sharedVector = {COUNT, first};

static void followSharedPointer(int thread, int round)
{
    (void)round;
#pragma omp target data map(to : sharedVector, sharedVector.values[0 : COUNT])
    {
        CHECK_ATTACHED(sharedVector.values);
        CHECK_EQUAL(readOnDevice(first + COUNT - 1 - thread), COUNT - 1 - thread);
    }
}

static void sharedPointerIsAlwaysAttached(void)
{
    runOnAllThreads(followSharedPointer);
    CHECK(sharedVector.values == first && !isPresent(&sharedVector) && !isPresent(first));
}

static Vector vectors[THREADS];

static void attachOwnElement(int thread, int round)
{
    Vector *own = &vectors[thread];
    *own = (Vector){SLICE, (round % 2 ? first : second) + thread * SLICE};
#pragma omp target data map(tofrom : own->values[0 : SLICE])
    {
        CHECK_ATTACHED(own->values);
#pragma omp target update to(own[0 : 1])
        CHECK_ATTACHED(own->values);
    }
}

static void pointersOfOneArrayAreAttachedAtOnce(void)
{
#pragma omp target data map(to : vectors)
    runOnAllThreads(attachOwnElement);
    CHECK(!isPresent(vectors) && !isPresent(first) && !isPresent(second));
}

static void churnTableBesideLookups(int thread, int round)
{
    int *slice = first + thread * SLICE;
    for (int i = 0; i < SLICE; i++) {
        if (round % 2 == 0) {
#pragma omp target enter data map(to : slice[i : 1])
        } else {
#pragma omp target exit data map(release : slice[i : 1])
        }
        CHECK(isPresent(slice + i) == (round % 2 == 0) && isPresent(second + round + i));
    }
}

static void lookupsSurviveAChangingTable(void)
{
#pragma omp target data map(to : second)
    runOnAllThreads(churnTableBesideLookups);
}

static int *handedOver[THREADS];

static void freeAnotherThreadsBlock(int thread, int round)
{
    int host = omp_get_initial_device(), stamp = thread * ROUNDS + round, seen = -1;
    int *block = omp_target_alloc(sizeof(int) << round % 12, 0);
    CHECK(block && !omp_target_memcpy(block, &stamp, sizeof stamp, 0, 0, 0, host));
    sched_yield();
    CHECK(!omp_target_memcpy(&seen, block, sizeof seen, 0, 0, host, 0) && seen == stamp);
    omp_target_free(__atomic_exchange_n(&handedOver[round % THREADS], block, __ATOMIC_ACQ_REL), 0);
}

static void blocksMoveBetweenThreads(void)
{
    runOnAllThreads(freeAnotherThreadsBlock);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(neighbouringSlicesKeepEveryWrite);
    RUN(oppositeOrdersDoNotDeadlock);
    RUN(sharedRangeKeepsEveryWrite);
    RUN(nestedWindowsBalanceTheirCounts);
    RUN(overlappingWindowsShareAPresentArray);
    RUN(sharedPointerIsAlwaysAttached);
    RUN(pointersOfOneArrayAreAttachedAtOnce);
    RUN(lookupsSurviveAChangingTable);
    RUN(blocksMoveBetweenThreads);
    return endChecks();
}
