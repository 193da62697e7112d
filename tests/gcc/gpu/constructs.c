/* The same constructs in OpenMP or OpenACC, for the log of the CUDA double. It runs on libgomp too. */
#include "../../gpu/support.h"

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef _OPENACC
#define LOOP(...) PRAGMA(acc parallel loop __VA_ARGS__)
#define ONCE(...) PRAGMA(acc serial __VA_ARGS__)
#define DATA(...) PRAGMA(acc data copy(__VA_ARGS__))
#define IN(...) copyin(__VA_ARGS__)
#define BOTH(...) copy(__VA_ARGS__)
#define SHAPE(teams, threads) num_gangs(teams) num_workers(threads) gang worker
#else
#define LOOP(...) PRAGMA(omp target teams distribute parallel for __VA_ARGS__)
#define ONCE(...) PRAGMA(omp target __VA_ARGS__)
#define DATA(...) PRAGMA(omp target data map(__VA_ARGS__))
#define IN(...) map(to : __VA_ARGS__)
#define BOTH(...) map(__VA_ARGS__)
#define SHAPE(teams, threads) num_teams(teams) thread_limit(threads)
#endif

enum { COUNT = 256 };

static int a[COUNT], b[COUNT], c[COUNT], d[COUNT], e[COUNT], f[COUNT], g[COUNT];

int declared[1] = {41};
#pragma omp declare target(declared)
#pragma acc declare copyin(declared)

static void sumArrays(__attribute__((unused)) int round)
{
    LOOP(BOTH(a, b, c, d, e, f, g))
    for (int i = 0; i < COUNT; i++)
        a[i] = b[i] + c[i] + d[i] + e[i] + f[i] + g[i];
}

static void addRound(int round)
{
    LOOP(IN(b, c, d, e, f, g) BOTH(a) firstprivate(round))
    for (int i = 0; i < COUNT; i++)
        a[i] += b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + round;
}

static void reduce(int round)
{
    int sum = round;
    LOOP(IN(b) reduction(+ : sum))
    for (int i = 0; i < COUNT; i++)
        sum += b[i];
    CHECK_EQUAL(sum, round + COUNT * (COUNT + 3) / 2);
}

/* The named part of the log has the third round, and the first words of its block. */
static void measure(const char *name, const char *wordCount, void (*construct)(int round))
{
    setenv("TEST_DRIVER_BLOCK_WORDS", wordCount, 1);
    for (int round = 0; round < 3; round++) {
        mark(round == 2 ? name : "other");
        construct(round);
    }
    mark("other");
    unsetenv("TEST_DRIVER_BLOCK_WORDS");
}

static void tryGrids(int count)
{
    for (int teams = 1; teams < 1000000; teams *= count) {
        LOOP(SHAPE(teams, 3) BOTH(a))
        for (int i = 0; i < COUNT; i++)
            a[i] = teams;
    }
    for (int threads = 1; threads <= 32; threads *= 2) {
        LOOP(SHAPE(5, threads) BOTH(a))
        for (int i = 0; i < COUNT; i++)
            a[i] += threads;
    }
    ONCE()
    declared[0]++;
#ifdef _OPENACC
#pragma acc parallel loop gang worker vector copy(a)
    for (int i = 0; i < COUNT; i++)
        a[i]++;
#pragma acc parallel loop gang worker vector vector_length(128) copy(a)
    for (int i = 0; i < COUNT; i++)
        a[i]--;
#else
    int number = -1;
    double tick = 0;
#pragma omp target device(omp_get_num_devices() - 1) map(number, tick)
    {
        number = omp_get_device_num();
        tick = omp_get_wtick();
    }
    CHECK(number == omp_get_num_devices() - 1 && tick > 0);
#endif
}

int main(void)
{
    int *arrays[] = {a, b, c, d, e, f, g}, value = 0;
    for (int at = 0; at < LENGTH(arrays); at++)
        fillRising(arrays[at], COUNT, at + 1);
    measure("fresh", "7", sumArrays);
    CHECK_EQUAL(a[1], 33);
    DATA(a, b, c, d, e, f, g)
    {
        measure("present", "7", sumArrays);
        measure("changing", "8", addRound);
        measure("reduction", "2", reduce);
    }
    CHECK_EQUAL(a[1], 4 * 33 + 3);
    tryGrids(99);
    ONCE(BOTH(value))
    value = declared[0];
    CHECK(value == 42 && a[1] == 99 * 99 * 99 + 63);
    return 0;
}
