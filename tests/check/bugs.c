/* Mapping bugs for `ferry check`: `bugs CASE LENGTH`. A comment "finds KIND VARIABLE" marks the line of each. */
#include "cases.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN: every case is wrong on purpose. */

typedef struct {
    int count;
    double *values;
} Field;

static volatile double sink;
static double table[9];
#pragma omp declare target
double scale = 1;
#pragma omp end declare target

static double *makeArray(int n)
{
    double *array = (double *)malloc(n * sizeof *array);
    for (int i = 0; i < n; i++)
        array[i] = i + 1;
    return array;
}

CASE(forgottenMap)
{
    double *a = makeArray(n);
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++)
        a[i] = 2 * i; // finds unmapped-access a
    free(a);
}

CASE(forgottenStackArray)
{
    double onStack[9] = {1}, *a = onStack, sum = 0;
#pragma omp target map(tofrom : sum)
    sum = a[n % 9]; // finds unmapped-access a
    sink = sum;
}

CASE(shallowCopy)
{
    Field field = {n, makeArray(n)};
#pragma omp target map(tofrom : field)
    for (int i = 0; i < field.count; i++)
        field.values[i] = 0.5; // finds unmapped-access field
    free(field.values);
}

CASE(readAfterEnd)
{
    double *a = makeArray(n + 1), *b = makeArray(n);
#pragma omp target teams distribute parallel for map(to : a[0 : n]) map(from : b[0 : n])
    for (int i = 0; i < n; i++)
        b[i] = 2 * a[i + 1]; // finds out-of-bounds a
    free(a);
    free(b);
}

CASE(readAfterEndBesideBusyTable)
{
    double *a = makeArray(n + 1), *weights = makeArray(9), sum = 0;
#pragma omp target map(to : a[0 : n], weights[0 : 9]) map(tofrom : sum)
    {
        double total = 0;
        for (int i = 0; i < 30000; i++)
            total += ((volatile double *)weights)[i % 9];
        for (int i = 0; i <= n; i++)
            total += ((volatile double *)a)[i]; // finds out-of-bounds a
        sum = total;
    }
    sink = sum;
    free(a);
    free(weights);
}

CASE(readBeforeStart)
{
    double *a = makeArray(n + 1), *b = makeArray(n);
#pragma omp target teams distribute parallel for map(to : a[1 : n]) map(from : b[0 : n])
    for (int i = 0; i < n; i++)
        b[i] = 2 * a[i]; // finds out-of-bounds a
    free(a);
    free(b);
}

CASE(writeAfterEnd)
{
    char *text = (char *)calloc(n + 1, 1);
#pragma omp target map(tofrom : text[0 : n])
    text[n] = 1; // finds out-of-bounds text
    free(text);
}

CASE(halfMapped)
{
    double *a = makeArray(n);
#pragma omp target map(tofrom : a[0 : n / 2])
    a[n - 1] = 0; // finds out-of-bounds a
    free(a);
}

CASE(copyAfterEnd)
{
    double *a = makeArray(n + 1), *b = makeArray(n + 1);
#pragma omp target map(to : a[0 : n]) map(from : b[0 : n + 1])
    {
        memcpy(b, a, (n + 1) * sizeof *a); // finds out-of-bounds a
        b[0] = 0;
    }
    free(a);
    free(b);
}

CASE(fromForToFrom)
{
    double *a = makeArray(n);
#pragma omp target teams distribute parallel for map(from : a[0 : n])
    for (int i = 0; i < n; i++)
        a[i] += 1; // finds uninitialized a
    free(a);
}

CASE(lastElementUnwritten)
{
    double *a = makeArray(n), sum = 0;
#pragma omp target data map(alloc : a[0 : n])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n - 1; i++)
            a[i] = i + 0.5;
#pragma omp target teams distribute parallel for reduction(+ : sum)
        for (int i = 0; i < n; i++)
            sum += a[i]; // finds uninitialized a
    }
    sink = sum;
    free(a);
}

CASE(unwrittenBlock)
{
    int *block = (int *)omp_target_alloc(n * sizeof *block, 0), last;
#pragma omp target is_device_ptr(block) map(from : last)
    last = block[n - 1]; // finds uninitialized -
    sink = last;
    omp_target_free(block, 0);
}

CASE(unwrittenCopiedBack)
{
    double *a = makeArray(n);
#pragma omp target map(from : a[0 : n])
    a[0] = 0;
    sink = a[1]; // finds uninitialized a
    free(a);
}

CASE(unwrittenIsPrinted)
{
    double *a = makeArray(n);
    char text[32];
#pragma omp target map(from : a[0 : n])
    a[0] = 0;
    sink = snprintf(text, sizeof text, "%g", a[1]); // finds uninitialized a
    free(a);
}

CASE(unwrittenIsUsedLongAfter)
{
    double *a = makeArray(n + 100);
#pragma omp target map(from : a[0 : n + 100])
    a[0] = 0;
    for (int i = 0; i < 100000; i++)
        sink += 1;
    sink = a[1] * 3; // finds uninitialized a
    free(a);
}

CASE(forgottenUpdateTo)
{
    double *a = makeArray(n), sum = 0;
#pragma omp target data map(to : a[0 : n])
    {
        a[n / 2] = -1;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(to : a[0 : n])
        for (int i = 0; i < n; i++)
            sum += a[i]; // finds stale-device a
    }
    sink = sum;
    free(a);
}

