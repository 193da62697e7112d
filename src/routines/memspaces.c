/* OpenMP 6.0's memory spaces and allocators for devices, such as omp_get_device_allocator. libomp has the routines.
 * It asks which storage resources suit a set of devices, and passes on the requests for memory from those. */
#include "abi/exports.h"
#include "support/index.h"

void *omp_target_alloc(size_t size, int number);
void *llvm_omp_target_alloc_shared(size_t size, int number);
void omp_target_free(void *address, int number);

/* The beginnings of what libomp's handles point at. */
typedef struct {
    uintptr_t predefinedSpace;
    int resourceCount;
    const int *resources;
} MemorySpace;

typedef struct Allocator {
    const MemorySpace *space;
    void *unused;
    size_t alignment;
    uintptr_t fallback;
    struct Allocator *fallbackAllocator;
    uint64_t poolSize; /* zero for no limit */
    uint64_t poolUsed;
} Allocator;

enum { FALLBACK_ABORT = 13, FALLBACK_ALLOCATOR = 14, LAST_PREDEFINED_HANDLE = 1024 };

/* A resource's number is twice that of the device that allocates, plus one of these. */
enum { RESOURCE_OWN, RESOURCE_SHARED, RESOURCE_KINDS, NO_RESOURCE = -1 };

typedef struct {
    void *base; /* before it was aligned */
    size_t size;
    Allocator *allocator;
} Block;

static Index blocks;
DEFINE_LOCK(blocksLock, RANK_LEAF, NULL);

/* The one resource that all of them can reach. A GPU's managed memory also serves the host and CPU devices. */
static int chooseResource(int count, const int *numbers, bool includesHost)
{
    const Device *owner = NULL;
    bool isShared = includesHost;
    for (int at = 0; at < count; at++) {
        isShared |= numbers[at] != numbers[0];
        if (isHostNumber(numbers[at]))
            continue;
        if (numbers[at] < 0 || numbers[at] >= countTargets())
            return NO_RESOURCE;
        const Device *device = requireDevice(numbers[at], "finding a memory space");
        if (!owner || owner->info.hostAddressable)
            owner = device;
        else if (!device->info.hostAddressable && device->info.vendor != owner->info.vendor)
            return NO_RESOURCE;
    }
    if (!owner)
        return countTargets() * RESOURCE_KINDS + RESOURCE_OWN;
    return owner->number * RESOURCE_KINDS + (isShared ? RESOURCE_SHARED : RESOURCE_OWN);
}

/* Gives their count. A device has one kind of memory for all the predefined spaces. */
ENTRY_POINT(int __tgt_get_mem_resources(int count, const int *numbers, int includesHost, uintptr_t space,
                                        int *resources))
{
    (void)space;
    int resource = chooseResource(count, numbers, includesHost);
    if (resource == NO_RESOURCE)
        return 0;
    if (resources)
        resources[0] = resource;
    return 1;
}

static int resourceOf(const Allocator *allocator)
{
    return allocator->space->resources[0];
}

static void *allocateFrom(Allocator *allocator, size_t size)
{
    size_t alignment = maxSize(allocator->alignment, 1);
    if (size > PTRDIFF_MAX || alignment > PTRDIFF_MAX)
        return NULL;
    uint64_t usedBefore = FETCH_ADD(allocator->poolUsed, size);
    bool fitsPool = !allocator->poolSize || usedBefore + size <= allocator->poolSize;
    int resource = resourceOf(allocator);
    __auto_type allocate = resource % RESOURCE_KINDS == RESOURCE_OWN ? omp_target_alloc : llvm_omp_target_alloc_shared;
    void *base = fitsPool ? allocate(size + alignment - 1, resource / RESOURCE_KINDS) : NULL;
    if (!base) {
        FETCH_ADD(allocator->poolUsed, -size);
        return NULL;
    }
    uintptr_t address = divideUp((uintptr_t)base, alignment) * alignment;
    Block *block = allocZeroed(1, sizeof *block);
    *block = (Block){base, size, allocator};
    lock(&blocksLock);
    insertKey(&blocks, address, block);
    unlock(&blocksLock);
    return (void *)address;
}

static bool isForDevices(const Allocator *allocator)
{
    return (uintptr_t)allocator > LAST_PREDEFINED_HANDLE && (uintptr_t)allocator->space > LAST_PREDEFINED_HANDLE;
}

/* There is no falling back to the host's memory, which a kernel could not use. */
ENTRY_POINT(void *__tgt_omp_alloc(size_t size, Allocator *allocator))
{
    void *address = allocateFrom(allocator, size);
    while (!address && allocator->fallback == FALLBACK_ALLOCATOR && isForDevices(allocator->fallbackAllocator)) {
        allocator = allocator->fallbackAllocator;
        address = allocateFrom(allocator, size);
    }
    if (!address && allocator->fallback == FALLBACK_ABORT) {
        fail(FERRY_OUT_OF_MEMORY, "an allocator whose fallback is abort_fb has no room for %zu bytes", size);
        abandonRoutine("omp_alloc");
    }
    return address;
}

ENTRY_POINT(void __tgt_omp_free(void *address, Allocator *allocator))
{
    (void)allocator; /* the block may be from its fallback */
    lock(&blocksLock);
    Block *block = findExactly(&blocks, (uintptr_t)address);
    if (block)
        removeKey(&blocks, (uintptr_t)address);
    unlock(&blocksLock);
    if (!block) {
        fail(FERRY_NOT_FOUND, "%p is not from a device's allocator, or has been freed already", address);
        abandonRoutine("omp_free");
    }
    FETCH_ADD(block->allocator->poolUsed, -block->size);
    omp_target_free(block->base, resourceOf(block->allocator) / RESOURCE_KINDS);
    free(block);
}

/* The most that dyn_groupprivate can have without its fallback. Only a GPU has such memory. */
ENTRY_POINT(size_t omp_get_gprivate_limit(int number, int accessGroup))
{
    enum { ACCESS_CONTENTION_GROUP = 0 };
    const Device *device = requireDevice(number, __func__);
    return device && accessGroup == ACCESS_CONTENTION_GROUP ? device->info.maxSharedBytes : 0;
}
