#include "module.h"

#include "queue.h"
#include "structors.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A kernel has to ask before it may use more shared memory than this. */
enum { DEFAULT_SHARED_LIMIT = 48 << 10 };

struct FerryKernel {
    CUfunction function;
    int staticSharedBytes;
    atomic_int dynamicSharedLimit;
    FerryKernel *next;
};

FerryStatus loadImage(FerryDevice *device, const FerryImage *image, FerryModule **loaded)
{
    CUmodule handle = NULL;
    RETURN_IF_FAILED(IN_CONTEXT(device, CUDA(cuModuleLoadData, &handle, image->bytes)));
    *loaded = malloc(sizeof **loaded);
    if (!*loaded)
        return failForHostMemory();
    **loaded = (FerryModule){.device = device, .handle = handle, .image = *image};
    return FERRY_OK;
}

FerryStatus unloadImage(FerryModule *module)
{
    forgetDestructors(module);
    FerryStatus status = IN_CONTEXT(module->device, CUDA(cuModuleUnload, module->handle));
    for (FerryKernel *kernel = module->kernels, *next; kernel; kernel = next) {
        next = kernel->next;
        free(kernel);
    }
    free(module);
    return status;
}

static FerryStatus checkLookup(CUresult result, const char *call, const char *name)
{
    if (result == CUDA_ERROR_NOT_FOUND)
        return core->fail(FERRY_NOT_FOUND, "the GPU image does not define %s", name);
    return checkResult(result, call);
}

FerryStatus findGlobal(FerryModule *module, const char *name, void **address, size_t *size)
{
    CUdeviceptr pointer = 0;
    FerryStatus status =
        IN_CONTEXT(module->device, checkLookup(driver.cuModuleGetGlobal_v2(&pointer, size, module->handle, name),
                                               "cuModuleGetGlobal_v2", name));
    *address = (void *)pointer;
    return status;
}

static FerryStatus describeKernel(const FerryModule *module, const char *name, FerryKernel *kernel,
                                  uint32_t *maxThreads)
{
    RETURN_IF_FAILED(
        checkLookup(driver.cuModuleGetFunction(&kernel->function, module->handle, name), "cuModuleGetFunction", name));
    RETURN_IF_FAILED(
        CUDA(cuFuncGetAttribute, &kernel->staticSharedBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel->function));
    kernel->dynamicSharedLimit = DEFAULT_SHARED_LIMIT - kernel->staticSharedBytes;
    return CUDA(cuFuncGetAttribute, (int *)maxThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel->function);
}

FerryStatus findKernel(FerryModule *module, const char *name, FerryKernel **found, uint32_t *maxThreads)
{
    FerryKernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return failForHostMemory();
    FerryStatus status = IN_CONTEXT(module->device, describeKernel(module, name, kernel, maxThreads));
    if (status != FERRY_OK) {
        free(kernel);
        return status;
    }
    kernel->next = atomic_exchange(&module->kernels, kernel);
    *found = kernel;
    return FERRY_OK;
}

/* Asks for all there is, so that threads which race here cannot lower each other's limit. */
static FerryStatus raiseSharedLimit(const FerryDevice *device, FerryKernel *kernel, uint32_t wanted)
{
    int available = device->maxSharedBytes - kernel->staticSharedBytes;
    if (wanted > (int64_t)available)
        return core->fail(FERRY_FAILED, "%u bytes of dynamic shared memory were asked for, but this kernel can have %d",
                          wanted, available);
    RETURN_IF_FAILED(
        CUDA(cuFuncSetAttribute, kernel->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, available));
    kernel->dynamicSharedLimit = available;
    return FERRY_OK;
}

static FerryStatus submitKernel(const FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *launch)
{
    if (launch->sharedBytes > (int64_t)kernel->dynamicSharedLimit)
        RETURN_IF_FAILED(raiseSharedLimit(queue->device, kernel, launch->sharedBytes));
    size_t size = launch->argumentCount * sizeof *launch->arguments;
    void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, (void *)launch->arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                      CU_LAUNCH_PARAM_END};
    return CUDA(cuLaunchKernel, kernel->function, launch->blocks[0], launch->blocks[1], launch->blocks[2],
                launch->threads[0], launch->threads[1], launch->threads[2], launch->sharedBytes, queue->stream, NULL,
                size ? packed : NULL);
}

FerryStatus launchKernel(FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *launch)
{
    return IN_CONTEXT(queue->device, submitKernel(queue, kernel, launch));
}

uint32_t measureSharedBytes(const FerryKernel *kernel)
{
    return (uint32_t)kernel->staticSharedBytes;
}

static FerryStatus readOccupancy(CUdevice device, CUfunction function, uint32_t threadLimit, FerryOccupancy *occupancy)
{
    RETURN_IF_FAILED(
        CUDA(cuFuncGetAttribute, (int *)&occupancy->registersPerThread, CU_FUNC_ATTRIBUTE_NUM_REGS, function));
    RETURN_IF_FAILED(CUDA(cuDeviceGetAttribute, (int *)&occupancy->registersPerUnit,
                          CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, device));
    return CUDA(cuOccupancyMaxPotentialBlockSize, (int *)&occupancy->blocks, (int *)&occupancy->threads, function, NULL,
                0, (int)threadLimit);
}

FerryStatus measureOccupancy(FerryDevice *device, const FerryKernel *kernel, uint32_t threadLimit,
                             FerryOccupancy *occupancy)
{
    return IN_CONTEXT(device, readOccupancy(device->handle, kernel->function, threadLimit, occupancy));
}
