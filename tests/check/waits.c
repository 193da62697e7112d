/* Missing waits for `ferry check`: `waits CASE LENGTH`. See bugs.c for the comments, and ordered.c for the right ways.
 */
#include "cases.h"

#include <omp.h>
#include <stdio.h>
#include <unistd.h>

/* NOLINTBEGIN: every case is wrong on purpose. */

static volatile double sink;

static double *makeArray(int n)
{
    return (double *)calloc(n, sizeof(double));
}

static void fillLater(double *a, int n)
{
#pragma omp target teams distribute parallel for map(from : a[0 : n]) nowait depend(out : a[0])
    for (int i = 0; i < n; i++)
        a[i] = i;
}

/* Far longer than a thread is single-stepped for. */
static void workOnSomethingElse(void)
{
    for (int i = 0; i < 100000; i++)
        sink += 1;
}

CASE(readAtOnce)
{
    double *a = makeArray(n);
    fillLater(a, n);
    sink = a[0]; // finds missing-wait a
#pragma omp taskwait
}

CASE(readLongAfter)
{
    double *a = makeArray(n);
    fillLater(a, n);
    workOnSomethingElse();
    sink = a[n - 1]; // finds missing-wait a
#pragma omp taskwait
}

CASE(readAfterRoundTrip)
{
    double *a = makeArray(n);
#pragma omp target map(tofrom : a[0 : n]) nowait
    for (int i = 0; i < n; i++)
        a[i] += 1;
    sink = a[n / 2]; // finds missing-wait a
#pragma omp taskwait
}

CASE(readOfReduction)
{
    double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) nowait
    for (int i = 0; i < n; i++)
        sum += i;
    usleep(1000);
    sink = sum; // finds missing-wait sum
#pragma omp taskwait
}

CASE(readOfUpdate)
{
    double *a = makeArray(n);
#pragma omp target data map(alloc : a[0 : n])
    {
        fillLater(a, n);
#pragma omp target update from(a[0 : n]) nowait depend(inout : a[0])
        sink = a[n / 2]; // finds missing-wait a
#pragma omp taskwait
    }
}

CASE(inputOverwritten)
{
    double *a = makeArray(n), last;
#pragma omp target map(to : a[0 : n]) map(from : last) nowait
    last = a[n - 1];
    a[n - 1] = 1; // finds missing-wait a
#pragma omp taskwait
}

CASE(inputOverwrittenLongAfter)
{
    double *a = makeArray(n), last;
#pragma omp target map(to : a[0 : n]) map(from : last) nowait // finds missing-wait a
    last = a[n - 1];
    workOnSomethingElse();
    a[n - 1] = 1;
#pragma omp taskwait
}

CASE(inputFreed)
{
    double *a = makeArray(n), last;
#pragma omp target map(to : a[0 : n]) map(from : last) nowait
    last = a[n - 1];
    free(a); // finds missing-wait a
#pragma omp taskwait
}

CASE(waitsForAnotherVariable)
{
    double *a = makeArray(n), *b = makeArray(n);
    fillLater(a, n);
    fillLater(b, n);
#pragma omp taskwait depend(in : b[0])
    sink = b[1];
    sink = a[1]; // finds missing-wait a
#pragma omp taskwait
}

CASE(taskwaitMissesGrandchild)
{
    double *a = makeArray(n);
#pragma omp task
    fillLater(a, n);
#pragma omp taskwait
    sink = a[1]; // finds missing-wait a
#pragma omp barrier
}

CASE(taskgroupBeginsTooLate)
{
    double *a = makeArray(n), *b = makeArray(n);
    fillLater(a, n);
#pragma omp taskgroup
    fillLater(b, n);
    sink = a[1]; // finds missing-wait a
#pragma omp taskwait
}

CASE(hostTaskWithoutDepend)
{
    double *a = makeArray(n);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        fillLater(a, n);
#pragma omp task
        sink = a[1]; // finds missing-wait a
    }
}

static void fillNow(double *a, int n)
{
#pragma omp target teams distribute parallel for map(from : a[0 : n])
    for (int i = 0; i < n; i++)
        a[i] = i;
}

CASE(regionInAHostTask)
{
    double *a = makeArray(n);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task
        fillNow(a, n);
        sink = a[1]; // finds missing-wait a
    }
}

CASE(regionInATaskThatRunsAtOnce)
{
    double *a = makeArray(n);
#pragma omp task
    fillNow(a, n);
    sink = a[1]; // finds missing-wait a
#pragma omp taskwait
}

