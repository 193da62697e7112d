#include "device/device.h"

#include "observe/event.h"

#define CACHE_LIMIT (32 * MIB)
#define BLOCK_ALIGNMENT ((size_t)256)

struct UserBlock {
    Storage storage;
    size_t requestedSize; /* zero while it is cached */
    UserBlock *nextInBucket;
    UserBlock *nextCached;
    FerryMemoryKind kind;
    unsigned sizeClass; /* zero if it is never cached */
};

void initUserBlocks(UserBlocks *blocks, size_t poolCeiling, size_t poolThreshold)
{
    initLock(&blocks->lock, RANK_LEAF, NULL);
    blocks->cacheLimit = minSize(CACHE_LIMIT, poolCeiling);
    /* Large device blocks are left to the pool's own cache. Pinned and managed ones have only this one. */
    for (FerryMemoryKind kind = 0; kind < (FerryMemoryKind)MEMORY_KIND_COUNT; kind++)
        blocks->largestCached[kind] = minSize(kind == FERRY_MEMORY_DEVICE ? 128 * KIB : CACHE_LIMIT / 2, poolThreshold);
}

static UserBlock **findLink(const UserBlocks *blocks, uintptr_t address)
{
    UserBlock **link = &blocks->buckets[hashAddress(address, blocks->bucketBits)];
    while (*link && (*link)->storage.address != address)
        link = &(*link)->nextInBucket;
    return link;
}

static void addToBucket(UserBlocks *blocks, UserBlock *block)
{
    UserBlock **bucket = &blocks->buckets[hashAddress(block->storage.address, blocks->bucketBits)];
    block->nextInBucket = *bucket;
    *bucket = block;
}

static void growBuckets(UserBlocks *blocks)
{
    UserBlock **old = blocks->buckets;
    size_t oldCount = old ? (size_t)1 << blocks->bucketBits : 0;
    blocks->bucketBits = old ? blocks->bucketBits + 1 : 8;
    blocks->buckets = (UserBlock **)allocZeroed((size_t)1 << blocks->bucketBits, sizeof(UserBlock *));
    for (size_t at = 0; at < oldCount; at++) {
        for (UserBlock *block = old[at], *next; block; block = next) {
            next = block->nextInBucket;
            addToBucket(blocks, block);
        }
    }
    free((void *)old);
}

static NOINLINE Status allocNewBlock(Device *device, FerryMemoryKind kind, size_t size, unsigned sizeClass,
                                     void **address)
{
    StorageRequest request = {.storage.size = sizeClass ? sizeOfClass(sizeClass) : size};
    if (kind == FERRY_MEMORY_DEVICE) {
        request.alignment = (uint32_t)powerOfTwoAtLeast(minSize(request.storage.size, BLOCK_ALIGNMENT));
        TRY(allocStorage(device, &request, 1));
        *address = (void *)request.storage.address;
    } else {
        TRY(allocDirectly(device, kind, request.storage.size, address));
        request.storage.address = (uintptr_t)*address;
    }
    UserBlocks *blocks = &device->blocks;
    lock(&blocks->lock);
    blocks->cachesUpTo[kind] = blocks->cacheLimit;
    blocks->count++;
    if (blocks->count * 2 > (size_t)1 << blocks->bucketBits)
        growBuckets(blocks);
    UserBlock *block = takeRecord(&blocks->records, sizeof *block);
    *block = (UserBlock){.storage = request.storage, .requestedSize = size, .kind = kind, .sizeClass = sizeClass};
    addToBucket(blocks, block);
    unlock(&blocks->lock);
    return FERRY_OK;
}

static UserBlock *popCached(UserBlocks *blocks, FerryMemoryKind kind, unsigned sizeClass)
{
    UserBlock *block = blocks->cached[kind][sizeClass].first;
    if (block) {
        blocks->cached[kind][sizeClass].first = block->nextCached;
        blocks->cachedBytes -= block->storage.size;
    }
    return block;
}

Status allocUserBlock(Device *device, FerryMemoryKind kind, size_t size, void **address)
{
    unsigned sizeClass = size <= device->blocks.largestCached[kind] ? classAtOrAbove(size) : 0;
    lock(&device->blocks.lock);
    UserBlock *block = popCached(&device->blocks, kind, sizeClass);
    if (block) {
        block->requestedSize = size;
        *address = (void *)block->storage.address;
    }
    unlock(&device->blocks.lock);
    if (!block)
        TRY(allocNewBlock(device, kind, size, sizeClass, address));
    EMIT(.kind = EVENT_USER_ALLOC, .device = device, .deviceAddress = (uintptr_t)*address, .size = size, .value = kind);
    return FERRY_OK;
}

