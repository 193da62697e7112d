/* Launches many shapes of construct at many trip counts, each in its own part of the double's log. */
#include "support.h"

#define PRAGMA(text) _Pragma(#text)
#define LOOP for (long i = 0; i < trips; i++)
#define BODY cells[i & 63] = 1
#define SHAPE(name, directive, ...) \
    markShape(name, trips);         \
    PRAGMA(omp target directive) __VA_ARGS__;

#pragma omp declare target
char cells[64];

/* Its side effect cannot be guarded, so a team that calls it outside a parallel region stays in generic mode. */
__attribute__((weak)) void opaque(void)
{
    cells[0] = 1;
}
#pragma omp end declare target

static void markShape(const char *shape, long trips)
{
    char name[128];
    snprintf(name, sizeof name, "%s %ld", shape, trips);
    mark(name);
}

/* clang-format off */
static void launchLoops(long trips, int teams, int threads)
{
    long sum = 0;
    SHAPE("spmd", teams distribute parallel for, LOOP BODY)
    SHAPE("spmd-simd", teams distribute parallel for simd, LOOP BODY)
    SHAPE("spmd-collapsed", teams distribute parallel for collapse(2), LOOP for (int j = 0; j < 3; j++) BODY)
    SHAPE("spmd-reduction", teams distribute parallel for reduction(+ : sum), LOOP sum += i)
    SHAPE("spmd-teams", teams distribute parallel for num_teams(7), LOOP BODY)
    SHAPE("spmd-teams-variable", teams distribute parallel for num_teams(teams), LOOP BODY)
    SHAPE("spmd-limit", teams distribute parallel for thread_limit(64), LOOP BODY)
    SHAPE("spmd-limit-odd", teams distribute parallel for thread_limit(100), LOOP BODY)
    SHAPE("spmd-limit-small", teams distribute parallel for thread_limit(8), LOOP BODY)
    SHAPE("spmd-limit-large", teams distribute parallel for thread_limit(1024), LOOP BODY)
    SHAPE("spmd-limit-variable", teams distribute parallel for thread_limit(threads), LOOP BODY)
    SHAPE("spmd-threads", teams distribute parallel for num_threads(256), LOOP BODY)
    SHAPE("spmd-teams-limit", teams distribute parallel for num_teams(5000) thread_limit(96), LOOP BODY)
    SHAPE("spmd-shared", teams distribute parallel for ompx_dyn_cgroup_mem(1024), LOOP BODY)
    SHAPE("loop", teams loop, LOOP BODY)
    SHAPE("distribute", teams distribute, LOOP BODY)
    SHAPE("generic", teams distribute, LOOP { opaque(); PRAGMA(omp parallel if(i < 2)) BODY; })
    SHAPE("generic-limit", teams distribute thread_limit(64), LOOP opaque())
    SHAPE("generic-limit-variable", teams distribute thread_limit(threads), LOOP opaque())
    SHAPE("generic-teams", teams distribute num_teams(teams), LOOP opaque())
    SHAPE("parallel-for", parallel for, LOOP BODY)
    SHAPE("simd", simd, LOOP BODY)
    CHECK_EQUAL(sum, trips * (trips - 1) / 2);
}

static void launchBlocks(int teams, int threads)
{
    const long trips = 0;
    SHAPE("target", , cells[0] = 1)
    SHAPE("target-generic", , opaque())
    SHAPE("target-limit", thread_limit(64), { opaque(); PRAGMA(omp parallel) cells[0] = 1; })
    SHAPE("parallel", parallel, cells[0] = 1)
    SHAPE("parallel-one", parallel num_threads(1), cells[0] = 1)
    SHAPE("parallel-threads", parallel num_threads(threads), cells[0] = 1)
    SHAPE("teams", teams, cells[0] = 1)
    SHAPE("teams-generic", teams, opaque())
    SHAPE("teams-count", teams num_teams(teams), opaque())
    SHAPE("teams-limit-small", teams thread_limit(4), { opaque(); PRAGMA(omp parallel) cells[0] = 1; })
    SHAPE("teams-parallel", teams, PRAGMA(omp parallel) cells[0] = 1)
}
/* clang-format on */

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    const long tripCounts[] = {0, 1, 33, 1000, 3201, 50000, 102400, 102401, 150000, 300000, 409600, 1000000};
    for (int i = 0; i < LENGTH(tripCounts); i++)
        launchLoops(tripCounts[i], 11 + argc, 47 + argc);
    launchBlocks(11 + argc, 47 + argc);
    mark("end");
    return 0;
}
