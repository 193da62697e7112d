/* What the CUDA test programs share. */
#ifndef CUDA_SUPPORT_H
#define CUDA_SUPPORT_H

#include "check.h"

#include <cuda.h>

#define CHECK_CUDA(call) CHECK_EQUAL(call, CUDA_SUCCESS)

/* Starts a named part of the double's log. */
static inline void mark(const char *name)
{
    const char *path = getenv("TEST_DRIVER_LOG");
    if (!path)
        return;
    FILE *log = fopen(path, "a");
    CHECK(log);
    fprintf(log, "mark %s\n", name);
    fclose(log);
}

/* As another CUDA library in the program would. */
static inline CUcontext usePrimaryContext(int device)
{
    CUcontext context;
    CHECK_CUDA(cuInit(0));
    CHECK_CUDA(cuDevicePrimaryCtxRetain(&context, device));
    CHECK_CUDA(cuCtxSetCurrent(context));
    return context;
}

static inline CUcontext currentContext(void)
{
    CUcontext context;
    CHECK_CUDA(cuCtxGetCurrent(&context));
    return context;
}

/* The program's own cubin, which the test has cut out into a file. */
static inline const void *readCubin(size_t *size)
{
    static _Alignas(16) char bytes[1 << 20];
    const char *path = getenv("TEST_CUBIN");
    FILE *file = path ? fopen(path, "rb") : NULL;
    CHECK(file);
    *size = fread(bytes, 1, sizeof bytes, file);
    CHECK(feof(file));
    fclose(file);
    return bytes;
}

/* The name of the one kernel in a function. */
static inline const char *kernelIn(const char *function)
{
    size_t size;
    const char *cubin = (const char *)readCubin(&size);
    for (const char *text = cubin; text < cubin + size; text += strlen(text) + 1)
        if (strstr(text, "__omp_offloading_") == text && strstr(text, function) && !strstr(text, "_environment"))
            return text;
    CHECK(!"the cubin has a kernel in that function");
    return NULL;
}

#endif
