/* Allocation, page locking, and which agent may reach which memory. */
#ifndef FERRY_AMDGPU_MEMORY_H
#define FERRY_AMDGPU_MEMORY_H

#include "device.h"

FerryStatus allocate(FerryDevice *device, FerryMemoryKind kind, size_t size, void **address);
FerryStatus release(FerryDevice *device, FerryMemoryKind kind, void *address, size_t size);
size_t measureFreeMemory(FerryDevice *device);
bool allowBackgroundCalls(void);
FerryStatus lockHost(FerryDevice *device, void *address, size_t size);
FerryStatus unlockHost(FerryDevice *device, void *address);
bool isPinned(FerryDevice *device, const void *address, size_t size);
bool isDriverMemory(FerryDevice *device, const void *address);

/* Host memory that every GPU can reach. */
FerryStatus allocateForGpus(hsa_amd_memory_pool_t pool, size_t size, void **address);
/* Where GPUs see a pinned or locked host address. For locked memory that can be somewhere else. */
FerryStatus findGpuAddress(const void *host, void **gpu);
/* Lets `peer` reach the allocation of `owner` that holds `address`, or gives FERRY_UNSUPPORTED. */
FerryStatus sharePeerMemory(const FerryDevice *owner, const void *address, const FerryDevice *peer);
/* Whether it is the program's own memory, locked or not, which the runtime did not allocate. */
bool isOrdinaryMemory(const void *address);

#endif
