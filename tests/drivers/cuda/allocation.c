/* Allocation and pinning. Freeing does not wait for queued work, which aborts if it finds its memory gone. */
#include "../common/memory.h"
#include "stream.h"

static CUresult allocate(RegionKind kind, size_t size, void **address)
{
    if (size == 0)
        return CUDA_ERROR_INVALID_VALUE;
    *address = allocateRegion(deviceOfContext(currentContext), kind, size);
    return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult allocatePointer(RegionKind kind, size_t size, CUdeviceptr *pointer)
{
    void *address = NULL;
    CUresult result = allocate(kind, size, &address);
    *pointer = (CUdeviceptr)address;
    return result;
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t size)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu", size);
    return allocatePointer(REGION_DEVICE, size, pointer);
}

CUresult cuMemAllocAsync(CUdeviceptr *pointer, size_t size, CUstream stream)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu stream=%p", size, (void *)stream);
    return allocatePointer(REGION_DEVICE, size, pointer);
}

CUresult cuMemAllocManaged(CUdeviceptr *pointer, size_t size, unsigned flags)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu", size);
    if (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST)
        misuse("cuMemAllocManaged: %u is not an attachment flag", flags);
    return allocatePointer(REGION_MANAGED, size, pointer);
}

CUresult cuMemAllocHost(void **address, size_t size)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu", size);
    return allocate(REGION_PINNED, size, address);
}

static size_t sizeOfRegionAt(const void *address)
{
    Region region;
    return !isForkedChild() && findRegion(address, 1, &region) ? region.size : 0;
}

CUresult cuMemFree(CUdeviceptr pointer)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu", sizeOfRegionAt((void *)pointer));
    if (pointer)
        releaseRegion(__func__, REGION_DEVICE | REGION_MANAGED, (void *)pointer);
    return CUDA_SUCCESS;
}

typedef struct {
    Work work;
    void *address;
} Release;

static CUresult runRelease(Work *work)
{
    releaseRegion(work->call, REGION_DEVICE, ((Release *)work)->address);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeAsync(CUdeviceptr pointer, CUstream stream)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu stream=%p", sizeOfRegionAt((void *)pointer), (void *)stream);
    Release *release = allocateOrAbort(sizeof *release);
    release->address = (void *)pointer;
    enqueue(stream, &release->work, runRelease);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *address)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu", sizeOfRegionAt(address));
    releaseRegion(__func__, REGION_PINNED, address);
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *available, size_t *total)
{
    ENTER(NEEDS_CONTEXT, "");
    *total = deviceMemoryBytes();
    *available = deviceBytesFree(deviceOfContext(currentContext));
    return CUDA_SUCCESS;
}

/* Graph capture is not modelled, so the mode has no effect. */
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    static _Thread_local CUstreamCaptureMode current = CU_STREAM_CAPTURE_MODE_GLOBAL;
    ENTER(NEEDS_INIT, "mode=%d", *mode);
    CUstreamCaptureMode former = current;
    current = *mode;
    *mode = former;
    return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void *address, size_t size, unsigned flags)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu flags=%u", size, flags);
    if (!address || size == 0)
        return CUDA_ERROR_INVALID_VALUE;
    return addRegion(deviceOfContext(currentContext), REGION_LOCKED, address, size)
               ? CUDA_SUCCESS
               : CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
}

CUresult cuMemHostUnregister(void *address)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu", sizeOfRegionAt(address));
    if (sizeOfRegionAt(address) == 0)
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    releaseRegion(__func__, REGION_LOCKED, address);
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pointer, void *address, unsigned flags)
{
    ENTER(NEEDS_CONTEXT, "");
    Region region;
    if (flags || !findRegion(address, 1, &region) || !(region.kind & REGION_ON_HOST))
        return CUDA_ERROR_INVALID_VALUE;
    *pointer = (CUdeviceptr)address;
    return CUDA_SUCCESS;
}

/* NVIDIA's driver gives type zero for memory that it does not know, and does not write the range. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **answers, CUdeviceptr pointer)
{
    ENTER(NEEDS_INIT, "");
    Region region;
    bool known = findRegion((void *)pointer, 1, &region);
    for (unsigned i = 0; i < count; i++) {
        switch (attributes[i]) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
            *(unsigned *)answers[i] = !known                         ? 0
                                      : region.kind & REGION_ON_HOST ? CU_MEMORYTYPE_HOST
                                                                     : CU_MEMORYTYPE_DEVICE;
            break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
            if (known)
                *(CUdeviceptr *)answers[i] = (CUdeviceptr)region.begin;
            break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
            if (known)
                *(size_t *)answers[i] = region.size;
            break;
        default:
            misuse("cuPointerGetAttributes: attribute %d is not modelled", attributes[i]);
        }
    }
    return CUDA_SUCCESS;
}