/* The caller holds the lock, and this drops it. */
static NOINLINE Status unlockAndRelease(Device *device, UserBlock *record)
{
    UserBlock block = *record;
    *findLink(&device->blocks, block.storage.address) = block.nextInBucket;
    device->blocks.count--;
    recycleRecord(&device->blocks.records, record);
    unlock(&device->blocks.lock);
    if (block.kind == FERRY_MEMORY_DEVICE)
        return returnToPool(&device->pool, &block.storage, 1);
    Status status =
        device->plugin->release(device->handle, block.kind, (void *)block.storage.address, block.storage.size);
    return status == FERRY_SHUT_DOWN ? FERRY_OK : status;
}

/* Each size class of one kind, or only those that have expired. */
static Status dropCachedKind(Device *device, FerryMemoryKind kind, bool onlyExpired)
{
    UserBlocks *blocks = &device->blocks;
    lock(&blocks->lock);
    for (unsigned sizeClass = 0; sizeClass < BIN_COUNT && blocks->cachedBytes; sizeClass++) {
        CachedBlocks *cached = &blocks->cached[kind][sizeClass];
        if (!cached->first || (onlyExpired && !hasExpired(&cached->expiry, blocks->now)))
            continue;
        if (onlyExpired)
            doublePatience(&cached->expiry);
        while (cached->first) {
            TRY(unlockAndRelease(device, popCached(blocks, kind, sizeClass)));
            lock(&blocks->lock);
        }
    }
    unlock(&blocks->lock);
    return FERRY_OK;
}

/* The caller holds the lock, and this drops it. Device blocks overflow the cache when the program frees a great many.
 * The cached ones may then be all that keeps each arena from being empty, so none is cached until the next allocation.
 */
static NOINLINE Status unlockAndBypassCache(Device *device, UserBlock *block)
{
    size_t *cachesUpTo = &device->blocks.cachesUpTo[FERRY_MEMORY_DEVICE];
    bool hasOverflowed = block->sizeClass && block->kind == FERRY_MEMORY_DEVICE && *cachesUpTo;
    if (hasOverflowed)
        *cachesUpTo = 0;
    TRY(unlockAndRelease(device, block));
    return hasOverflowed ? dropCachedKind(device, FERRY_MEMORY_DEVICE, false) : FERRY_OK;
}

Status freeUserBlock(Device *device, void *address)
{
    UserBlocks *blocks = &device->blocks;
    lock(&blocks->lock);
    UserBlock *block = blocks->buckets ? *findLink(blocks, (uintptr_t)address) : NULL;
    if (UNLIKELY(!block || !block->requestedSize)) {
        unlock(&blocks->lock);
        return fail(FERRY_NOT_FOUND,
                    block ? "%p has been freed already"
                          : "%p was not allocated on this device, or has been freed already",
                    address);
    }
    size_t size = block->requestedSize;
    block->requestedSize = 0;
    if (OBSERVING) { /* emitted before the block is cached, when another thread could be given its address */
        unlock(&blocks->lock);
        emit(&(Event){.kind = EVENT_USER_FREE,
                      .device = device,
                      .deviceAddress = (uintptr_t)address,
                      .size = size,
                      .value = block->kind});
        lock(&blocks->lock);
    }
    if (!block->sizeClass || blocks->cachedBytes + block->storage.size > blocks->cachesUpTo[block->kind])
        return unlockAndBypassCache(device, block);
    CachedBlocks *cached = &blocks->cached[block->kind][block->sizeClass];
    block->nextCached = cached->first;
    cached->first = block;
    cached->expiry.neededAt = blocks->now;
    blocks->cachedBytes += block->storage.size;
    unlock(&blocks->lock);
    return FERRY_OK;
}

bool overlapsUserBlock(Device *device, Range range)
{
    UserBlocks *blocks = &device->blocks;
    bool overlaps = false;
    lock(&blocks->lock);
    for (size_t at = 0; blocks->count && !overlaps && at < (size_t)1 << blocks->bucketBits; at++)
        for (const UserBlock *block = blocks->buckets[at]; block; block = block->nextInBucket)
            overlaps |= block->requestedSize && rangesOverlap(occupiedBy(block->storage), range);
    unlock(&blocks->lock);
    return overlaps;
}

static Status dropCached(Device *device, bool onlyExpired)
{
    for (FerryMemoryKind kind = 0; kind < (FerryMemoryKind)MEMORY_KIND_COUNT; kind++)
        TRY(dropCachedKind(device, kind, onlyExpired));
    return FERRY_OK;
}

Status dropCachedBlocks(Device *device)
{
    return dropCached(device, false);
}

Status sweepUserBlocks(Device *device)
{
    lock(&device->blocks.lock);
    device->blocks.now++;
    unlock(&device->blocks.lock);
    return dropCached(device, true);
}
