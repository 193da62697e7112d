// expects: parallel regions, barriers, locks, tasks and the device's heap work inside a kernel
// compilers: 22 23
// plugins: host gpu
#include "check.h"

#pragma omp begin declare target
/* Called through a pointer, so that the optimiser can neither see what it does nor make its kernel SPMD. */
static void increment(int *value)
{
    ++*value;
}

static void incrementOpaquely(int *value)
{
    void (*volatile function)(int *) = increment;
    function(value);
}

/* Passes a value round the team, which goes wrong unless each barrier holds. */
__attribute__((noinline)) static void passRound(int *ring)
{
    int self = omp_get_thread_num(), size = omp_get_num_threads();
    ring[self] = self;
    for (int round = 0; round < 5; round++) {
#pragma omp barrier
        int neighbour = ring[(self + 1) % size];
#pragma omp barrier
        ring[self] = neighbour;
    }
}

static int fibonacci(int n)
{
    int a = 0, b = 0;
    if (n < 2)
        return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b) untied
    {
#pragma omp taskyield
        b = fibonacci(n - 2);
    }
#pragma omp taskwait
    return a + b;
}
#pragma omp end declare target

static const int teamSizes[] = {1, 3, 32, 37, 64};

static void checkRing(const int *ring, int size)
{
    for (int i = 0; i < size; i++)
        CHECK_EQUAL(ring[i], (i + 5) % size);
}

static void barriersInSpmdKernels(void)
{
    for (int at = 0; at < LENGTH(teamSizes); at++) {
        int size = teamSizes[at], whole[64], part[64];
#pragma omp target parallel num_threads(size) map(from : whole)
        passRound(whole);
        checkRing(whole, size);
#pragma omp target map(from : part)
        {
#pragma omp parallel num_threads(size)
            passRound(part);
#pragma omp parallel if (size < 0)
            part[0] += omp_get_num_threads() - 1;
        }
        checkRing(part, size);
    }
}

static void barriersInGenericKernels(void)
{
    for (int at = 0; at < LENGTH(teamSizes); at++) {
        int size = teamSizes[at], ring[64], steps = 0;
#pragma omp target map(from : ring) map(tofrom : steps)
        for (int round = 0; round < 2; round++) {
            incrementOpaquely(&steps);
#pragma omp parallel num_threads(size)
            passRound(ring);
        }
        CHECK_EQUAL(steps, 2);
        checkRing(ring, size);
    }
}

static void localsAreSharedWithTheRegion(void)
{
    int totals[3] = {0};
#pragma omp target teams distribute num_teams(3) map(from : totals)
    for (int team = 0; team < 3; team++) {
        int small = team, large[3000];
        incrementOpaquely(&small);
#pragma omp parallel for
        for (int i = 0; i < 3000; i++) {
            int own = small;
            incrementOpaquely(&own);
            large[i] = own;
        }
        totals[team] = 0;
        for (int i = 0; i < 3000; i++)
            totals[team] += large[i];
    }
    for (int team = 0; team < 3; team++)
        CHECK_EQUAL(totals[team], 3000 * (team + 2));
}

static void nestedRegionsKnowTheirAncestors(void)
{
    int right = 0;
#pragma omp target parallel num_threads(5) map(tofrom : right)
    {
        int outer = omp_get_thread_num();
        bool isRight = omp_get_level() == 1 && omp_in_parallel();
#pragma omp parallel
        {
#pragma omp barrier
            isRight &= omp_get_level() == 2 && omp_get_active_level() == 1 && omp_get_num_threads() == 1;
            isRight &= omp_get_thread_num() == 0 && omp_get_ancestor_thread_num(1) == outer;
            isRight &= omp_get_team_size(1) == 5 && omp_get_team_size(3) == -1;
        }
#pragma omp atomic
        right += isRight && omp_get_thread_num() == outer;
    }
    CHECK_EQUAL(right, 5);
}

