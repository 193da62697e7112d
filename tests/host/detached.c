/* A nowait reduction does not wait for a detached task, whose event may come only after it. */
#include "check.h"

static void eventFollowsTheReduction(void)
{
    int sum = 0, tasks = 0;
#pragma omp target parallel num_threads(2) map(sum, tasks)
    {
        omp_event_handle_t event = 0;
#pragma omp task detach(event)
#pragma omp atomic
        tasks++;
#pragma omp for reduction(+ : sum) nowait
        for (int i = 0; i < 10; i++)
            sum += i;
        omp_fulfill_event(event);
    }
    CHECK(sum == 45 && tasks == 2);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(eventFollowsTheReduction);
    return endChecks();
}
