/* Kernels that start threads of their own. */
#include "counters.h"

#include <omp.h>
#include <pthread.h>

enum { SHORT_LOOP = 200, HOST_THREADS = 12, BATCH_THREADS = 2, BATCH_TEAMS = 16, TEAM_LENGTH = 64 };
enum { BATCH_LENGTH = BATCH_TEAMS * TEAM_LENGTH };

static void runParallel(long count)
{
    long *values = counters;
    long n = counterCount;
    for (long i = 0; i < count; i++) {
#pragma omp target parallel for if (target : offloads)
        for (long k = 0; k < n; k++)
            values[k]++;
    }
}

static void runTeams(long count)
{
    long *values = counters;
    long n = counterCount;
    for (long i = 0; i < count; i++) {
#pragma omp target teams distribute parallel for if (target : offloads)
        for (long k = 0; k < n; k++)
            values[k]++;
    }
}

/* One thread of a host `parallel` launches. */
static void runNested(long count)
{
#pragma omp parallel num_threads(2)
#pragma omp master
    runParallel(count);
}

static void runReduction(long count)
{
    long *values = counters;
    for (long i = 0; i < count; i++) {
        long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(tofrom : sum)
        for (long k = 0; k < SHORT_LOOP; k++)
            sum += ++values[k];
        CHECK(sum > 0 && sum % SHORT_LOOP == 0);
    }
}

typedef struct {
    long *values;
    long count;
} Launcher;

static void *launchOwn(void *argument)
{
    const Launcher *launcher = argument;
    long *values = launcher->values;
    for (long i = 0; i < launcher->count; i++) {
#pragma omp target parallel for
        for (long k = 0; k < SHORT_LOOP; k++)
            values[k]++;
    }
    return NULL;
}

static void runFromPthreads(long count)
{
    pthread_t threads[HOST_THREADS];
    Launcher launchers[HOST_THREADS];
    for (long i = 0; i < HOST_THREADS; i++) {
        launchers[i] = (Launcher){counters + i * SHORT_LOOP, count};
        CHECK(pthread_create(&threads[i], NULL, launchOwn, &launchers[i]) == 0);
    }
    for (long i = 0; i < HOST_THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void runFromTeam(long count)
{
#pragma omp parallel for num_threads(HOST_THREADS)
    for (long i = 0; i < HOST_THREADS; i++)
        launchOwn(&(Launcher){counters + i * SHORT_LOOP, count});
}

/* libomp can crash if two threads start its nowait threads at once. */
static void startBatches(long count)
{
    startCountersOnDevice(count);
#pragma omp target nowait
    keepStores(NULL);
#pragma omp taskwait
}

/* As in a batched Monte Carlo code, where each host thread drives its own share of the walkers. */
static void runBatches(long count)
{
#pragma omp parallel for num_threads(BATCH_THREADS)
    for (long thread = 0; thread < BATCH_THREADS; thread++) {
        long *values = counters + thread * BATCH_LENGTH;
        for (long i = 0; i < count; i++) {
#pragma omp target teams distribute num_teams(BATCH_TEAMS) nowait depend(inout : values[0])
            for (long team = 0; team < BATCH_TEAMS; team++) {
#pragma omp parallel for
                for (long k = 0; k < TEAM_LENGTH; k++)
                    values[team * TEAM_LENGTH + k]++;
            }
#pragma omp taskwait
#pragma omp target update from(values[1 : BATCH_LENGTH - 1])
        }
    }
}

WORKLOADS(WITH_BOUND("parallel-small", runParallel, finishCounters, .size = 64),
          WITH_BOUND("parallel-large", runParallel, finishCounters, .size = MIB),
          WITH_BOUND("teams-small", runTeams, finishCounters, .size = 64),
          WITH_BOUND("teams-large", runTeams, finishCounters, .size = MIB),
          {"nested-parallel", startCountersOnDevice, runNested, finishCounters, .size = 64, .leastCount = 100},
          {"teams-200", startCountersOnDevice, runTeams, finishCounters, .size = SHORT_LOOP},
          {"teams-reduction", startCountersOnDevice, runReduction, finishCounters, .size = SHORT_LOOP},
          {"many-pthreads", startCountersOnDevice, runFromPthreads, finishCounters, .size = HOST_THREADS * SHORT_LOOP,
           .units = HOST_THREADS, .leastCount = 1000},
          {"many-threads", startCountersOnDevice, runFromTeam, finishCounters, .size = HOST_THREADS * SHORT_LOOP,
           .units = HOST_THREADS, .leastCount = 1000},
          {"batches", startBatches, runBatches, finishCounters, .size = BATCH_THREADS * BATCH_LENGTH, .leastCount = 50})