static void oneThreadIsPicked(void)
{
    int singles = 0, maskedBy = -1, sections[3] = {0};
#pragma omp target parallel num_threads(6) map(tofrom : singles, maskedBy, sections)
    {
#pragma omp single
        singles++;
#pragma omp masked filter(4)
        maskedBy = omp_get_thread_num();
#pragma omp sections
        {
            sections[0]++;
#pragma omp section
            sections[1] += 2;
#pragma omp section
            sections[2] += 3;
        }
    }
    CHECK_EQUAL(singles, 1);
    CHECK_EQUAL(maskedBy, 4);
    CHECK(isRising(sections, 3, 1));
}

static void criticalSectionsExclude(void)
{
    int count = 0;
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(70) map(tofrom : count)
    for (int i = 0; i < 500; i++) {
#pragma omp critical
        count++;
    }
    CHECK_EQUAL(count, 500);
}

static void locksExclude(void)
{
    int plain = 0, nested = 0;
#pragma omp target map(tofrom : plain, nested)
    {
        omp_lock_t lock;
        omp_nest_lock_t nestLock;
        omp_init_lock(&lock);
        omp_init_nest_lock(&nestLock);
#pragma omp parallel num_threads(40)
        {
            omp_set_lock(&lock);
            plain++;
            omp_unset_lock(&lock);
            omp_set_nest_lock(&nestLock);
            nested += omp_test_nest_lock(&nestLock);
            omp_unset_nest_lock(&nestLock);
            omp_unset_nest_lock(&nestLock);
        }
        omp_destroy_lock(&lock);
        omp_destroy_nest_lock(&nestLock);
    }
    CHECK_EQUAL(plain, 40);
    CHECK_EQUAL(nested, 80);
}

static void tasksRun(void)
{
    int result = 0, sum = 0, last = 0, chain = 1;
#pragma omp target parallel num_threads(4) map(tofrom : result, sum, last, chain)
#pragma omp single
    {
        result = fibonacci(3);
#pragma omp task depend(out : chain) shared(chain)
        chain *= 5;
#pragma omp task depend(inout : chain) shared(chain) if (result < 0)
        chain += 2;
#pragma omp taskloop grainsize(7) reduction(+ : sum) lastprivate(last)
        for (int i = 1; i <= 100; i++) {
            sum += i;
            last = i;
        }
    }
    CHECK_EQUAL(result, 2);
    CHECK_EQUAL(chain, 7);
    CHECK_EQUAL(sum, 5050);
    CHECK_EQUAL(last, 100);
}

static void theHeapServesEveryThread(void)
{
    int right = 0;
#pragma omp target teams distribute parallel for reduction(+ : right)
    for (int i = 0; i < 1000; i++) {
        int *volatile plain = malloc((1 + i % 9) * sizeof(int));
        int *aligned = omp_aligned_calloc(64, 3, sizeof(int), omp_default_mem_alloc);
        plain[i % 9] = i;
        right += (uintptr_t)aligned % 64 == 0 && aligned[2] == 0 && plain[i % 9] == i;
        omp_free(aligned, omp_default_mem_alloc);
        free(plain);
    }
    CHECK_EQUAL(right, 1000);
}

static void theClockAdvances(void)
{
    double waited = 0;
#pragma omp target map(from : waited)
    for (double start = omp_get_wtime(); (waited = omp_get_wtime() - start) < 0.002;)
        ;
    CHECK(waited >= 0.002 && waited < 5);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(barriersInSpmdKernels);
    RUN(barriersInGenericKernels);
    RUN(localsAreSharedWithTheRegion);
    RUN(nestedRegionsKnowTheirAncestors);
    RUN(oneThreadIsPicked);
    RUN(criticalSectionsExclude);
    RUN(locksExclude);
    RUN(tasksRun);
    RUN(theHeapServesEveryThread);
    RUN(theClockAdvances);
    return endChecks();
}
