// expects: reductions over threads and teams give the exact result, whatever the shape of the launch
// compilers: 22 23
// plugins: host gpu
#include "check.h"

static const int sizes[] = {0, 1, 33, 1000, 70001, 3000000};

static long sumBelow(long count)
{
    return count * (count - 1) / 2;
}

static void sumsOfEverySize(void)
{
    for (int at = 0; at < LENGTH(sizes); at++) {
        int count = sizes[at];
        long sum = 5;
#pragma omp target teams distribute parallel for reduction(+ : sum)
        for (int i = 0; i < count; i++)
            sum += i;
        CHECK_EQUAL(sum, 5 + sumBelow(count));
    }
}

static void severalVariablesAtOnce(void)
{
    char any = 0;
    short least = 30000;
    double total = 0;
    int histogram[5] = {0};
#pragma omp target teams distribute parallel for reduction(| : any) reduction(min : least) \
    reduction(+ : total, histogram)
    for (int i = 0; i < 20000; i++) {
        any |= i == 12345 ? 4 : 0;
        least = (short)(i + 7 < least ? i + 7 : least);
        total += 0.5;
        histogram[i % 5]++;
    }
    CHECK(any == 4 && least == 7 && total == 10000);
    for (int i = 0; i < 5; i++)
        CHECK_EQUAL(histogram[i], 4000);
}

/* On the CPU device a team is a thread of the host, so only a GPU gets more teams than reduction slots. */
static void oddShapes(void)
{
    const int shapes[][2] = {{1, 1}, {2, 5}, {3, 33}, {2, 100}, {isOnGpu() ? 9001 : 2, 7}, {2, 1000}};
    for (int at = 0; at < LENGTH(shapes); at++) {
        int teams = shapes[at][0], threads = shapes[at][1];
        long sum = 0;
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads) reduction(+ : sum)
        for (int i = 0; i < 100000; i++)
            sum += i;
        CHECK_EQUAL(sum, sumBelow(100000));
    }
}

static void teamsWithoutThreads(void)
{
    long plain = 0, simd = 0;
#pragma omp target teams distribute reduction(+ : plain)
    for (int i = 0; i < 50000; i++)
        plain += i;
#pragma omp target teams distribute simd reduction(+ : simd)
    for (int i = 0; i < 50000; i++)
        simd += i;
    CHECK_EQUAL(plain, sumBelow(50000));
    CHECK_EQUAL(simd, sumBelow(50000));
}

static void rowsWithinTeams(void)
{
    for (int threads = 1; threads < 100; threads += 31) {
        long sum = 0;
#pragma omp target teams distribute reduction(+ : sum)
        for (int row = 0; row < 300; row++) {
            long rowSum = 0;
#pragma omp parallel for reduction(+ : rowSum) num_threads(threads)
            for (int column = 0; column < 200; column++)
                rowSum += 200 * row + column;
            sum += rowSum;
        }
        CHECK_EQUAL(sum, sumBelow(60000));
    }
}

static void threadsUpdateTheirTeamsCopy(void)
{
    int reduced = 0, counted = 0;
#pragma omp target teams num_teams(2) reduction(+ : reduced) map(tofrom : counted)
#pragma omp parallel
    {
#pragma omp critical
        reduced++;
#pragma omp atomic
        counted++;
    }
    CHECK_EQUAL(reduced, counted);
}

typedef struct {
    double value;
    int index;
} Peak;
#pragma omp declare reduction(highest:Peak : omp_out = omp_in.value > omp_out.value ? omp_in : omp_out) \
    initializer(omp_priv = {-1, -1})

static void aDeclaredReduction(void)
{
    Peak peak = {-1, -1};
#pragma omp target teams distribute parallel for reduction(highest : peak)
    for (int i = 0; i < 100000; i++) {
        double value = i == 54321 ? 2000 : i % 1000;
        if (value > peak.value)
            peak = (Peak){value, i};
    }
    CHECK_EQUAL(peak.index, 54321);
}

#define CHECK_SUM_WITH(clauses)                                     \
    do {                                                            \
        long sum = 0;                                               \
        _Pragma(#clauses) for (int i = 0; i < count; i++) sum += i; \
        CHECK_EQUAL(sum, sumBelow(count));                          \
    } while (0)

/* On a GPU the teams of a long reduction take turns, unless a clause stands in the way. */
static void everyIterationCountsOnce(void)
{
    for (int count = 1000; count < 2000000; count = count * 37 + 1) {
        CHECK_SUM_WITH(omp target teams distribute parallel for reduction(+ : sum) schedule(static));
        CHECK_SUM_WITH(omp target teams distribute parallel for reduction(+ : sum) schedule(static, 5) num_teams(3));
        CHECK_SUM_WITH(omp target teams distribute parallel for reduction(+ : sum) schedule(guided) num_teams(3));
        CHECK_SUM_WITH(omp target teams distribute parallel for reduction(+ : sum) num_threads(7));
        CHECK_SUM_WITH(omp target teams distribute simd reduction(+ : sum));
        long sum = 0, last = -1;
#pragma omp target teams distribute parallel for reduction(+ : sum) lastprivate(last) map(tofrom : last)
        for (long i = 0; i < count; i++)
            sum += last = i;
        CHECK_EQUAL(sum, sumBelow(count));
#if __clang_major__ < 23 /* 23 tests a flag that it never lets the runtime set; see docs/device-runtime.md */
        CHECK_EQUAL(last, count - 1);
#endif
    }
}

static void concurrentKernelsKeepApart(void)
{
    long sums[4] = {0};
#pragma omp parallel for num_threads(4)
    for (int at = 0; at < 4; at++) {
        for (int round = 0; round < 20; round++) {
            long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
            for (int i = 0; i < 100000; i++)
                sum += i + at;
            sums[at] += sum;
        }
    }
    for (int at = 0; at < 4; at++)
        CHECK_EQUAL(sums[at], 20 * (sumBelow(100000) + 100000 * at));
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(sumsOfEverySize);
    RUN(severalVariablesAtOnce);
    RUN(oddShapes);
    RUN(teamsWithoutThreads);
    RUN(rowsWithinTeams);
    RUN(threadsUpdateTheirTeamsCopy);
    RUN(aDeclaredReduction);
    RUN(everyIterationCountsOnce);
    RUN(concurrentKernelsKeepApart);
    return endChecks();
}
