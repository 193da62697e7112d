/* A heap for AMD GPUs, whose driver has none, in a pool that the host provides.
 *
 * Sizes are rounded up to a power of two, and each size has a list of freed blocks. Nothing takes a
 * lock, since a lane cannot wait for another of its wavefront. */
#include "heap.h"

#define UNIT 16
#define SIZE_CLASSES 32

/* A block is known by the number of its first unit after this header, so 0 is no block. */
typedef struct {
    _Alignas(UNIT) uint32_t sizeClass;
    uint32_t nextFree;
} Header;

HOST_VISIBLE MemoryPool __omp_rtl_device_memory_pool;

static uint64_t unitsUsed;
/* The first block, and above it a count of changes, which shows up a list that changed and changed back. */
static uint64_t freeLists[SIZE_CLASSES];

INLINE Header *headerOf(uint32_t block)
{
    return (Header *)__omp_rtl_device_memory_pool.begin + block - 1;
}

INLINE uint64_t listStartingAt(uint32_t block, uint64_t before)
{
    return ((before >> 32) + 1) << 32 | block;
}

INLINE uint32_t takeFreedBlock(uint32_t sizeClass)
{
    uint64_t list = ATOMIC_LOAD(freeLists[sizeClass], fenceDevice);
    while ((uint32_t)list) {
        uint32_t next = ATOMIC_LOAD(headerOf((uint32_t)list)->nextFree, fenceDevice);
        if (ATOMIC_REPLACE(freeLists[sizeClass], list, listStartingAt(next, list), fenceDevice))
            break;
    }
    return (uint32_t)list;
}

INLINE uint32_t takeNewBlock(uint32_t sizeClass)
{
    uint64_t units = (1ull << sizeClass) + 1, limit = smallerOf(__omp_rtl_device_memory_pool.size / UNIT, UINT32_MAX);
    for (uint64_t used = ATOMIC_LOAD(unitsUsed, fenceDevice); used + units <= limit;) {
        if (ATOMIC_REPLACE(unitsUsed, used, used + units, fenceDevice)) {
            headerOf((uint32_t)used + 1)->sizeClass = sizeClass;
            return (uint32_t)used + 1;
        }
    }
    return 0;
}

OUT_OF_LINE void *allocateFromPool(size_t size)
{
    uint32_t sizeClass = size <= UNIT ? 0 : 64 - __builtin_clzll((size - 1) / UNIT);
    if (sizeClass >= SIZE_CLASSES)
        return NULL;
    uint32_t block = takeFreedBlock(sizeClass);
    if (!block)
        block = takeNewBlock(sizeClass);
    for (uint32_t larger = sizeClass + 1; !block && larger < SIZE_CLASSES; larger++)
        block = takeFreedBlock(larger);
    return block ? headerOf(block) + 1 : NULL;
}

OUT_OF_LINE void returnToPool(void *address)
{
    if (!address)
        return;
    uint32_t block = (uint32_t)((Header *)address - (Header *)__omp_rtl_device_memory_pool.begin);
    uint64_t *place = &freeLists[headerOf(block)->sizeClass], list = ATOMIC_LOAD(*place, fenceDevice);
    do
        ATOMIC_STORE(headerOf(block)->nextFree, (uint32_t)list, fenceDevice);
    while (!ATOMIC_REPLACE(*place, list, listStartingAt(block, list), fenceDevice));
}

#ifdef __AMDGPU__
__attribute__((weak)) void *malloc(size_t size)
{
    return allocateFromPool(size);
}

__attribute__((weak)) void free(void *address)
{
    returnToPool(address);
}
#endif
