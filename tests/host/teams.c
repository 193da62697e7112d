/* The CPU device's teams: as many as were asked for, on any number of cores. */
#include "check.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>

enum { COUNT = 1000, MOST_TEAMS = 300 };

static const int teamCounts[] = {1, 2, 3, 8, 37, MOST_TEAMS};

#define FOR_EACH_TEAM_COUNT(teams) for (int at = 0, teams; at < LENGTH(teamCounts) && (teams = teamCounts[at]); at++)

static void checkAll(const int *values, int count, int expected)
{
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(values[i], expected);
}

static void asManyAsAsked(void)
{
    FOR_EACH_TEAM_COUNT(teams)
    {
        int seen[MOST_TEAMS] = {0}, inner[MOST_TEAMS] = {0};
#pragma omp target teams num_teams(teams) map(seen)
        seen[omp_get_team_num()] += omp_get_num_teams();
        checkAll(seen, teams, teams);
#pragma omp target teams num_teams(teams) map(inner)
#pragma omp parallel num_threads(3)
#pragma omp atomic
        inner[omp_get_team_num()] += omp_get_num_teams();
        checkAll(inner, teams, 3 * teams);
    }
}

#pragma omp declare target
__attribute__((noinline)) static bool isInitialThread(void)
{
    return omp_get_level() == 0 && omp_get_active_level() == 0 && !omp_in_parallel() && omp_get_thread_num() == 0 &&
           omp_get_num_threads() == 1 && omp_get_team_size(0) == 1 && omp_get_team_size(1) == -1 &&
           omp_get_ancestor_thread_num(0) == 0 && omp_get_ancestor_thread_num(1) == -1;
}

__attribute__((noinline)) static bool isNestedIn(int thread, int threads, int activeLevel)
{
    return omp_get_level() == 2 && omp_get_active_level() == activeLevel && omp_get_ancestor_thread_num(1) == thread &&
           omp_get_team_size(1) == threads && omp_get_team_size(2) == omp_get_num_threads();
}

static int countRightAncestors(int levels)
{
    int right = 0;
    omp_set_max_active_levels(levels);
#pragma omp parallel num_threads(3) reduction(+ : right)
    {
        int thread = omp_get_thread_num();
#pragma omp parallel num_threads(2) reduction(+ : right)
        right += isNestedIn(thread, 3, levels) && omp_get_max_active_levels() == levels;
#pragma omp parallel if (thread < 0) num_threads(2)
        right += isNestedIn(thread, 3, 1);
    }
    return right;
}

static int fibonacci(int n)
{
    int a = 0, b = 0;
    if (n < 2)
        return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}
#pragma omp end declare target

static void eachStartsAsAnInitialThread(void)
{
    int right[8];
#pragma omp target teams distribute num_teams(8) map(from : right)
    for (int i = 0; i < 8; i++)
        right[i] = isInitialThread() && countRightAncestors(1) == 6 && countRightAncestors(2) == 9 && isInitialThread();
    checkAll(right, 8, 1);
}

static void chunksGoRound(void)
{
    FOR_EACH_TEAM_COUNT(teams)
    {
        int serial[COUNT], combined[COUNT];
#pragma omp target teams distribute num_teams(teams) dist_schedule(static, 7) map(from : serial)
        for (int i = 0; i < COUNT; i++)
            serial[i] = omp_get_team_num();
#pragma omp target teams distribute parallel for num_teams(teams) dist_schedule(static, 7) map(from : combined)
        for (int i = 0; i < COUNT; i++)
            combined[i] = omp_get_team_num();
        for (int i = 0; i < COUNT; i++)
            CHECK(serial[i] == i / 7 % teams && combined[i] == serial[i]);
    }
}

#define CHECK_LOOP(Index, ...)                                                   \
    for (int count = 1; count <= COUNT; count *= 10) {                           \
        int visits[COUNT] = {0}, last = -1;                                      \
        PRAGMA(omp target teams __VA_ARGS__ map(visits, last) lastprivate(last)) \
        for (Index i = 0; i < (Index)count; i++) {                               \
            visits[i]++;                                                         \
            last = (int)i;                                                       \
        }                                                                        \
        checkAll(visits, count, 1);                                              \
        checkAll(visits + count, COUNT - count, 0);                              \
        CHECK_EQUAL(last, count - 1);                                            \
    }
#define PRAGMA(...) _Pragma(#__VA_ARGS__)

static void eachIterationRunsOnce(void)
{
    CHECK_LOOP(int, distribute)
    CHECK_LOOP(long, distribute parallel for)
    FOR_EACH_TEAM_COUNT(teams)
    {
        CHECK_LOOP(unsigned, distribute num_teams(teams))
        CHECK_LOOP(unsigned long, distribute simd num_teams(teams) dist_schedule(static, 1))
        CHECK_LOOP(int, distribute parallel for simd num_teams(teams))
        CHECK_LOOP(int, distribute parallel for num_teams(teams) schedule(static, 1))
        CHECK_LOOP(long, distribute parallel for num_teams(teams) schedule(static, 3) dist_schedule(static, 16))
        CHECK_LOOP(int, distribute parallel for num_teams(1) schedule(static, 1) num_threads(teams % 5 + 1))
        CHECK_LOOP(unsigned, distribute parallel for num_teams(2) schedule(static, 7) num_threads(teams % 5 + 1))
        CHECK_LOOP(long, distribute parallel for simd num_teams(1) schedule(simd : static, 8) num_threads(3))
        CHECK_LOOP(int, distribute parallel for num_teams(teams) schedule(dynamic, 2))
        CHECK_LOOP(int, distribute parallel for num_teams(teams) schedule(guided) num_threads(teams < 9 ? 3 : 1))
        CHECK_LOOP(int, distribute parallel for num_teams(teams) if (parallel : teams < 0))
    }
}

