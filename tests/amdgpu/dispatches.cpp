/* One launch of each kind that changes a dispatch packet or its arguments. */
#include "../gpu/support.h"

#pragma omp declare target
static volatile int instances;

struct Counted {
    Counted()
    {
        instances = instances + 1;
    }
    ~Counted()
    {
        instances = instances - 1;
    }
};
Counted counted;

static int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
#pragma omp end declare target

static void passesValues()
{
    char letter = 'x';
    float half = 0.5F;
    double large = 1e300;
    int words[3] = {1, 2, 3}, matches = 0;
#pragma omp target firstprivate(words) map(from : matches)
    matches = letter == 'x' && half == 0.5F && large == 1e300 && words[2] == 3 && instances == 1;
    CHECK(matches);
}

static void recurses()
{
    int value = 10;
#pragma omp target map(tofrom : value)
    value = fibonacci(value);
    CHECK_EQUAL(value, 55);
}

static void reducesWithSharedMemory()
{
    long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) ompx_dyn_cgroup_mem(512)
    for (int i = 0; i < 5000; i++)
        sum += i;
    CHECK_EQUAL(sum, 5000L * 4999 / 2);
}

static void limitsAGenericTeam()
{
    int before = 0;
#pragma omp target teams num_teams(1) thread_limit(64) map(from : before)
    before = fibonacci(instances + 5);
    CHECK_EQUAL(before, 8);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(passesValues);
    RUN(recurses);
    RUN(reducesWithSharedMemory);
    RUN(limitsAGenericTeam);
    return endChecks();
}
