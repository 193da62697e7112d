/* Mappings that outlive their storage, and scalars that are firstprivate by surprise: `storage CASE LENGTH`.
 * See bugs.c for the comments. A case without one is right, or no worse than a leak. */
#include "cases.h"

#include <stdint.h>

/* NOLINTBEGIN: the cases are wrong on purpose. */

static volatile double sink;

static __attribute__((noinline)) void leaveMapped(void)
{
    double old[64] = {0};
#pragma omp target enter data map(to : old)
}

static __attribute__((noinline)) void useLargerFrame(void)
{
    double fresh[512] = {1}, sum = 0;
#pragma omp target map(to : fresh) map(from : sum) // finds outlived-map old
    sum = fresh[0];
    sink = sum;
}

CASE(deadFrameOverlaps)
{
    leaveMapped();
    useLargerFrame();
    sink = n;
}

CASE(freedBlockLooksPresent)
{
    double *old = (double *)calloc(n, sizeof *old), last;
#pragma omp target enter data map(to : old[0 : n])
    free(old);
    double *fresh = (double *)calloc(n, sizeof *fresh);
    fresh[n - 1] = 1;
#pragma omp target map(to : fresh[0 : n]) map(from : last) // finds outlived-map old
    last = fresh[n - 1];
    sink = last;
}

CASE(resultStaysOnTheDevice)
{
    double *old = (double *)calloc(n, sizeof *old);
#pragma omp target enter data map(to : old[0 : n])
    free(old);
    double *fresh = (double *)calloc(n, sizeof *fresh);
#pragma omp target map(from : fresh[0 : n]) // finds outlived-map old
    fresh[n - 1] = 1;
}

CASE(copiedBackIntoFreedBlock)
{
    double *kept = (double *)calloc(64, sizeof *kept);
#pragma omp target enter data map(to : kept[0 : 64])
#pragma omp target
    kept[32] = n;
    free(kept);
#pragma omp target update from(kept[32 : 1]) // finds outlived-map kept
}

CASE(releasedAfterFree)
{
    double *a = (double *)calloc(n, sizeof *a), last;
#pragma omp target enter data map(to : a[0 : n])
#pragma omp target map(from : last)
    last = a[n - 1];
    free(a);
#pragma omp target exit data map(delete : a[0 : n])
}

static __attribute__((noinline)) void enter(double *a)
{
#pragma omp target enter data map(to : a[0 : 8])
}

CASE(calleeMapsCallersArray)
{
    double a[8] = {0};
    enter(a);
#pragma omp target map(tofrom : a)
    a[1] = n;
#pragma omp target exit data map(from : a)
    sink = a[1];
}

CASE(sumIsLost)
{
    double sum = 0;
#pragma omp target data map(tofrom : sum)
    {
#pragma omp target
        for (int i = 0; i < n; i++)
            if (i % 2)
                sum += i; // finds firstprivate-scalar sum
    }
    sink = sum;
}

CASE(flagIsLost)
{
    int found = 0;
#pragma omp target enter data map(to : found)
#pragma omp target teams
#pragma omp distribute parallel for
    for (int i = 0; i < n; i++) {
        if (i == 3)
            found = 1; // finds firstprivate-scalar found
    }
#pragma omp target exit data map(from : found)
}

#pragma omp declare target
static void compute(double *result)
{
    *result = 1;
}
#pragma omp end declare target

CASE(writtenThroughItsAddress)
{
    double result;
#pragma omp target data map(from : result)
#pragma omp target
    compute(&result); // finds firstprivate-scalar result
}

CASE(mappedScalarsUsedRightly)
{
    int i = 0, count = n;
    double scale = 2, scratch = 0, sum = 0, total = 0;
#pragma omp target data map(tofrom : i, count, scale, scratch, sum, total)
    {
#pragma omp target map(tofrom : sum)
        for (i = 0; i < count; i++)
            sum += scale * (count == i); /* not scale = 1 */
#pragma omp target teams distribute parallel for reduction(+ : total) firstprivate(scratch)
        for (int j = 0; j < count; j++)
            total += scratch = j;
#pragma omp target defaultmap(tofrom : scalar)
        scale = 3;
    }
    scale = 4;
}

typedef struct {
    double x, y;
} Point;

CASE(numberLooksLikeThePointer)
{
    struct {
        int count;
        struct {
            double *weights;
        } inner[2];
    } grid = {n, {{NULL}, {(double *)calloc(n + 1, sizeof(double))}}};
    union {
        double *pointer;
        double number;
    } bits = {grid.inner[1].weights + 1};
    Point points[2] = {{0, bits.number}, {bits.number, 0}};
#pragma omp target map(grid, points)
    points[0].x = grid.inner[1].weights[1]; // finds unmapped-access grid
}

typedef struct {
    double *x, *unused, *between, *y, *last;
} Columns;

CASE(memberBetweenTheMappedOnes)
{
    Columns table = {calloc(n, 8), NULL, calloc(n, 8), calloc(n, 8), calloc(n, 8)};
#pragma omp target map(table.x[0 : n], table.y[0 : n])
    table.x[0] = table.between[1] + table.y[0]; // finds unmapped-access table
}

CASE(memberAfterTheMappedOnes)
{
    Columns table = {calloc(n, 8), NULL, calloc(n, 8), calloc(n, 8), calloc(n, 8)};
#pragma omp target map(table.x[0 : n], table.y[0 : n])
    table.x[0] = table.last[1] + table.y[0]; // finds unmapped-access table
}
/* NOLINTEND */
