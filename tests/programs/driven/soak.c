/* Threads run a seeded mix of constructs over shared and private data, and check every result.
 * usage: soak THREADS CONSTRUCTS */
#include "footprint.h"

#include <pthread.h>

enum { MOST_THREADS = 64, TALLIES = 4, TABLE = 512, MOST_OWN = 2048, WARM_UP_SHARE = 10 };

typedef struct {
    _Alignas(64) int number;
    uint64_t seed;
    long constructs;
    long visits[TALLIES];
    int own[MOST_OWN];
} Worker;

typedef struct {
    long visits[MOST_THREADS];
} Tally;

static Worker workers[MOST_THREADS];
static Tally tallies[TALLIES];
static int table[TABLE], pointee[TABLE];
static struct {
    int *values;
} holder = {pointee};
static long constructsEach;
static pthread_barrier_t barrier;

static int randomBelow(Worker *worker, int limit)
{
    worker->seed = worker->seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((worker->seed >> 33) % (unsigned)limit);
}

/* Each step gives the number of constructs that it ran. */

static int visitTwoTallies(Worker *worker)
{
    int a = randomBelow(worker, TALLIES), b = (a + 1 + randomBelow(worker, TALLIES - 1)) % TALLIES;
    int self = worker->number;
    Tally *first = &tallies[a], *second = &tallies[b];
    long sum = 0;
#pragma omp target map(tofrom : first[0 : 1], second[0 : 1]) map(from : sum)
    sum = ++first->visits[self] + ++second->visits[self];
    CHECK_EQUAL(sum, ++worker->visits[a] + ++worker->visits[b]);
    return 1;
}

/* When the tally is present, the CPU device borrows it. A later visit shows a lost write. */
static int visitOneTally(Worker *worker)
{
    int which = randomBelow(worker, TALLIES), self = worker->number;
    Tally *tally = &tallies[which];
#pragma omp target map(tofrom : tally[0 : 1])
    tally->visits[self]++;
    worker->visits[which]++;
    return 1;
}

static int holdTally(Worker *worker)
{
    Tally *tally = &tallies[randomBelow(worker, TALLIES)];
#pragma omp target data map(ompx_hold, tofrom : tally[0 : 1])
    {
        visitOneTally(worker);
        visitOneTally(worker);
    }
    return 3;
}

static int readWindow(Worker *worker)
{
    int begin = randomBelow(worker, TABLE / 2), length = 1 + randomBelow(worker, TABLE / 2), seen = 0;
    int *window = table + begin;
#pragma omp target enter data map(to : table)
#pragma omp target map(present, to : window[0 : length]) map(from : seen)
    seen = window[length - 1];
#pragma omp target exit data map(release : window[0 : length])
    CHECK_EQUAL(seen, begin + length - 1);
    return 3;
}

static int followPointer(Worker *worker)
{
    int at = randomBelow(worker, TABLE), seen = 0;
    uintptr_t hostAddress = (uintptr_t)pointee;
#pragma omp target map(to : holder, holder.values[0 : TABLE]) map(from : seen)
    seen = (uintptr_t)holder.values == hostAddress ? -1 : holder.values[at];
    CHECK_EQUAL(seen, at);
    return 1;
}

static int useOwnData(Worker *worker)
{
    int length = 1 + randomBelow(worker, MOST_OWN), stamp = randomBelow(worker, 1 << 20), *own = worker->own;
#pragma omp target enter data map(alloc : own[0 : length])
    own[length - 1] = stamp;
#pragma omp target update to(own[length - 1 : 1])
#pragma omp target map(tofrom : own[0 : length])
    own[length - 1]++;
    CHECK_EQUAL(own[length - 1], stamp);
#pragma omp target update from(own[length - 1 : 1])
#pragma omp target exit data map(delete : own[0 : length])
    CHECK(own[length - 1] == stamp + 1 && !isPresent(own));
    return 5;
}

static void runUntil(Worker *worker, long constructs)
{
    static int (*const steps[])(Worker *) = {visitTwoTallies, visitOneTally, holdTally,
                                             readWindow,      followPointer, useOwnData};
    while (worker->constructs < constructs)
        worker->constructs += steps[randomBelow(worker, LENGTH(steps))](worker);
}

static void *work(void *worker)
{
    runUntil(worker, constructsEach / WARM_UP_SHARE);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    runUntil(worker, constructsEach);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    beginChecks(1, argv);
    int threadCount = atoi(argv[1]);
    CHECK(threadCount > 0 && threadCount <= MOST_THREADS);
    constructsEach = atol(argv[2]) / threadCount;
    fillRising(table, TABLE, 0);
    fillRising(pointee, TABLE, 0);
    pthread_barrier_init(&barrier, NULL, threadCount + 1);
    pthread_t threads[MOST_THREADS];
    for (int i = 0; i < threadCount; i++) {
        workers[i].seed = workers[i].number = i;
        CHECK(!pthread_create(&threads[i], NULL, work, &workers[i]));
    }
    pthread_barrier_wait(&barrier);
    Footprint warm = measureFootprint();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    printGrowthSince(warm);
    pthread_barrier_wait(&barrier);

    long constructs = 0;
    for (int i = 0; i < threadCount; i++) {
        pthread_join(threads[i], NULL);
        constructs += workers[i].constructs;
        for (int which = 0; which < TALLIES; which++)
            CHECK(tallies[which].visits[i] == workers[i].visits[which] && !isPresent(&tallies[which]));
    }
    CHECK(!isPresent(table) && !isPresent(&holder) && !isPresent(pointee) && holder.values == pointee);
    printf("%ld constructs\n", constructs);
}
