/* OpenACC's bugs in C, for `ferry check`; see tests/check/bugs.c. */
#include "../check/cases.h"

#include <openacc.h>

/* NOLINTBEGIN: the cases with a comment are wrong on purpose. */

static volatile double sink;

CASE(sectionOfOneElement)
{
    double *a = calloc(n, sizeof *a);
#pragma acc data create(a[n - 1])
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        a[i] = i; // finds unmapped-access a
}

CASE(forgottenClause)
{
    double *a = calloc(n, sizeof *a);
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        a[i] = i; // finds unmapped-access a
}

CASE(copyIsNotAwaited)
{
    double *a = calloc(n, sizeof *a), *block = acc_malloc(n * sizeof *a);
#pragma acc serial deviceptr(block) async(1)
    block[0] = 1;
    acc_memcpy_from_device_async(a, block, sizeof *a, 1);
    sink = a[0]; // finds missing-wait -
    acc_wait(1);
    acc_free(block);
}

CASE(copyIsOnAnotherQueue)
{
    double *a = calloc(n, sizeof *a), *block = acc_malloc(n * sizeof *a);
#pragma acc serial deviceptr(block) async(1)
    block[0] = 1;
    acc_memcpy_from_device_async(a, block, sizeof *a, 2); // finds missing-wait -
    acc_wait_all();
    acc_free(block);
}

CASE(dataRegionEndsFirst)
{
    double *a = calloc(n, sizeof *a);
#pragma acc data create(a[0 : n]) // finds missing-wait a
#pragma acc serial present(a[0 : n]) async
    a[0] = 1;
#pragma acc wait
}

CASE(inputIsOverwritten)
{
    double *a = calloc(n, sizeof *a), sum = 0;
#pragma acc serial copyin(a[0 : n]) copy(sum) async
    sum = a[1];
    a[1] = 5; // finds missing-wait a
#pragma acc wait
}

CASE(waitIsMissingAfterALongLoop)
{
    double *a = calloc(1000, sizeof *a);
#pragma acc data copy(a[0 : 1000])
    for (volatile int round = 0; round < 2; round++) {
#pragma acc update self(a[0 : 1000]) // finds missing-wait a
        for (int step = 0; step < 2000 && round == 0; step++) {
#pragma acc parallel loop present(a[0 : 1000]) async
            for (int i = 0; i < 1000; i++)
                a[i] += 1;
        }
        if (round == 1)
            acc_wait_all();
    }
}

CASE(onlyTheLastWaitIsMissing)
{
    double *a = calloc(1000, sizeof *a);
#pragma acc data copy(a[0 : 1000]) // finds missing-wait a
    for (int step = 0; step < 2000; step++) {
#pragma acc wait
#pragma acc parallel loop present(a[0 : 1000]) async
        for (int i = 0; i < 1000; i++)
            a[i] += 1;
    }
}

CASE(copiesTakeTheirTurn)
{
    double *a = calloc(n, sizeof *a), *block = acc_malloc(n * sizeof *a);
    acc_memcpy_to_device_async(block, a, n * sizeof *a, 1);
    for (int step = 1; step <= 600; step++) {
#pragma acc serial deviceptr(block) async(1 + step % 2) wait(2 - step % 2)
        block[0] += step;
    }
    acc_wait_all_async(3);
    acc_memcpy_from_device_async(a, block, sizeof *a, 3);
    acc_wait(3);
    EXPECT(a[0] == 180300);
    acc_free(block);
}
/* NOLINTEND */
