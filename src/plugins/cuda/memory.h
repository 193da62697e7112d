/* Allocation and pinning. */
#ifndef FERRY_CUDA_MEMORY_H
#define FERRY_CUDA_MEMORY_H

#include <ferry/plugin.h>

FerryStatus allocateMemory(FerryDevice *device, FerryMemoryKind kind, size_t size, void **address);
FerryStatus releaseMemory(FerryDevice *device, FerryMemoryKind kind, void *address, size_t size);
size_t measureFreeMemory(FerryDevice *device);
bool allowBackgroundCalls(void);
FerryStatus lockHost(FerryDevice *device, void *address, size_t size);
FerryStatus unlockHost(FerryDevice *device, void *address);
bool isPinned(FerryDevice *device, const void *address, size_t size);
bool isDriverMemory(FerryDevice *device, const void *address);

#endif
