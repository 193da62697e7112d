/* Runs the construct that its argument names three times, for a look at the driver's log. */
#include "check.h"

enum { COUNT = 4000000, RUNS = 3 };

static void longLoop(void)
{
    for (int run = 0; run < RUNS; run++) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < COUNT; i++)
            ;
    }
}

static void smallResults(void)
{
    long sum = 1;
    int highest = 0;
    for (int run = 1; run <= RUNS; run++) {
#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(max : highest)
        for (int i = 0; i < COUNT; i++) {
            sum++;
            highest = i + run > highest ? i + run : highest;
        }
        CHECK_EQUAL(sum, 1 + run * COUNT);
        CHECK_EQUAL(highest, COUNT - 1 + run);
    }
}

static void presentResult(void)
{
    long sum = 0;
#pragma omp target data map(sum)
    for (int run = 0; run < RUNS; run++) {
#pragma omp target teams distribute parallel for reduction(+ : sum)
        for (int i = 0; i < 1000; i++)
            sum++;
        CHECK_EQUAL(sum, 0);
    }
    CHECK_EQUAL(sum, RUNS * 1000);
}

static void resultBesideACounter(void)
{
    long sum = 0, counter = 0;
    for (int run = 0; run < RUNS; run++) {
#pragma omp target teams distribute parallel for reduction(+ : sum) map(counter)
        for (int i = 0; i < 1000; i++) {
            sum++;
#pragma omp atomic
            counter++;
        }
    }
    CHECK(sum == RUNS * 1000 && counter == sum);
}

static void resultWithAPointerToIt(void)
{
    long sum = 0, *pointer = &sum;
    for (int run = 0; run < RUNS; run++) {
        uintptr_t host = (uintptr_t)pointer;
#pragma omp target teams distribute parallel for reduction(+ : sum)
        for (int i = 0; i < 1000; i++)
            sum += (uintptr_t)pointer != host;
    }
    CHECK_EQUAL(sum, RUNS * 1000);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(longLoop);
    RUN(smallResults);
    RUN(presentResult);
    RUN(resultBesideACounter);
    RUN(resultWithAPointerToIt);
    return endChecks();
}