CASE(staleAfterLongRun)
{
    double *a = makeArray(n), last;
#pragma omp target data map(to : a[0 : n])
    {
        for (int step = 0; step < 100; step++) {
#pragma omp target
            for (int i = 0; i < 10000; i++)
                ((volatile double *)a)[n - 1] += 1;
        }
#pragma omp target update from(a[0 : n])
        a[n - 1] = 0;
#pragma omp target map(from : last)
        last = a[n - 1]; // finds stale-device a
    }
    sink = last;
    free(a);
}

CASE(staleGlobal)
{
    double result;
    scale = n;
#pragma omp target map(from : result)
    result = 2 * scale; // finds stale-device scale
    sink = result;
}

CASE(forgottenUpdateFrom)
{
    double *a = makeArray(n);
#pragma omp target data map(tofrom : a[0 : n])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; i++)
            a[i] *= 2;
        sink = a[n / 2]; // finds stale-host a
    }
    free(a);
}

/* Far longer than a thread is single-stepped for. */
static void workOnSomethingElse(void)
{
    for (int i = 0; i < 100000; i++)
        sink += 1;
}

CASE(updateWithoutLast)
{
    double *a = makeArray(n);
#pragma omp target data map(to : a[0 : n])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; i++)
            a[i] += 1;
#pragma omp target update from(a[0 : n - 1])
        for (int i = 0; i < n; i++) {
            sink = a[i]; // finds stale-host a
            if (i == n - 2)
                workOnSomethingElse();
        }
    }
    free(a);
}

CASE(updateWithoutFirst)
{
    double *a = makeArray(n);
#pragma omp target data map(to : a[0 : n])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; i++)
            a[i] += 1;
#pragma omp target update from(a[1 : n - 1])
        for (int i = n - 1; i >= 0; i--) {
            sink = a[i]; // finds stale-host a
            if (i == 1)
                workOnSomethingElse();
        }
    }
    free(a);
}

CASE(updateOfGlobalWithoutMiddle)
{
    static double a[1 << 19];
#pragma omp target data map(to : a[0 : n])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; i++)
            a[i] += 1;
#pragma omp target update from(a[0 : n / 2])
#pragma omp target update from(a[n / 2 + 1 : n - n / 2 - 1])
        for (int i = 0; i < n; i++) {
            sink = a[i];                    // finds stale-host a
            if (i == n / 2 - 1 && n > 1000) /* a small one shares its page */
                workOnSomethingElse();
        }
    }
}

CASE(toForToFrom)
{
    double *a = makeArray(n);
#pragma omp target teams distribute parallel for map(to : a[0 : n])
    for (int i = 0; i < n; i++)
        a[i] *= 2;
    puts("done");
    sink = a[n - 1]; // finds stale-host a
    free(a);
}

CASE(droppedStackArray)
{
    int a[9] = {0};
#pragma omp target map(to : a)
    a[n % 9] = 1;
    sink = a[n % 9]; // finds stale-host a
}

CASE(staleWrittenToFile)
{
    double *a = makeArray(n);
    FILE *file = tmpfile();
#pragma omp target map(to : a[0 : n])
    a[n / 2] = 0;
    size_t count = fwrite(a, sizeof *a, n, file); // finds stale-host a
    if (count != (size_t)n)
        abort();
    fclose(file);
    free(a);
}

CASE(staleSentAgain)
{
    double *a = makeArray(n);
    for (int step = 0; step < 2; step++) {
#pragma omp target teams distribute parallel for map(to : a[0 : n])
        for (int i = 0; i < n; i++)
            a[i] *= 2; // warns stale-host a
    }
    free(a);
}

CASE(devicePointer)
{
    double *a = makeArray(n);
#pragma omp target data map(to : a[0 : n]) use_device_ptr(a)
    sink = a[n - 1]; // finds device-pointer-on-host a
    free(a);
}

CASE(blockOnHost)
{
    volatile int *block = (int *)omp_target_alloc(n * sizeof *block, 0);
    block[0] = 1; // finds device-pointer-on-host -
    omp_target_free((void *)block, 0);
}

CASE(keptDevicePointer)
{
    double *a = makeArray(n), *kept;
#pragma omp target data map(to : a[0 : n]) use_device_ptr(a)
    kept = a;
#pragma omp target is_device_ptr(kept)
    kept[n - 1] = 0; // finds use-after-unmap a
    free(a);
}

CASE(freedBlock)
{
    int *block = (int *)omp_target_alloc(n * sizeof *block, 0);
#pragma omp target teams distribute parallel for is_device_ptr(block)
    for (int i = 0; i < n; i++)
        block[i] = i;
    omp_target_free(block, 0);
#pragma omp target is_device_ptr(block)
    block[n / 2] += 1; // finds use-after-unmap -
}

CASE(beyondHeapBlock)
{
    double *a = makeArray(n);
#pragma omp target enter data map(alloc : a[1 : n]) // finds oversized-map a
#pragma omp target exit data map(release : a[1 : n])
    free(a);
}

CASE(beyondGlobal)
{
    double *a = table;
#pragma omp target enter data map(alloc : a[0 : n + 1]) // finds oversized-map a
#pragma omp target exit data map(release : a[0 : n + 1])
}

CASE(neverUnmapped)
{
    double *a = makeArray(n);
#pragma omp target enter data map(to : a[0 : n]) // warns leak a
#pragma omp target
    a[0] = 1;
    free(a);
}

CASE(neverFreed)
{
    sink = omp_target_alloc(n, 0) != NULL; // warns leak -
#pragma omp target
    {
    }
}
/* NOLINTEND */
