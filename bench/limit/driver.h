/* The CUDA driver, for the benchmark that does by hand what the OpenMP workloads ask of a runtime. */
#ifndef BENCH_DRIVER_H
#define BENCH_DRIVER_H

#include "../workloads/sizes.h"
#include "../workloads/workload.h"

#include <cuda.h>

/* Calls a driver function by the versioned name that cuda.h gives it, and checks the result. */
#define CUDA(function, ...)                                                   \
    do {                                                                      \
        static __typeof__(function) *found;                                   \
        if (!found)                                                           \
            found = findDriverFunction(TEXT_OF(function));                    \
        checkDriverResult(found(__VA_ARGS__), #function, __FILE__, __LINE__); \
    } while (0)
#define TEXT_OF(name) #name

void *findDriverFunction(const char *name);
void checkDriverResult(CUresult result, const char *call, const char *file, int line);

extern CUstream streams[LANES];

/* Starts the first GPU, unless it is running. */
void startDriver(void);
CUfunction findKernel(const char *name);

#endif
