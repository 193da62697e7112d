#include "memory.h"

#include "device.h"

FerryStatus allocateMemory(FerryDevice *device, FerryMemoryKind kind, size_t size, void **address)
{
    if (kind == FERRY_MEMORY_PINNED)
        return IN_CONTEXT(device, CUDA(cuMemAllocHost_v2, address, size));
    CUdeviceptr pointer = 0;
    FerryStatus status =
        IN_CONTEXT(device, kind == FERRY_MEMORY_MANAGED ? CUDA(cuMemAllocManaged, &pointer, size, CU_MEM_ATTACH_GLOBAL)
                                                        : CUDA(cuMemAlloc_v2, &pointer, size));
    *address = (void *)pointer;
    return status;
}

FerryStatus releaseMemory(FerryDevice *device, FerryMemoryKind kind, void *address, size_t size)
{
    (void)size;
    return IN_CONTEXT(device, kind == FERRY_MEMORY_PINNED ? CUDA(cuMemFreeHost, address)
                                                          : CUDA(cuMemFree_v2, (CUdeviceptr)address));
}

size_t measureFreeMemory(FerryDevice *device)
{
    size_t freeBytes = 0, totalBytes = 0;
    return IN_CONTEXT(device, CUDA(cuMemGetInfo_v2, &freeBytes, &totalBytes)) == FERRY_OK ? freeBytes : SIZE_MAX;
}

/* In a thread's default mode, freeing memory would ruin a graph that another thread is capturing. */
bool allowBackgroundCalls(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    return !driverIsInParent && CUDA(cuThreadExchangeStreamCaptureMode, &mode) == FERRY_OK;
}

FerryStatus lockHost(FerryDevice *device, void *address, size_t size)
{
    return IN_CONTEXT(device, CUDA(cuMemHostRegister_v2, address, size, CU_MEMHOSTREGISTER_PORTABLE));
}

FerryStatus unlockHost(FerryDevice *device, void *address)
{
    return IN_CONTEXT(device, CUDA(cuMemHostUnregister, address));
}

bool isPinned(FerryDevice *device, const void *address, size_t size)
{
    /* The driver leaves the range alone for memory that it does not know. */
    unsigned type = 0;
    CUdeviceptr begin = 0;
    size_t length = 0;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {&type, &begin, &length};
    if (IN_CONTEXT(device, CUDA(cuPointerGetAttributes, 3, attributes, answers, (CUdeviceptr)address)) != FERRY_OK)
        return false;
    size_t offset = (CUdeviceptr)address - begin;
    return type == CU_MEMORYTYPE_HOST && offset < length && size <= length - offset;
}

bool isDriverMemory(FerryDevice *device, const void *address)
{
    unsigned type = 0;
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    void *answer = &type;
    FerryStatus status = IN_CONTEXT(device, CUDA(cuPointerGetAttributes, 1, &attribute, &answer, (CUdeviceptr)address));
    return status != FERRY_OK || type != 0;
}
