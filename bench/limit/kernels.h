/* What the driver-API benchmark passes to its kernels. */
#ifndef BENCH_KERNELS_H
#define BENCH_KERNELS_H

#include "../workloads/sizes.h"

enum { REDUCING_THREADS = 1024 };

typedef struct {
    int length;
    double *values;
} Cell;

#endif
