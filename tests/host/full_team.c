/* nowait constructs from a host team that has a thread for every core are that team's own tasks. */
#include "check.h"

#include <pthread.h>

enum { STEPS = 50 };

static void theTeamRunsThemInOrder(void)
{
    int threads = omp_get_num_procs() > 1 ? omp_get_num_procs() : 2;
    pthread_t team[threads];
#pragma omp parallel num_threads(threads)
    {
        team[omp_get_thread_num()] = pthread_self();
#pragma omp barrier
        long value = 0;
        pthread_t runners[STEPS];
#pragma omp target enter data map(to : value) nowait depend(out : value)
        for (int step = 0; step < STEPS; step++) {
#pragma omp target nowait depend(inout : value) map(value) map(from : runners[step : 1])
            {
                value = omp_is_initial_device() ? -1 : value + (value == step);
                runners[step] = pthread_self();
            }
        }
#pragma omp target exit data map(from : value) nowait depend(inout : value)
#pragma omp taskwait
        CHECK_EQUAL(value, STEPS);
        for (int step = 0; step < STEPS; step++) {
            int matches = 0;
            for (int thread = 0; thread < threads; thread++)
                matches += runners[step] == team[thread];
            CHECK_EQUAL(matches, 1);
        }
    }
}

static void serialCodeStillOverlaps(void)
{
    pthread_t runner = pthread_self();
#pragma omp target nowait map(runner)
    runner = pthread_self();
#pragma omp taskwait
    CHECK(runner != pthread_self());
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(theTeamRunsThemInOrder);
    RUN(serialCodeStillOverlaps);
    return endChecks();
}
