/* Small arrays, and the region over seven of them that many workloads share. */
#ifndef BENCH_ARRAYS_H
#define BENCH_ARRAYS_H

#include "workload.h"

enum { REGION_ARRAYS = 7, ARRAY_LENGTH = 11 };

/* 88 bytes, spaced as malloc would space them. */
typedef struct {
    _Alignas(16) double values[ARRAY_LENGTH];
} Array;

Array *createArrays(long count);
void enterArray(Array *array);
void releaseArray(Array *array);
Array *createPresentArrays(long count);

/* Each checks that kernels added `increments` to the arrays' first values in all, and frees them. */
void finishArrays(Array *arrays, long count, long increments);
void finishPresentArrays(Array *arrays, long count, long increments);

/* One region that maps the arrays tofrom and adds 1 to the first value of each. */
void incrementArrays(double *a, double *b, double *c, double *d, double *e, double *f, double *g);

/* That region, `count` times over seven neighbours. */
void incrementNeighbours(Array *arrays, long count);

#endif
