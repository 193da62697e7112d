#include "driver.h"

#include <dlfcn.h>
#include <stdio.h>

CUstream streams[LANES];

static void *library;
static CUmodule module;

void *findDriverFunction(const char *name)
{
    void *function = dlsym(library, name);
    if (!function)
        reportAbsent(name);
    return function;
}

void checkDriverResult(CUresult result, const char *call, const char *file, int line)
{
    if (result == CUDA_SUCCESS)
        return;
    char text[128];
    snprintf(text, sizeof text, "%s gave error %d", call, result);
    reportWrong(text, file, line);
}

/* The build puts kernels.c's cubin here. */
extern const char kernelImage[];

void startDriver(void)
{
    if (library)
        return;
    library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        reportAbsent(dlerror());
    CUdevice device = 0;
    CUcontext context = NULL;
    CUDA(cuInit, 0);
    CUDA(cuDeviceGet, &device, 0);
    CUDA(cuDevicePrimaryCtxRetain, &context, device);
    CUDA(cuCtxSetCurrent, context);
    CUDA(cuModuleLoadDataEx, &module, kernelImage, 0, NULL, NULL);
    for (int lane = 0; lane < LANES; lane++)
        CUDA(cuStreamCreate, &streams[lane], CU_STREAM_NON_BLOCKING);
}

CUfunction findKernel(const char *name)
{
    CUfunction kernel = NULL;
    CUDA(cuModuleGetFunction, &kernel, module, name);
    return kernel;
}

void printRuntime(void)
{
    printf("driver gpu libcuda.so.1\n");
}
