/* Wasteful OpenACC programs, to which tests/test_gcc_report.py applies the report's edits. Each prints what it
 * computes. They are built with OpenMP too. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH 1000
enum { STEPS = 10 };

static double first[LENGTH], second[LENGTH];

static void show(const double *values, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i] * (i % 7 + 1);
    printf("%.6f\n", sum);
}

static double *newRising(int count)
{
    double *values = malloc(count * sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = i;
    return values;
}

static void addScaled(double *target, const double *source, int count)
{
#pragma acc parallel loop copy(target[0 : count]) copyin(source[0 : count]) // @addScaled
    for (int i = 0; i < count; i++)
        target[i] += source[i] / 2;
}

static void loopInCaller(void)
{
    double *u = newRising(LENGTH), *v = newRising(LENGTH);
    for (int step = 0; step < STEPS; step++)
        addScaled(u, v, LENGTH);
    show(u, LENGTH);
    free(u);
    free(v);
}

static void hostReads(void)
{
    for (int step = 0; step < STEPS; step++) {
#pragma acc kernels // @hostReads
        for (int i = 0; i < LENGTH; i++)
            first[i]++;
        if (step % 4 == 3)
            show(first, LENGTH);
    }
}

static void swapsPointers(void)
{
    double *now = newRising(LENGTH), *next = newRising(LENGTH);
    for (int step = 0; step < STEPS; step++) {
#pragma acc parallel loop copyin(now[0 : LENGTH]) copyout(next[0 : LENGTH]) // @swapsPointers
        for (int i = 0; i < LENGTH; i++)
            next[i] = (now[i] + now[(i + 1) % LENGTH]) / 2;
        double *old = now;
        now = next;
        next = old;
    }
    show(now, LENGTH);
    free(now);
    free(next);
}

typedef struct {
    double *values;
} Field;

static void age(double *values)
{
#pragma acc serial copy(values[0 : LENGTH]) // @throughPointer
    values[2]++;
}

static void throughPointer(const Field *field)
{
    for (int step = 0; step < STEPS; step++)
        age(field->values);
    show(field->values, LENGTH);
}

static void entersAndExits(void)
{
    for (int step = 0; step < STEPS; step++) {
#pragma acc enter data copyin(first) async(1) // @entersAndExits
#pragma acc serial present(first) async(1)
        first[step]++;
#pragma acc exit data copyout(first) async(1)
#pragma acc wait(1)
        show(first, LENGTH);
    }
}

static void withHostThreads(void)
{
    double sum = 0;
    for (int step = 0; step < STEPS; step++) {
#pragma acc serial // @withHostThreads
        first[step]++;
#pragma omp parallel for reduction(+ : sum)
        for (int i = 0; i < LENGTH; i++)
            sum += second[i];
    }
    show(first, LENGTH);
    printf("%g\n", sum);
}

static void readOnly(void)
{
#pragma acc serial pcopy(first, second) // @readOnly
    second[2] = first[2] + 1;
    show(second, LENGTH);
}

static void unused(void)
{
    double spare[LENGTH] = {0};
#pragma acc data copy(first) create(spare) // @unused
#pragma acc serial
    first[0] = 9;
    show(first, LENGTH);
}

/* The rest get no edits. */

static void noRoomForUpdate(void)
{
    for (int step = 0; step < STEPS; step++) {
        if (step % 2)
#pragma acc serial
            first[0]++;
        show(first, LENGTH);
    }
}

static void finalizes(void)
{
    for (int step = 0; step < STEPS; step++) {
#pragma acc enter data copyin(first)
#pragma acc serial
        first[0]++;
#pragma acc exit data copyout(first) finalize
    }
    show(first, LENGTH);
}

static __attribute__((noinline)) void increment(double *values)
{
#pragma acc serial copy(values[0 : LENGTH])
    values[1]++;
}

static void inHostTeam(void)
{
#pragma omp parallel num_threads(1)
    {
        for (int step = 0; step < STEPS; step++)
            increment(first);
    }
    show(first, LENGTH);
}

#define CASE(name)                          \
    if (strcmp(argv[argc - 1], #name) == 0) \
    name()

int main(int argc, char **argv)
{
    for (int i = 0; i < LENGTH; i++)
        first[i] = second[i] = i;
    CASE(loopInCaller);
    CASE(hostReads);
    CASE(swapsPointers);
    if (strcmp(argv[argc - 1], "throughPointer") == 0)
        throughPointer(&(Field){first});
    CASE(entersAndExits);
    CASE(withHostThreads);
    CASE(readOnly);
    CASE(unused);
    CASE(noRoomForUpdate);
    CASE(finalizes);
    CASE(inHostTeam);
    return 0;
}