CASE(regionInATaskThatTidiesUp)
{
    double *a = makeArray(n), *volatile notes = makeArray(1);
    free(notes); /* the first call goes through the dynamic loader */
    notes = makeArray(1);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task
        {
            fillNow(a, n);
            free(notes);
        }
        sink = a[1]; // finds missing-wait a
    }
}

CASE(regionsInTwoHostTasks)
{
    double *a = makeArray(n), *b = makeArray(n);
#pragma omp target data map(alloc : a[0 : n])
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : a[0])
        fillNow(a, n);
#pragma omp task depend(out : b[0])
#pragma omp target map(from : b[0 : 1]) // finds missing-wait a
        b[0] = a[0];
    }
}

CASE(readBehindAHostTask)
{
    double *a = makeArray(n);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : a[0])
        usleep(20000);
        fillLater(a, n);
        sink = a[1]; // finds missing-wait a
    }
}

CASE(onlyAnotherTaskWaits)
{
    double *a = makeArray(n);
    fillLater(a, n);
#pragma omp task depend(in : a[0])
    sink = a[1];
    sink = a[2]; // finds missing-wait a
#pragma omp taskwait
}

CASE(secondRegionMapsAgain)
{
    double *a = makeArray(n), last;
    fillLater(a, n);
#pragma omp target map(to : a[0 : n]) map(from : last) // finds missing-wait a
    last = a[n - 1];
#pragma omp taskwait
}

CASE(kernelsWithoutDepend)
{
    double *a = makeArray(n), *b = makeArray(n);
#pragma omp target data map(to : a[0 : n]) map(from : b[0 : n])
    {
        fillLater(a, n);
#pragma omp target teams distribute parallel for nowait // finds missing-wait a
        for (int i = 0; i < n; i++)
            b[i] = 2 * a[n - 1 - i];
#pragma omp taskwait
    }
}

CASE(writeAfterRead)
{
    double *a = makeArray(n), *b = makeArray(n);
#pragma omp target data map(to : a[0 : n]) map(from : b[0 : n])
    {
#pragma omp target nowait depend(in : a[0]) depend(out : b[0])
        for (int i = 0; i < n; i++)
            b[i] = a[i] + 1;
#pragma omp target nowait depend(in : a[0]) // finds missing-wait a
        for (int i = 0; i < n; i++)
            a[i] += 1;
#pragma omp taskwait
    }
}

CASE(halvesOverlapByOne)
{
    n = n < 1000 ? n : 1000;
    double *a = makeArray(n);
#pragma omp target data map(tofrom : a[0 : n])
    {
#pragma omp target nowait
        for (int i = 0; i <= n / 2; i++)
            a[i] = 1.5;
#pragma omp target nowait // finds missing-wait a
        for (int i = n / 2; i < n; i++)
            a[i] = 2.5;
#pragma omp taskwait
    }
}

CASE(updateWithoutDepend)
{
    double *a = makeArray(n);
#pragma omp target data map(alloc : a[0 : n])
    {
        fillLater(a, n);
#pragma omp target update from(a[0 : n]) // finds missing-wait a
#pragma omp taskwait
    }
}

CASE(kernelBeforeEnterData)
{
    double *a = makeArray(n), last;
#pragma omp target enter data map(to : a[0 : n]) nowait
#pragma omp target map(from : last) // finds missing-wait a
    last = a[n - 1];
#pragma omp taskwait
#pragma omp target exit data map(release : a[0 : n])
}

CASE(dataRegionEndsFirst)
{
    double *a = makeArray(n);
#pragma omp target data map(from : a[0 : n]) // finds missing-wait a
    fillLater(a, n);
#pragma omp taskwait
}

CASE(blockFreedFirst)
{
    double *block = (double *)omp_target_alloc(n * sizeof *block, 0);
#pragma omp target is_device_ptr(block) nowait
    block[n - 1] = 1;
    omp_target_free(block, 0); // finds missing-wait -
#pragma omp taskwait
}

CASE(asynchronousCopy)
{
    double *a = makeArray(n), *block = (double *)omp_target_alloc(n * sizeof *block, 0);
#pragma omp target is_device_ptr(block)
    block[0] = 1;
    omp_target_memcpy_async(a, block, sizeof *a, 0, 0, omp_get_initial_device(), 0, 0, NULL);
    sink = a[0]; // finds missing-wait -
#pragma omp taskwait
    omp_target_free(block, 0);
}
/* NOLINTEND */
