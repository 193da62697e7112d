/* How the CPU device's kernels share the cores. */
#include "check.h"
#include "process.h"

#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HOST_THREADS = 12, MOST_ITERATIONS = 4096 };

static int countDistinct(const pthread_t *threads, int count)
{
    int distinct = 0;
    for (int i = 0; i < count; i++) {
        int earlier = 0;
        while (!pthread_equal(threads[earlier], threads[i]))
            earlier++;
        distinct += earlier == i;
    }
    return distinct;
}

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
/* A loop with one iteration for each thread runs on all of them. */
#define CHECK_SPREAD(...)                                     \
    {                                                         \
        static pthread_t threads[MOST_ITERATIONS];            \
        int count = omp_get_max_threads();                    \
        PRAGMA(omp target __VA_ARGS__ map(threads [0:count])) \
        for (int i = 0; i < count; i++)                       \
            threads[i] = pthread_self();                      \
        PRAGMA(omp taskwait)                                  \
        CHECK_EQUAL(countDistinct(threads, count), count);    \
    }

static void loneKernelUsesEveryCore(void)
{
    for (int round = 0; round < 5; round++) {
        CHECK_SPREAD(parallel for)
        CHECK_SPREAD(teams distribute)
        CHECK_SPREAD(teams distribute parallel for)
        CHECK_SPREAD(teams distribute parallel for num_teams(MOST_ITERATIONS))
    }
}

static void oddNumberOfTeamsUsesEveryCore(void)
{
    static pthread_t threads[MOST_ITERATIONS];
    int teams = omp_get_max_threads() + 1;
    const int counts[] = {teams, MOST_ITERATIONS};
    for (int at = 0; at < LENGTH(counts); at++) {
        int count = counts[at];
#pragma omp target teams distribute parallel for num_teams(teams) map(threads)
        for (int i = 0; i < count; i++)
            threads[i] = pthread_self();
        CHECK_EQUAL(countDistinct(threads, count), omp_get_max_threads());
    }
}

static void loneNowaitKernelUsesEveryCore(void)
{
    CHECK_SPREAD(parallel for nowait)
    CHECK_SPREAD(teams distribute nowait)
    CHECK_SPREAD(teams distribute parallel for nowait)
}

/* libomp crashes if a task is handed to one of its nowait threads while that is inside a region of its own. */
static void nowaitKernelsUseTasks(void)
{
    enum { THREADS = 2, ROUNDS = 20 };
    static int counts[THREADS];
#pragma omp parallel num_threads(THREADS)
    for (int round = 0; round < ROUNDS; round++) {
        int *count = &counts[omp_get_thread_num()];
#pragma omp target nowait depend(inout : count[0]) map(count[0 : 1])
        {
#pragma omp task
            count[0]++;
#pragma omp taskwait
            usleep(round % 3 * 300);
        }
#pragma omp taskwait
    }
    CHECK(counts[0] == ROUNDS && counts[1] == ROUNDS);
}

static void teamsFromIdleHostTeamUseEveryCore(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
    CHECK_SPREAD(teams distribute parallel for)
}

static void dynamicScheduleSpansAllThreads(void)
{
    int threads = 0;
#pragma omp target teams distribute parallel for schedule(dynamic) reduction(max : threads) map(threads)
    for (int i = 0; i < MOST_ITERATIONS; i++)
        threads = omp_get_num_threads();
    CHECK_EQUAL(threads, omp_get_max_threads());
}

static int countKernelThreads(void)
{
    int threads = 0;
#pragma omp target parallel reduction(+ : threads) map(threads)
    threads++;
    return threads;
}

enum { IDLE, HOLDING, DISMISSED };

/* A CPU kernel can follow a host pointer. */
static void *holdCores(void *state)
{
    uintptr_t address = (uintptr_t)state;
#pragma omp target parallel firstprivate(address)
#pragma omp master
    {
        __atomic_store_n((int *)address, HOLDING, __ATOMIC_RELEASE);
        while (__atomic_load_n((int *)address, __ATOMIC_ACQUIRE) != DISMISSED)
            usleep(1000);
    }
    return NULL;
}

static void whileCoresAreBusy(void (*check)(void))
{
    int state = IDLE;
    pthread_t holder;
    CHECK_EQUAL(pthread_create(&holder, NULL, holdCores, &state), 0);
    while (__atomic_load_n(&state, __ATOMIC_ACQUIRE) != HOLDING)
        sched_yield();
    check();
    __atomic_store_n(&state, DISMISSED, __ATOMIC_RELEASE);
    pthread_join(holder, NULL);
}

static void checkOwnThread(void)
{
    CHECK_EQUAL(countKernelThreads(), 1);
    pthread_t threads[8];
#pragma omp target teams distribute parallel for num_teams(8) map(from : threads)
    for (int i = 0; i < 8; i++)
        threads[i] = pthread_self();
    CHECK(countDistinct(threads, 8) == 1 && pthread_equal(threads[0], pthread_self()));

    int byClause = 0, byRoutine = 0;
#pragma omp target map(byClause, byRoutine)
    {
#pragma omp parallel num_threads(3) reduction(+ : byClause)
        byClause++;
        omp_set_num_threads(5);
#pragma omp parallel reduction(+ : byRoutine)
        byRoutine++;
    }
    CHECK(byClause == 3 && byRoutine == 5);
}

