/* Constructs over present data that run several times, so that all but the first can take a shortcut. */
#include "check.h"

static void lambdaOverPresentData()
{
    uintptr_t values[2] = {0};
    auto add = [&](int amount) { values[1] += amount; };
#pragma omp target data map(tofrom : values)
    for (int round = 0; round < 3; round++) {
#pragma omp target
        {
            add(2);
            values[0] = (uintptr_t)__builtin_frame_address(0);
        }
#pragma omp target update from(values[0 : 1])
        printf("%#zx\n", values[0]);
    }
    CHECK_EQUAL(values[1], 6);
}

static void threadLimitHoldsEachTime()
{
    int threads = 0;
#pragma omp target data map(alloc : threads)
    for (int round = 0; round < 3; round++) {
#pragma omp target thread_limit(1) map(from : threads)
#pragma omp parallel num_threads(2)
        threads = omp_get_num_threads();
        CHECK_EQUAL(readOnDevice(&threads), 1);
    }
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(lambdaOverPresentData);
    RUN(threadLimitHoldsEachTime);
    return endChecks();
}