static void loopsReachTheEndOfTheirType(void)
{
    long count = 0;
#pragma omp target teams distribute num_teams(3) dist_schedule(static, 1 << 29) reduction(+ : count) map(count)
    for (int i = 0; i < INT_MAX; i++)
        count++;
    CHECK_EQUAL(count, INT_MAX);
}

typedef struct {
    int least, most;
} Bounds;

#pragma omp declare target
static void include(Bounds *bounds, int least, int most)
{
    bounds->least = least < bounds->least ? least : bounds->least;
    bounds->most = most > bounds->most ? most : bounds->most;
}
#pragma omp end declare target

#pragma omp declare reduction(widen:Bounds : include(&omp_out, omp_in.least, omp_in.most)) \
    initializer(omp_priv = {INT_MAX, INT_MIN})

#define CHECK_REDUCTIONS(...)                                                                                       \
    {                                                                                                               \
        int sum = 5, most = -1, bins[4] = {0};                                                                      \
        Bounds bounds = {500, 500};                                                                                 \
        PRAGMA(omp target teams __VA_ARGS__ collapse(2) reduction(+ : sum, bins [0:4]) reduction(max : most)        \
                   reduction(widen : bounds) map(sum, most, bins, bounds))                                          \
        for (int row = 0; row < COUNT; row += 10)                                                                   \
            for (int column = 0; column < 10; column++) {                                                           \
                int i = row + column;                                                                               \
                sum += i;                                                                                           \
                most = i > most ? i : most;                                                                         \
                bins[i % 4]++;                                                                                      \
                include(&bounds, i, i);                                                                             \
            }                                                                                                       \
        CHECK(sum == 5 + COUNT * (COUNT - 1) / 2 && most == COUNT - 1 && bounds.least == 0 && bounds.most == most); \
        checkAll(bins, 4, COUNT / 4);                                                                               \
    }

static void reductionsCountEachTeamOnce(void)
{
    CHECK_REDUCTIONS(distribute)
    CHECK_REDUCTIONS(distribute parallel for)
    FOR_EACH_TEAM_COUNT(teams)
    {
        CHECK_REDUCTIONS(distribute num_teams(teams))
        CHECK_REDUCTIONS(distribute parallel for num_teams(teams))
        CHECK_REDUCTIONS(distribute parallel for num_teams(teams) num_threads(teams < 9 ? teams : 1))
        int total = 0;
#pragma omp target teams distribute num_teams(teams) reduction(+ : total) map(total)
        for (int row = 0; row < 20; row++) {
            int sum = 0;
#pragma omp parallel num_threads(row % 3 + 1)
            for (int round = 0; round < 3; round++) {
#pragma omp for reduction(+ : sum)
                for (int i = 0; i < 10; i++)
                    sum += i;
            }
            total += sum;
        }
        CHECK_EQUAL(total, 20 * 3 * 45);
    }
}

/* Two private copies would not fit a stack of 8 MiB. */
static void largeArraysAreReduced(void)
{
    enum { BINS = 600000 };
    double *bins = calloc(BINS, sizeof *bins);
#pragma omp target teams distribute reduction(+ : bins[0 : BINS])
    for (int i = 0; i < BINS; i++)
        bins[i] += 1;
    for (int teams = 3; teams < 40; teams += 17) {
#pragma omp target teams distribute num_teams(teams) reduction(+ : bins[0 : BINS])
        for (int i = 0; i < 30; i++)
            bins[i % 2] += 1;
    }
    CHECK(bins[0] == 1 + 3 * 15 && bins[1] == bins[0] && bins[2] == 1 && bins[BINS - 1] == 1);
    free(bins);
}

#pragma omp declare target
static int countCall(int *calls)
{
    return __atomic_add_fetch(calls, 1, __ATOMIC_RELAXED);
}
#pragma omp end declare target

/* clang passes a trip count here, as if the teams did nothing but the loop. */
static void teamsWithoutIterationsStillRun(void)
{
    int calls = 0, visits[3] = {0};
#pragma omp target teams num_teams(16) map(calls, visits)
    {
        __attribute__((unused)) int guard = countCall(&calls);
#pragma omp distribute
        for (int i = 0; i < 3; i++)
            visits[i]++;
    }
    CHECK_EQUAL(calls, 16);
    checkAll(visits, 3, 1);
}

