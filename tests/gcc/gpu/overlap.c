/* Pairs of `nowait` regions, of which some may overlap. It is also built as a library, which brings a second image. */
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define ADD_LATER(values, ...)                                                              \
    PRAGMA(omp target teams distribute parallel for map(values[0 : 64]) nowait __VA_ARGS__) \
    for (int i = 0; i < 64; i++)                                                            \
    values[i]++

#ifdef LIBRARY
void addInLibrary(int *values)
{
    ADD_LATER(values, num_teams(5) thread_limit(3));
}
#else
#include "../../gpu/support.h"
#include "../gcc.h"

#include <dlfcn.h>

static int first[64], second[64], third[64];

#pragma omp declare target
int teamsOnDevice = 4;
#pragma omp end declare target

static void finish(void)
{
#pragma omp taskwait
    mark("other");
}

static void addInTeams(int *values, int teams, int threads)
{
    ADD_LATER(values, num_teams(teams) thread_limit(threads));
}

static void addInPair(const char *part, int teams, int threads, int otherTeams, int otherThreads)
{
    mark(part);
    addInTeams(first, teams, threads);
    addInTeams(second, otherTeams, otherThreads);
    finish();
}

static void addWithDefaults(const char *part)
{
    mark(part);
    ADD_LATER(first, );
    ADD_LATER(second, );
    finish();
}

static void allPairsAddUp(void)
{
    void (*addInLibrary)(int *) = dlsym(dlopen(getenv("SECOND_IMAGE"), RTLD_NOW), "addInLibrary");
    if (getenv("OCCUPIED_MIB"))
        CHECK(omp_target_alloc((size_t)atoi(getenv("OCCUPIED_MIB")) << 20, 0));
    addInLibrary(third);
    finish();
    addWithDefaults("alike");
    addWithDefaults("again");
    addInPair("sameClauses", 4, 2, 4, 2);
    addInPair("otherTeams", 4, 2, 3, 2);
    addInPair("otherThreads", 4, 2, 4, 3);
    addInPair("tooManyTeams", 300, 8, 301, 8);

    mark("lateTeams");
    ADD_LATER(first, num_teams(teamsOnDevice));
    ADD_LATER(second, num_teams(teamsOnDevice + 1));
    finish();

    mark("noTeams");
#pragma omp target map(first) nowait
    first[0]++;
#pragma omp target map(second) nowait
    second[0]++;
    finish();

    mark("otherImage");
    addInTeams(first, 4, 2);
    addInLibrary(second);
    finish();

    mark("afterATurn");
    addInTeams(third, 3, 2);
    addInTeams(first, 4, 2);
    addInTeams(second, 4, 2);
    finish();

    /* Another image's kernel between two that differ must not hide the first from the last. */
    mark("hiddenConflict");
    addInTeams(first, 4, 2);
    addInLibrary(third);
    addInTeams(second, 3, 2);
    finish();

    CHECK(first[0] == 11 && second[0] == 11 && first[63] == 10 && second[63] == 10 && third[63] == 3);
}

int main(int argc, char **argv)
{
    beginGccChecks(argc, argv);
    RUN(allPairsAddUp);
    return endChecks();
}
#endif