static void busyCoresLeaveAKernelItsOwnThread(void)
{
    whileCoresAreBusy(checkOwnThread);
    CHECK_EQUAL(countKernelThreads(), omp_get_max_threads());
}

static void checkForkedChild(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(countKernelThreads() != omp_get_max_threads());
    int status = -1;
    waitpid(child, &status, 0);
    CHECK_EQUAL(status, 0);
}

static void forkedChildHasEveryCore(void)
{
    whileCoresAreBusy(checkForkedChild);
}

static void hostTeamKeepsItsCores(void)
{
#pragma omp parallel num_threads(omp_get_num_procs() + 1)
    CHECK_EQUAL(countKernelThreads(), 1);
}

/* Sums whose rounding depends on their order. */
#define DEFINE_SUM(name, ...)                                      \
    static float name(void)                                        \
    {                                                              \
        float sum = 1e-3F;                                         \
        PRAGMA(omp target __VA_ARGS__ reduction(+ : sum) map(sum)) \
        for (int i = 1; i < 500; i++)                              \
            sum += (i % 7 < 3 ? -1e4F : 7e3F) / (float)i;          \
        return sum;                                                \
    }

DEFINE_SUM(sumOverThreads, parallel for)
DEFINE_SUM(sumOverThreeThreads, parallel for num_threads(3))
DEFINE_SUM(sumOverTeams, teams distribute num_teams(37))
DEFINE_SUM(sumOverBoth, teams distribute parallel for num_teams(8))

static void sumsRepeat(void)
{
    float (*const sums[])(void) = {sumOverThreads, sumOverThreeThreads, sumOverTeams, sumOverBoth};
    for (int at = 0; at < LENGTH(sums); at++) {
        float first = sums[at]();
        for (int round = 0; round < 50; round++)
            CHECK(sums[at]() == first);
    }
}

static float loneSum;

static void checkSameSum(void)
{
    CHECK(sumOverTeams() == loneSum);
}

static void sumOverTeamsIsTheSameOnOneThread(void)
{
    loneSum = sumOverTeams();
    whileCoresAreBusy(checkSameSum);
}

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t allLaunched, counted;

static void *launchAloneAndStay(void *unused)
{
    pthread_mutex_lock(&turn);
    CHECK_EQUAL(countKernelThreads(), omp_get_max_threads());
    pthread_mutex_unlock(&turn);
    pthread_barrier_wait(&allLaunched);
    pthread_barrier_wait(&counted);
    return unused;
}

static void hostThreadsDoNotKeepATeamEach(void)
{
    int before = countThreads();
    pthread_t threads[HOST_THREADS];
    pthread_barrier_init(&allLaunched, NULL, HOST_THREADS + 1);
    pthread_barrier_init(&counted, NULL, HOST_THREADS + 1);
    for (int i = 0; i < HOST_THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, launchAloneAndStay, NULL), 0);
    pthread_barrier_wait(&allLaunched);
    CHECK(countThreads() <= before + 2 * HOST_THREADS + 2 * omp_get_max_threads());
    pthread_barrier_wait(&counted);
    for (int i = 0; i < HOST_THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void hostParallelDoesNotMultiplyThreads(void)
{
    int before = countThreads();
#pragma omp parallel num_threads(HOST_THREADS)
    for (int round = 0; round < 20; round++) {
        CHECK(countKernelThreads() >= 1);
        CHECK(sumOverBoth() != 0);
    }
    CHECK(countThreads() <= before + HOST_THREADS + omp_get_max_threads());
}

static void settingsEndWithTheKernel(void)
{
#pragma omp parallel num_threads(2)
#pragma omp target
    {
        omp_set_max_active_levels(7);
#pragma omp parallel num_threads(2)
        sched_yield();
    }
    int levels = 0;
#pragma omp target nowait map(from : levels)
    levels = omp_get_max_active_levels();
#pragma omp taskwait
    CHECK(levels > 0 && levels != 7);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    /* First, since libomp can crash at a nowait region once a host thread has ended. */
    RUN(loneNowaitKernelUsesEveryCore);
    RUN(nowaitKernelsUseTasks);
    RUN(settingsEndWithTheKernel);
    RUN(hostThreadsDoNotKeepATeamEach);
    RUN(hostParallelDoesNotMultiplyThreads);
    RUN(loneKernelUsesEveryCore);
    RUN(oddNumberOfTeamsUsesEveryCore);
    RUN(teamsFromIdleHostTeamUseEveryCore);
    RUN(dynamicScheduleSpansAllThreads);
    RUN(busyCoresLeaveAKernelItsOwnThread);
    RUN(forkedChildHasEveryCore);
    RUN(hostTeamKeepsItsCores);
    RUN(sumsRepeat);
    RUN(sumOverTeamsIsTheSameOnOneThread);
    return endChecks();
}