static void theFirstFewTeamsAreSpread(void)
{
    pthread_t threads[2];
#pragma omp target teams num_teams(1024) map(from : threads)
    if (omp_get_team_num() < 2)
        threads[omp_get_team_num()] = pthread_self();
    CHECK(omp_get_max_threads() == 1 || threads[0] != threads[1]);
}

/* Each task waits for the other, so they need both threads. */
static void threadsRunTasksBeforeTheyReduce(void)
{
    int sum = 0, started = 0;
#pragma omp target parallel num_threads(2) reduction(+ : sum) map(sum, started)
#pragma omp master
    {
#pragma omp taskloop num_tasks(2)
        for (int i = 0; i < 2; i++) {
            __atomic_fetch_add(&started, 1, __ATOMIC_SEQ_CST);
            while (__atomic_load_n(&started, __ATOMIC_SEQ_CST) < 2)
                sched_yield();
        }
        sum++;
    }
    CHECK(sum == 1 && started == 2);
}

static void teamsLoop(void)
{
#if __clang_major__ >= 17
    int sum = 0;
#pragma omp target teams loop num_teams(8) reduction(+ : sum) map(sum)
    for (int i = 0; i < COUNT; i++)
        sum += i;
    CHECK_EQUAL(sum, COUNT * (COUNT - 1) / 2);
#endif
}

static void tasksAndLocks(void)
{
    int results[8], total = 0, inTheirTeam = 0;
#pragma omp target teams distribute num_teams(8) map(from : results) map(total, inTheirTeam)
    for (int team = 0; team < 8; team++) {
        omp_lock_t lock;
        omp_init_lock(&lock);
        results[team] = fibonacci(10);
#pragma omp parallel num_threads(team % 3 + 1)
#pragma omp single nowait
        for (int i = 0; i < 20; i++) {
#pragma omp task
            {
                omp_set_lock(&lock);
                results[team]++;
                omp_unset_lock(&lock);
#pragma omp critical
                total++;
#pragma omp atomic
                inTheirTeam += omp_get_team_num() == team && omp_get_level() == 1;
            }
        }
        omp_destroy_lock(&lock);
    }
    checkAll(results, 8, 55 + 20);
    CHECK(total == 8 * 20 && inTheirTeam == 8 * 20);
}

static void threadLimitHolds(void)
{
    int threads[4], limits[4];
#pragma omp target teams num_teams(4) thread_limit(3) map(from : threads, limits)
#pragma omp parallel num_threads(5)
#pragma omp master
    {
        threads[omp_get_team_num()] = omp_get_num_threads();
        limits[omp_get_team_num()] = omp_get_thread_limit();
    }
    checkAll(threads, 4, 3);
    checkAll(limits, 4, 3);
}

static void clausesMayAskTheDevice(void)
{
    int teams = 0;
#pragma omp target map(teams)
#pragma omp teams num_teams(omp_get_max_threads() > 0 ? 3 : 1) reduction(+ : teams)
    teams++;
    CHECK_EQUAL(teams, 3);
}

static void blockSizeOfGpuStartsNoCrowd(void)
{
    int most = 0;
#pragma omp target teams distribute parallel for num_threads(1024) reduction(max : most) map(most)
    for (int i = 0; i < COUNT; i++)
        most = omp_get_num_threads();
    CHECK(most >= 1 && most <= omp_get_max_threads());
#pragma omp target teams distribute parallel for num_teams(1 << 16) num_threads(16) reduction(max : most) map(most)
    for (int i = 0; i < COUNT; i++)
        most = omp_get_num_threads();
    CHECK(most <= omp_get_max_threads());
}

static void fromHostParallel(void)
{
#pragma omp parallel num_threads(2)
    {
        eachStartsAsAnInitialThread();
        reductionsCountEachTeamOnce();
        tasksAndLocks();
        threadLimitHolds();
    }
}

static void fromHostTeams(void)
{
#pragma omp teams num_teams(2)
#pragma omp parallel num_threads(1)
    {
        chunksGoRound();
        eachStartsAsAnInitialThread();
    }
}

static void settingsApply(void)
{
    omp_set_num_teams(5);
    omp_set_teams_thread_limit(2);
    int threads[5] = {0};
#pragma omp target teams map(threads)
#pragma omp parallel num_threads(3)
#pragma omp atomic
    threads[omp_get_team_num()] += omp_get_num_teams();
    checkAll(threads, 5, 2 * 5);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(asManyAsAsked);
    RUN(eachStartsAsAnInitialThread);
    RUN(chunksGoRound);
    RUN(eachIterationRunsOnce);
    RUN(loopsReachTheEndOfTheirType);
    RUN(reductionsCountEachTeamOnce);
    RUN(largeArraysAreReduced);
    RUN(teamsWithoutIterationsStillRun);
    RUN(theFirstFewTeamsAreSpread);
    RUN(threadsRunTasksBeforeTheyReduce);
    RUN(teamsLoop);
    RUN(tasksAndLocks);
    RUN(threadLimitHolds);
    RUN(clausesMayAskTheDevice);
    RUN(blockSizeOfGpuStartsNoCrowd);
    RUN(fromHostParallel);
    RUN(fromHostTeams);
    RUN(settingsApply);
    return endChecks();
}
