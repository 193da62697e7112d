#include "runtime/kernelheap.h"

#include "dialect/rpc.h"

typedef struct {
    void *base;
    size_t size;
} Block;

static Status allocBlock(const Device *device, Block *block)
{
    return device->plugin->allocate(device->handle, FERRY_MEMORY_DEVICE, block->size, &block->base);
}

static Status releaseBlock(const Device *device, const Block *block)
{
    return device->plugin->release(device->handle, FERRY_MEMORY_DEVICE, block->base, block->size);
}

/* Drivers align large blocks of their own accord, but do not promise to. */
static Status allocAligned(const Device *device, Block *block, size_t alignment)
{
    TRY(allocBlock(device, block));
    if ((uintptr_t)block->base % alignment == 0)
        return FERRY_OK;
    TRY(releaseBlock(device, block));
    block->size += alignment;
    return allocBlock(device, block);
}

Status allocForKernel(KernelHeap *heap, size_t size, uint64_t *address)
{
    *address = 0;
    /* Its driver may wait for the kernel that is waiting for us. There, the library's malloc is the driver's. */
    if (heap->device->info.vendor == FERRY_VENDOR_NVIDIA)
        return fail(FERRY_UNSUPPORTED,
                    "it asked the host for memory, as calloc does, and on NVIDIA GPUs only malloc works");
    if (size == 0 || size > PTRDIFF_MAX)
        return FERRY_OK;
    size_t alignment = size >= SLAB_BYTES ? SLAB_BYTES : 1;
    Block block = {.size = size};
    Status status = allocAligned(heap->device, &block, alignment);
    if (status != FERRY_OK)
        return status == FERRY_OUT_OF_MEMORY ? FERRY_OK : status;
    *address = divideUp((uintptr_t)block.base, alignment) * alignment;
    Block *kept = allocZeroed(1, sizeof *kept);
    *kept = block;
    insertKey(&heap->blocks, *address, kept);
    return FERRY_OK;
}

Status freeForKernel(KernelHeap *heap, uint64_t address)
{
    if (!address)
        return FERRY_OK;
    Block *block = findExactly(&heap->blocks, address);
    if (!block)
        return fail(FERRY_FAILED, "it freed %#zx, which is not from its malloc, or has been freed already", address);
    removeKey(&heap->blocks, address);
    Status status = releaseBlock(heap->device, block);
    free(block);
    return status;
}

Status destroyKernelHeap(KernelHeap *heap)
{
    FOR_EACH_HIT (hit, &heap->blocks)
        TRY(freeForKernel(heap, hit.key));
    destroyIndex(&heap->blocks);
    return FERRY_OK;
}
