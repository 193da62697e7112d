/* Wasteful programs, to which tests/test_advice.py applies the report's edits. Each prints what it computes. */
#include <omp.h>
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
#pragma omp target teams distribute parallel for map(tofrom : target[0 : count]) map(to : source[0 : count])
    for (int i = 0; i < count; i++)
        target[i] += source[i] / 2;
}

static void takeStep(double *x, const double *y, int rows, int columns)
{
    addScaled(x, y, rows * columns);
}

static void loopInCaller(void)
{
    int width = LENGTH / 10;
    double *u = newRising(LENGTH), *v = newRising(LENGTH);
    for (int step = 0; step < STEPS; step++)
        takeStep(u, v, 10, width);
    show(u, LENGTH);
    free(u);
    free(v);
}

static void hostReads(void)
{
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(tofrom : first[0 : LENGTH])
        for (int i = 0; i < LENGTH; i++)
            first[i]++;
        if (step % 4 == 3)
            show(first, LENGTH);
    }
}

static void hostReadsByAnotherName(void)
{
    double *u = newRising(LENGTH);
    const double *middle = u + LENGTH / 2;
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(u[0 : LENGTH])
        u[LENGTH / 2]++;
        printf("%g\n", *middle);
    }
    free(u);
}

/* The host writes the same every time, but not before the loop. */
static void hostWrites(void)
{
    for (int step = 0; step < STEPS; step++) {
        double sum = 0;
        memset(first, 0, sizeof first);
#pragma omp target map(to : first) map(sum)
        sum = first[5];
        printf("%g\n", sum);
    }
}

static void kernelSpoils(void)
{
    for (int step = 0; step < STEPS; step++) {
        double sum = 0;
#pragma omp target map(to : second) map(from : sum)
        sum = second[3] *= 2;
        printf("%g\n", sum);
    }
}

static void exchange(double **one, double **other)
{
    double *old = *one;
    *one = *other;
    *other = old;
}

static void swapsPointers(void)
{
    double *now = newRising(LENGTH), *next = newRising(LENGTH);
    for (int step = 0; step < STEPS; step++) {
#pragma omp target teams distribute parallel for map(to : now[0 : LENGTH]) map(from : next[0 : LENGTH])
        for (int i = 0; i < LENGTH; i++)
            next[i] = (now[i] + now[(i + 1) % LENGTH]) / 2;
        exchange(&now, &next);
    }
    show(now, LENGTH);
    free(now);
    free(next);
}

static void scratch(void)
{
    double sum = 0, work[LENGTH];
    for (int step = 0; step < STEPS; step++) {
#pragma omp target enter data map(alloc : work)
#pragma omp target map(sum)
        sum += work[1] = step;
#pragma omp target exit data map(delete : work)
    }
    printf("%g\n", sum);
}

static void twoRegions(void)
{
#pragma omp target
    first[1] += 2;
    int factor = 3;
#pragma omp target
    first[1] *= factor;
    show(first, LENGTH);
}

typedef struct {
    int count;
    double *values;
} Field;

static void doubleField(Field *field)
{
    double *values = field->values;
    int count = field->count;
#pragma omp target map(tofrom : values[0 : count])
    for (int i = 0; i < count; i++)
        values[i] *= 2;
}

static void member(void)
{
    Field field = {LENGTH, newRising(LENGTH)};
    int step = 0;
    while (step++ < STEPS)
        doubleField(&field);
    show(field.values, LENGTH);
    free(field.values);
}

typedef double Row[10];

static void fillRows(Row *rows)
{
#pragma omp target map(rows[0 : LENGTH / 10])
    rows[1][1]++;
}

static void throughCast(void)
{
    double *flat = newRising(LENGTH);
    for (int step = 0; step < STEPS; step++)
        fillRows((Row *)flat);
    show(flat, LENGTH);
    free(flat);
}

typedef struct {
    double cells[LENGTH];
    double total;
} Table;

static void readsMember(void)
{
    Table table = {{0}, 0};
    double latest;
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(table)
        table.total += ++table.cells[0];
        latest = table.total;
        printf("%g\n", latest);
    }
}

static __attribute__((noinline)) void increment(double *values)
{
#pragma omp target map(values[0 : LENGTH])
    values[1]++;
}

