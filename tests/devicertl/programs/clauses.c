/* copyprivate, doacross loops, final tasks and a complex `atomic`, as clang compiles them. */
#include "check.h"

enum { THREADS = 96, SIDE = 20 };

static void copyprivateReachesEveryThread(void)
{
    int wrong = 0;
#pragma omp target parallel num_threads(THREADS) reduction(+ : wrong)
    {
        int number = -1;
        double values[40] = {0};
#pragma omp single copyprivate(number, values)
        for (number = 0; number < 40; number++)
            values[number] = number;
        wrong += number != 40 || values[1] != 1 || values[39] != 39;
    }
    CHECK_EQUAL(wrong, 0);
}

/* Counts the paths through a grid. */
static void doacrossKeepsDependences(void)
{
    long paths[SIDE][SIDE];
    for (int at = 0; at < SIDE; at++)
        paths[at][0] = paths[0][at] = 1;
#pragma omp target parallel for ordered(2) num_threads(THREADS) map(paths)
    for (int row = 1; row < SIDE; row++) {
        for (int column = 1; column < SIDE; column++) {
#pragma omp ordered depend(sink : row - 1, column) depend(sink : row, column - 1)
            paths[row][column] = paths[row - 1][column] + paths[row][column - 1];
#pragma omp ordered depend(source)
        }
    }
    CHECK_EQUAL(paths[SIDE - 1][SIDE - 1], 35345263800);
}

static void descendantsOfAFinalTaskAreFinal(void)
{
    int outside = -1, inside = -1;
#pragma omp target map(outside, inside)
    {
#pragma omp task final(1) shared(inside)
#pragma omp task shared(inside)
        inside = omp_in_final();
#pragma omp taskwait
        outside = omp_in_final();
    }
    CHECK(inside && !outside);
}

static void complexUpdatesAreNotLost(void)
{
    _Complex double total = 0, step = {1, 2};
#pragma omp target teams distribute parallel for map(total)
    for (int at = 0; at < 500; at++) {
#pragma omp atomic
        total += step;
    }
    CHECK(total == 500 * step);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(copyprivateReachesEveryThread);
    RUN(doacrossKeepsDependences);
    RUN(descendantsOfAFinalTaskAreFinal);
    RUN(complexUpdatesAreNotLost);
    return endChecks();
}
