/* What a cubin says about itself and its kernels. */
#ifndef DRIVERS_CUDA_CUBIN_H
#define DRIVERS_CUDA_CUBIN_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_PARAMETERS = 512 };

typedef struct {
    unsigned parameterCount;
    unsigned parameterBytes;
    struct {
        uint16_t offset, size;
    } parameters[MAX_PARAMETERS];
    unsigned maxThreads; /* by its launch bounds and its registers */
    unsigned registers;  /* per thread; set only for GCC's kernels */
    unsigned staticSharedBytes;
} KernelInfo;

unsigned threadsThatFit(unsigned registers);
bool isCubin(const void *image);
int cubinArchitecture(const void *image);
bool canRunCubin(const void *image);
/* False if the cubin has no such kernel. */
bool readKernelInfo(const void *image, const char *name, KernelInfo *info);

#endif
