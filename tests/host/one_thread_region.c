/* A program of its own, since afterwards libomp 14 to 16 fail at any region of one thread. */
#include "check.h"

static void taskAfterNowaitInRegionOfOneThread(void)
{
    int first = 0, second = 0;
#pragma omp parallel num_threads(1)
    {
#pragma omp target nowait map(first)
        first++;
#pragma omp target map(second)
#pragma omp task shared(second)
        second++;
#pragma omp taskwait
    }
    CHECK(first == 1 && second == 1);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(taskAfterNowaitInRegionOfOneThread);
    return endChecks();
}