/* For `second` the construct must send every time, which for `first` would be outdated. */
static void sharesConstruct(void)
{
    for (int step = 0; step < STEPS; step++) {
        increment(first);
        second[2] = step;
        increment(second);
    }
    show(first, LENGTH);
    show(second, LENGTH);
}

static void readOnly(void)
{
#pragma omp target map(tofrom : first, second)
    second[2] = first[2] + 1;
    show(second, LENGTH);
}

static void updatesAgain(void)
{
#pragma omp target data map(to : first) map(tofrom : second)
    for (int step = 0; step < STEPS; step++) {
#pragma omp target update to(first)
#pragma omp target
        second[step] += first[step];
    }
    show(second, LENGTH);
}

static void overwritten(void)
{
#pragma omp target data map(tofrom : first)
    {
        first[4] = 40;
#pragma omp target update to(first)
#pragma omp target
        first[4]++;
    }
    show(first, LENGTH);
}

static void unused(void)
{
    double spare[LENGTH] = {0};
#pragma omp target data map(first, second) map(alloc : spare)
#pragma omp target
    first[0] = 9;
    show(first, LENGTH);
}

/* The rest get no edits. */

static void jumpsOut(void)
{
    for (int step = 0; step < STEPS; step++) {
        double value = 0;
#pragma omp target map(first, value)
        value = ++first[0];
        if (2 * value > STEPS)
            return;
    }
}

static void sectionMoves(void)
{
    for (int step = 0; step < STEPS; step++) {
        int half = step % 2 * LENGTH / 2;
#pragma omp target map(first[half : LENGTH / 2])
        first[half]++;
    }
}

static void fetchesPart(void)
{
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(first)
        first[0]++;
#pragma omp target map(first[0 : 1])
        first[0] += first[0] < 0;
    }
}

static void fetch(void)
{
#pragma omp target update from(first)
}

static void oneOfMany(void)
{
#pragma omp target data map(to : first)
    for (int step = 0; step < STEPS; step++) {
        fetch();
#pragma omp target
        first[0]++;
    }
}

/* And in these, every transfer is needed. */

static void fillsInTurn(void)
{
    double sum = 0, *stage = omp_target_alloc(sizeof first, 0);
    second[1] = 100;
    for (int step = 0; step < STEPS; step++) {
        omp_target_memcpy(stage, step % 2 ? first : second, sizeof first, 0, 0, 0, omp_get_initial_device());
#pragma omp target is_device_ptr(stage) map(sum)
        sum += stage[1];
    }
    omp_target_free(stage, 0);
}

static void rollsBack(void)
{
#pragma omp target data map(to : first)
    for (int step = 0; step < STEPS; step++) {
#pragma omp target update from(first)
#pragma omp target
        first[0] += 100;
#pragma omp target update to(first)
#pragma omp target
        first[0]++;
    }
}

static void restoresHost(void)
{
#pragma omp target data map(to : first)
    for (int step = 0; step < STEPS; step++) {
        first[0] = -1;
#pragma omp target update from(first)
    }
}

static void fetchesMuchTwice(void)
{
    enum { COUNT = 5 << 20 };
    double *large = malloc(COUNT * sizeof *large);
#pragma omp target data map(alloc : large[0 : COUNT])
    {
#pragma omp target
        large[7] = 7;
        for (int step = 0; step < 2; step++) {
#pragma omp target update from(large[0 : COUNT])
        }
    }
    free(large);
}

static void staysOnDevice(void)
{
#pragma omp target enter data map(alloc : first)
    for (int step = 0; step < STEPS; step++) {
#pragma omp target
        first[step] = step;
    }
#pragma omp target exit data map(from : first)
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
    CASE(hostReadsByAnotherName);
    CASE(hostWrites);
    CASE(kernelSpoils);
    CASE(swapsPointers);
    CASE(scratch);
    CASE(twoRegions);
    CASE(member);
    CASE(throughCast);
    CASE(readsMember);
    CASE(sharesConstruct);
    CASE(fetchesPart);
    CASE(readOnly);
    CASE(updatesAgain);
    CASE(overwritten);
    CASE(unused);
    CASE(jumpsOut);
    CASE(sectionMoves);
    CASE(oneOfMany);
    CASE(fillsInTurn);
    CASE(rollsBack);
    CASE(restoresHost);
    CASE(fetchesMuchTwice);
    CASE(staysOnDevice);
    return 0;
}
