/* The device memory that an image's kernels have asked the host for. The caller serialises its use. */
#ifndef FERRY_RUNTIME_KERNELHEAP_H
#define FERRY_RUNTIME_KERNELHEAP_H

#include "device/device.h"

typedef struct {
    const Device *device;
    Index blocks; /* by the address that the kernel got */
} KernelHeap;

/* The address is zero if the device is full. */
Status allocForKernel(KernelHeap *heap, size_t size, uint64_t *address);
Status freeForKernel(KernelHeap *heap, uint64_t address);
Status destroyKernelHeap(KernelHeap *heap);

#endif
