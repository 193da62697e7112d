// expects: a thread whose first directive comes while another's region runs shares that region's small variables.
// compilers: 14 22
// plugins: host
#include "check.h"

#include <pthread.h>
#include <sched.h>

enum { ROUNDS = 40, RACING_ROUNDS = 500 };
enum { WAITING, KERNEL_RUNS, MAY_END };

static long total;
/* A CPU kernel can reach it through its host address. */
static int stage;

static void awaitStage(int wanted)
{
    while (__atomic_load_n(&stage, __ATOMIC_ACQUIRE) != wanted)
        sched_yield();
}

static void addInRegion(long amount)
{
#pragma omp target map(tofrom : total)
    __atomic_fetch_add(&total, amount, __ATOMIC_RELAXED);
}

static void *visitRunningRegion(void *visit)
{
    awaitStage(KERNEL_RUNS);
    ((void (*)(void))visit)();
    __atomic_store_n(&stage, MAY_END, __ATOMIC_RELEASE);
    return NULL;
}

static void addOneWhileVisited(void (*visit)(void))
{
    pthread_t visitor;
    uintptr_t address = (uintptr_t)&stage;
    stage = WAITING;
    CHECK(!pthread_create(&visitor, NULL, visitRunningRegion, (void *)visit));
#pragma omp target map(tofrom : total)
    {
        __atomic_store_n((int *)address, KERNEL_RUNS, __ATOMIC_RELEASE);
        while (__atomic_load_n((int *)address, __ATOMIC_ACQUIRE) != MAY_END)
            continue;
        total++;
    }
    pthread_join(visitor, NULL);
}

static void addHundred(void)
{
    addInRegion(100);
}

static void *addHundredAndSaySo(void *unused)
{
    addHundred();
    __atomic_store_n(&stage, MAY_END, __ATOMIC_RELEASE);
    return unused;
}

static void bothRegionsAddToOneCounterpart(void)
{
    total = 0;
    for (int round = 1; round <= ROUNDS; round++) {
        addOneWhileVisited(addHundred);
        CHECK_EQUAL(total, 101 * round);
    }
}

/* Not for the compiler to see, since OpenMP leaves a region inside a region unspecified. */
static void aKernelsOwnCallSharesItToo(void)
{
    pthread_t once;
    stage = WAITING;
    CHECK(!pthread_create(&once, NULL, addHundredAndSaySo, NULL));
    pthread_join(once, NULL);
    total = 0;
    uintptr_t callBack = (uintptr_t)addHundred;
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp target map(tofrom : total)
        {
            ((void (*)(void))callBack)();
            total++;
        }
    }
    CHECK_EQUAL(total, 101 * ROUNDS);
}

static void expectPresent(void)
{
    CHECK(omp_target_is_present(&total, omp_get_default_device()));
}

static void aQueryFindsTheVariable(void)
{
    total = 0;
    for (int round = 0; round < ROUNDS; round++)
        addOneWhileVisited(expectPresent);
    CHECK_EQUAL(total, ROUNDS);
    CHECK(!omp_target_is_present(&total, omp_get_default_device()));
}

static void keepMapped(void)
{
#pragma omp target enter data map(alloc : total)
}

static void aKeptCounterpartOutlivesTheRegion(void)
{
    total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        addOneWhileVisited(keepMapped);
        CHECK_EQUAL(total, round);
        long other = -1;
#pragma omp target map(tofrom : other)
        other--;
        CHECK_EQUAL(other, -2);
#pragma omp target exit data map(from : total)
        CHECK_EQUAL(total, round + 1);
    }
}

static void noAdditionIsLostWhenThreadsComeAndGo(void)
{
    long expected = total = 0;
    for (int round = 0; round < RACING_ROUNDS; round++) {
        pthread_t visitor;
        stage = WAITING;
        CHECK(!pthread_create(&visitor, NULL, addHundredAndSaySo, NULL));
        for (int own = 0; own < 1000 && __atomic_load_n(&stage, __ATOMIC_ACQUIRE) != MAY_END; own++, expected++)
            addInRegion(1);
        pthread_join(visitor, NULL);
        expected += 100;
    }
    CHECK_EQUAL(total, expected);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(bothRegionsAddToOneCounterpart);
    RUN(aKernelsOwnCallSharesItToo);
    RUN(aQueryFindsTheVariable);
    RUN(aKeptCounterpartOutlivesTheRegion);
    RUN(noAdditionIsLostWhenThreadsComeAndGo);
    return endChecks();
}
