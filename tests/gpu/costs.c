/* Workloads whose driver calls are counted. Each is warmed up, then repeated in a part of the log of its own.
 * The first argument, if there is one, lists the workloads to run. */
#include "support.h"

#define MEASURE(workload) measure(workload, #workload)

enum { REPEATS = 10, SMALL = 32, STRUCTS = 10000, ROWS = 1000, LARGE = 3 << 20 };

typedef struct {
    int length, *values;
} Vector;
#pragma omp declare mapper(Vector vector) map(vector, vector.values[0 : vector.length])

static int a[SMALL], b[SMALL], c[SMALL], d[SMALL], e[SMALL], f[SMALL], g[SMALL];
static double grid[ROWS][100];
static Vector vectors[STRUCTS];
static int *pinned, *pageable;

void *llvm_omp_target_alloc_host(size_t size, int device);

static void measure(void (*workload)(void), const char *name)
{
    if (chosenCase && !strstr(chosenCase, name))
        return;
    mark("warm-up");
    workload();
    mark(name);
    for (int i = 0; i < REPEATS; i++)
        workload();
    mark("set-up");
}

static void emptyRegion(void)
{
#pragma omp target
    {
    }
}

static void addArrays(void)
{
#pragma omp target teams distribute parallel for map(tofrom : a, b, c, d, e, f, g)
    for (int i = 0; i < SMALL; i++)
        g[i] += a[i] + b[i] + c[i] + d[i] + e[i] + ++f[i];
}

static void sevenSmallArrays(void)
{
    int before = g[SMALL - 1];
    addArrays();
    CHECK_EQUAL(g[SMALL - 1], before + SMALL - 1 + f[SMALL - 1]);
}

static void sevenPresentArrays(void)
{
    addArrays();
}

static void reduction(void)
{
    long sum = 1;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < SMALL; i++)
        sum += a[i];
    CHECK_EQUAL(sum, 1 + SMALL * (SMALL - 1) / 2);
}

static void mapper(void)
{
    int before = vectors[STRUCTS - 1].values[1];
#pragma omp target teams distribute parallel for map(tofrom : vectors)
    for (int i = 0; i < STRUCTS; i++)
        vectors[i].values[1]++;
    CHECK_EQUAL(vectors[STRUCTS - 1].values[1], before + 1);
}

static void stridedHalo(void)
{
    double sent = ++grid[ROWS - 1][7];
#pragma omp target update to(grid[0 : ROWS][7 : 1])
    grid[ROWS - 1][7] = 0;
#pragma omp target update from(grid[0 : ROWS][7 : 1])
    CHECK(grid[ROWS - 1][7] == sent);
}

static void incrementLast(int *values)
{
    int before = values[LARGE - 1];
#pragma omp target map(tofrom : values[0 : LARGE])
    values[LARGE - 1]++;
    CHECK_EQUAL(values[LARGE - 1], before + 1);
}

static void programPinned(void)
{
    incrementLast(pinned);
}

static void largePageable(void)
{
    incrementLast(pageable);
}

/* Each construct brings 14 KB that it takes away again, and one int that stays. */
static void leaveOneItemOfEachBatch(void)
{
    static int kept[2000], p[512], q[512], r[512], s[512], t[512], u[512], v[512];
    mark("survivors");
    for (int i = 0; i < LENGTH(kept); i++) {
        kept[i] = i;
#pragma omp target enter data map(to : p, q, r, kept[i : 1], s, t, u, v)
#pragma omp target exit data map(release : p, q, r, s, t, u, v)
    }
    mark("set-up");
    CHECK(readOnDevice(&kept[1]) == 1 && readOnDevice(&kept[1999]) == 1999);
}

int main(int argc, char **argv)
{
    mark("main");
    beginChecks(argc, argv);
    if (!chosenCase)
        leaveOneItemOfEachBatch();
    fillRising(a, SMALL, 0);
    MEASURE(emptyRegion);
    MEASURE(sevenSmallArrays);
#pragma omp target data map(to : a, b, c, d, e, f, g, grid)
    {
        MEASURE(sevenPresentArrays);
        MEASURE(reduction);
        MEASURE(stridedHalo);
    }
    for (int i = 0; i < STRUCTS; i++)
        vectors[i] = (Vector){4, newRising(4, i)};
    MEASURE(mapper);

    pinned = llvm_omp_target_alloc_host(LARGE * sizeof(int), omp_get_default_device());
    CHECK(pinned);
    printf("%p\n", (void *)pinned);
    MEASURE(programPinned);
    pageable = newRising(LARGE, 0);
    MEASURE(largePageable);
    return 0;
}
