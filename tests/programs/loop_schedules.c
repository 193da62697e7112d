// expects: every loop schedule runs each iteration once, on the thread and team that OpenMP prescribes
// compilers: 22 23
// plugins: host gpu
#include "check.h"

#include <limits.h>

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
enum { MOST = 3001 };
static const int sizes[] = {0, 1, 2, 31, 97, MOST};
static int visits[MOST], owner[MOST];

static void checkVisitedOnce(int count)
{
    for (int i = 0; i < MOST; i++)
        CHECK_EQUAL(visits[i], i < count);
    memset(visits, 0, sizeof visits);
}

#define VISIT(i)           \
    do {                   \
        PRAGMA(omp atomic) \
        visits[i]++;       \
    } while (0)

/* Once as an SPMD kernel, and once as a generic one with a team that ends inside a warp. */
#define CHECK_SCHEDULE(Type, ...)                                                                \
    for (int at = 0; at < LENGTH(sizes); at++) {                                                 \
        Type count = sizes[at];                                                                  \
        long last = -1;                                                                          \
        PRAGMA(omp target parallel for __VA_ARGS__ lastprivate(last) map(tofrom : last, visits)) \
        for (Type i = 0; i < count; i++) {                                                       \
            VISIT(i);                                                                            \
            last = (long)i;                                                                      \
        }                                                                                        \
        CHECK(count == 0 || last == (long)count - 1);                                            \
        checkVisitedOnce((int)count);                                                            \
        PRAGMA(omp target map(tofrom : visits))                                                  \
        {                                                                                        \
            omp_set_num_threads(37);                                                             \
            PRAGMA(omp parallel for __VA_ARGS__)                                                 \
            for (Type i = count; i > 0; i--)                                                     \
                VISIT(i - 1);                                                                    \
        }                                                                                        \
        checkVisitedOnce((int)count);                                                            \
    }

static void staticSchedules(void)
{
    CHECK_SCHEDULE(int, schedule(static))
    CHECK_SCHEDULE(unsigned, schedule(static, 1))
    CHECK_SCHEDULE(long, schedule(static, 7))
}

/* libomp gets lastprivate wrong when a thread steals an earlier chunk after the last one. */
static void dynamicSchedules(void)
{
    CHECK_SCHEDULE(int, schedule(monotonic : dynamic, 3))
    CHECK_SCHEDULE(unsigned long, schedule(monotonic : guided))
    CHECK_SCHEDULE(unsigned, schedule(monotonic : runtime))
}

#define CHECK_DISTRIBUTION(Type, ...)                                        \
    for (int at = 0; at < LENGTH(sizes); at++) {                             \
        Type count = sizes[at];                                              \
        PRAGMA(omp target teams distribute __VA_ARGS__ map(tofrom : visits)) \
        for (Type i = 0; i < count; i++)                                     \
            VISIT(i);                                                        \
        checkVisitedOnce((int)count);                                        \
    }

static void distributions(void)
{
    CHECK_DISTRIBUTION(int, num_teams(3))
    CHECK_DISTRIBUTION(int, simd)
    CHECK_DISTRIBUTION(int, parallel for)
    CHECK_DISTRIBUTION(unsigned long, parallel for num_teams(3) thread_limit(40))
    CHECK_DISTRIBUTION(long, parallel for num_teams(2) dist_schedule(static, 50) schedule(dynamic, 2))
    CHECK_DISTRIBUTION(unsigned, parallel for num_teams(2) dist_schedule(static) schedule(static) num_threads(5))
}

static void chunksGoRoundTheTeams(void)
{
    int teams = 0;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(64) dist_schedule(static, 64) \
    map(tofrom : owner, teams)
    for (int i = 0; i < MOST; i++) {
        owner[i] = omp_get_team_num();
        if (i == 0)
            teams = omp_get_num_teams();
    }
    for (int i = 0; i < MOST; i++)
        CHECK_EQUAL(owner[i], i / 64 % teams);
}

static void runtimeScheduleIsTheOneSet(void)
{
    int threads = 0;
#pragma omp target map(tofrom : owner, threads)
    {
        omp_set_schedule(omp_sched_static, 5);
#pragma omp parallel for num_threads(3) schedule(runtime)
        for (int i = 0; i < MOST; i++) {
            owner[i] = omp_get_thread_num();
            if (i == 0)
                threads = omp_get_num_threads();
        }
    }
    CHECK_EQUAL(threads, 3);
    for (int i = 0; i < MOST; i++)
        CHECK_EQUAL(owner[i], i / 5 % 3);
}

static void orderedRegionsRunInOrder(void)
{
    int next = 0, last = -1;
#pragma omp target parallel num_threads(40) map(tofrom : owner, next, last)
    {
#pragma omp for ordered schedule(static, 2)
        for (int i = 0; i < 200; i++) {
#pragma omp ordered
            owner[next++] = i;
        }
#pragma omp for ordered schedule(dynamic) lastprivate(last)
        for (int i = 200; i < 300; i++) {
            last = i;
#pragma omp ordered
            owner[next++] = i;
        }
    }
    CHECK(isRising(owner, 300, 0));
    CHECK_EQUAL(last, 299);
}

static void lastprivateOfACombinedLoop(void)
{
    for (int at = 1; at < LENGTH(sizes); at++) {
        int count = sizes[at], last = -1;
#pragma omp target teams distribute parallel for num_teams(3) lastprivate(last) map(tofrom : last)
        for (int i = 0; i < count; i++)
            last = 3 * i;
        CHECK_EQUAL(last, 3 * (count - 1));
    }
}

static void loopsAtTheLimitsOfTheirType(void)
{
    int low = INT_MIN, high = INT_MAX, count = 0;
#pragma omp target teams distribute parallel for reduction(+ : count)
    for (int i = high; i > high - 1000; i -= 3)
        count++;
#pragma omp target parallel for reduction(+ : count) schedule(static, INT_MAX / 4) num_threads(2) map(count)
    for (int i = low; i < low + 1000; i++)
        count++;
    CHECK_EQUAL(count, 334 + 1000);
}

static void dynamicLoopsNest(void)
{
#pragma omp target parallel for schedule(dynamic) num_threads(8) map(tofrom : visits)
    for (int row = 0; row < 30; row++) {
#pragma omp parallel for schedule(dynamic, 7)
        for (int column = 0; column < 100; column++)
            VISIT(100 * row + column);
    }
    checkVisitedOnce(3000);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(staticSchedules);
    RUN(dynamicSchedules);
    RUN(distributions);
    RUN(chunksGoRoundTheTeams);
    RUN(runtimeScheduleIsTheOneSet);
    RUN(orderedRegionsRunInOrder);
    RUN(lastprivateOfACombinedLoop);
    RUN(loopsAtTheLimitsOfTheirType);
    RUN(dynamicLoopsNest);
    return endChecks();
}
