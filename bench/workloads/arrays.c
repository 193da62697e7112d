#include "arrays.h"

#include <stdlib.h>

Array *createArrays(long count)
{
    return allocateTouched(count * sizeof(Array));
}

void enterArray(Array *array)
{
    double *values = array->values;
#pragma omp target enter data map(to : values[0 : ARRAY_LENGTH])
}

void releaseArray(Array *array)
{
    double *values = array->values;
#pragma omp target exit data map(release : values[0 : ARRAY_LENGTH])
}

Array *createPresentArrays(long count)
{
    Array *arrays = createArrays(count);
    for (long i = 0; i < count; i++)
        enterArray(&arrays[i]);
    return arrays;
}

void finishArrays(Array *arrays, long count, long increments)
{
    double sum = 0;
    for (long i = 0; i < count; i++)
        sum += arrays[i].values[0];
    CHECK(sum == (double)increments);
    free(arrays);
}

void finishPresentArrays(Array *arrays, long count, long increments)
{
    for (long i = 0; i < count; i++) {
        double *values = arrays[i].values;
        CHECK(values[0] == 0); /* only the device's copy has changed */
#pragma omp target exit data map(from : values[0 : ARRAY_LENGTH])
    }
    finishArrays(arrays, count, increments);
}

void incrementArrays(double *a, double *b, double *c, double *d, double *e, double *f, double *g)
{
    enum { N = ARRAY_LENGTH };
#pragma omp target map(tofrom : a[0 : N], b[0 : N], c[0 : N], d[0 : N], e[0 : N], f[0 : N], g[0 : N])
    {
        a[0]++;
        b[0]++;
        c[0]++;
        d[0]++;
        e[0]++;
        f[0]++;
        g[0]++;
    }
}

void incrementNeighbours(Array *arrays, long count)
{
    for (long i = 0; i < count; i++)
        incrementArrays(arrays[0].values, arrays[1].values, arrays[2].values, arrays[3].values, arrays[4].values,
                        arrays[5].values, arrays[6].values);
}
