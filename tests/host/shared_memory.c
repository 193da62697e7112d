/* Dynamic shared memory on the CPU device: one block per team, the same for all of its threads. */
#include "check.h"

enum { TEAMS = 2, THREADS = 3 };

static void oneBlockPerTeam(void)
{
    int wrong = 0, teams = 0;
    uintptr_t blocks[TEAMS] = {0};
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) ompx_dyn_cgroup_mem(THREADS * sizeof(int)) \
    map(tofrom : wrong, teams, blocks)
    {
#pragma omp parallel num_threads(THREADS)
        {
            int *shared = llvm_omp_target_dynamic_shared_alloc(), team = omp_get_team_num();
            shared[omp_get_thread_num()] = 100 * team + omp_get_thread_num();
#pragma omp barrier
            for (int i = 0; i < omp_get_num_threads(); i++) {
#pragma omp atomic
                wrong += shared[i] != 100 * team + i;
            }
#pragma omp single
            {
#pragma omp atomic write
                blocks[team] = (uintptr_t)shared;
#pragma omp atomic write
                teams = omp_get_num_teams();
                /* Keeps this block alive until every team has one. */
                for (int other = 0; other < omp_get_num_teams(); other++)
                    while (!__atomic_load_n(&blocks[other], __ATOMIC_RELAXED))
                        ;
            }
        }
    }
    CHECK_EQUAL(wrong, 0);
    CHECK_EQUAL(teams, TEAMS);
    CHECK(blocks[0] != blocks[1]);
}

static void seenByTasks(void)
{
    int same = 0;
#pragma omp target ompx_dyn_cgroup_mem(64) map(tofrom : same)
    {
        void *block = llvm_omp_target_dynamic_shared_alloc();
#pragma omp parallel num_threads(THREADS)
#pragma omp masked
        for (int i = 0; i < 50; i++) {
#pragma omp task
#pragma omp atomic
            same += block && llvm_omp_target_dynamic_shared_alloc() == block;
        }
    }
    CHECK_EQUAL(same, 50);
}

static void kernelsAtOnce(void)
{
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 10; i++)
        seenByTasks();
}

static void nullUnlessAskedFor(void)
{
    seenByTasks();
    int blocks = 0;
#pragma omp target parallel num_threads(THREADS) map(tofrom : blocks) reduction(+ : blocks)
    blocks += llvm_omp_target_dynamic_shared_alloc() != NULL;
    CHECK_EQUAL(blocks, 0);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(oneBlockPerTeam);
    RUN(seenByTasks);
    RUN(kernelsAtOnce);
    RUN(nullUnlessAskedFor);
    return endChecks();
}
