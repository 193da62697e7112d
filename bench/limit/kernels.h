/* What the driver-API benchmark passes to its kernels. */
#ifndef BENCH_KERNELS_H
#define BENCH_KERNELS_H

typedef struct {
    int length;
    double *values;
} Cell;

#endif
