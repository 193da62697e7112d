// expects: every kind of kernel runs each iteration once, keeps to its limits and reduces correctly.
#include "check.h"

static void everyTripCountIsCovered(void)
{
    const int counts[] = {0, 1, 31, 33, 1000, 50001, 1000003};
    for (int round = 0; round < LENGTH(counts); round++) {
        int count = counts[round], *values = newRising(count + 1, 0);
#pragma omp target teams distribute parallel for map(tofrom : values[0 : count + 1])
        for (int i = 0; i < count; i++)
            values[i] += 2;
        CHECK(isRising(values, count, 2) && values[count] == count);
        free(values);
    }
}

static void teamsWithSerialPartsCoverTheirRows(void)
{
    enum { ROWS = 37, COLUMNS = 200 };
    int *cells = calloc(ROWS * COLUMNS, sizeof(int));
#pragma omp target teams distribute map(tofrom : cells[0 : ROWS * COLUMNS])
    for (int row = 0; row < ROWS; row++) {
        int first = row * COLUMNS;
#pragma omp parallel for
        for (int column = 0; column < COLUMNS; column++)
            cells[first + column] += first + column;
    }
    CHECK(isRising(cells, ROWS * COLUMNS, 0));
    free(cells);
}

static void teamReductionsStartCleanEachTime(void)
{
    for (long count = 1; count < 2000000; count *= 37) {
        long sum = 10;
        double largest = -1;
#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(max : largest)
        for (long i = 0; i < count; i++) {
            sum += i;
            largest = i > largest ? i : largest;
        }
        CHECK(sum == 10 + count * (count - 1) / 2 && largest == count - 1);
    }
}

static void clausesLimitTeamsAndThreads(void)
{
    int teams = 0, threads = 0;
#pragma omp target teams num_teams(2) thread_limit(32) map(tofrom : teams, threads)
#pragma omp parallel
    if (omp_get_team_num() == 0 && omp_get_thread_num() == 0) {
        teams = omp_get_num_teams();
        threads = omp_get_num_threads();
    }
    CHECK(teams >= 1 && teams <= 2 && threads >= 1 && threads <= 32);
}

static void regionWithoutTeamsRunsOnce(void)
{
    int runs = 0, arrivals = 0, threads = 0;
#pragma omp target map(tofrom : runs)
#pragma omp atomic
    runs++;
#pragma omp target parallel num_threads(2) map(tofrom : arrivals, threads)
    {
#pragma omp atomic
        arrivals++;
#pragma omp master
        threads = omp_get_num_threads();
    }
    CHECK(runs == 1 && arrivals == threads && threads >= 1 && threads <= 2);
}

static void dependOrdersEveryKindOfConstruct(void)
{
    enum { COUNT = 5000 };
    int *values = newRising(COUNT, 0);
#pragma omp target enter data map(alloc : values[0 : COUNT]) nowait depend(out : values[0])
#pragma omp target update to(values[0 : COUNT]) nowait depend(inout : values[0])
    for (int step = 0; step < 10; step++) {
#pragma omp target teams distribute parallel for nowait depend(inout : values[0])
        for (int i = 0; i < COUNT; i++)
            values[i] += step;
    }
#pragma omp target exit data map(from : values[0 : COUNT]) nowait depend(inout : values[0])
#pragma omp taskwait
    CHECK(isRising(values, COUNT, 45) && !isPresent(values));
    free(values);
}

static void hostTaskSeesTheResultItDependsOn(void)
{
    int value = 1, seen = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp target map(tofrom : value) nowait depend(out : value)
        value += 10;
#pragma omp task depend(inout : value) shared(value, seen)
        seen = value++;
#pragma omp target map(tofrom : value) depend(inout : value)
        value *= 2;
    }
    CHECK(seen == 11 && value == 24);
}

static void independentRegionsShareTheirInput(void)
{
    enum { REGIONS = 24, COUNT = 2000 };
    int *input = newRising(COUNT, 0), sums[REGIONS] = {0}, weights[2] = {0, 1};
    for (int region = 0; region < REGIONS; region++) {
#pragma omp target map(to : input[0 : COUNT]) map(tofrom : sums[region : 1]) firstprivate(weights) nowait
        sums[region] = input[COUNT - 1] * weights[1]++ + region;
    }
#pragma omp taskwait
    CHECK(isRising(sums, REGIONS, COUNT - 1) && !isPresent(input));
    free(input);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(everyTripCountIsCovered);
    RUN(teamsWithSerialPartsCoverTheirRows);
    RUN(teamReductionsStartCleanEachTime);
    RUN(clausesLimitTeamsAndThreads);
    RUN(regionWithoutTeamsRunsOnce);
    RUN(dependOrdersEveryKindOfConstruct);
    RUN(hostTaskSeesTheResultItDependsOn);
    RUN(independentRegionsShareTheirInput);
    return endChecks();
}
