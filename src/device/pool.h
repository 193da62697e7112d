/* Device memory for mapped data. A large item has a chunk to itself. Small items are cut from arenas, which are
 * chunks of one size: items asked for together lie side by side, so that one copy serves them all, yet each is
 * freed alone. A hole is a free stretch of an arena. */
#ifndef FERRY_DEVICE_POOL_H
#define FERRY_DEVICE_POOL_H

#include "device/chunks.h"

#define MAX_ALIGNMENT (4 * KIB)
#define ARENA_ITEM_LIMIT (512 * KIB)

typedef struct {
    uintptr_t address;
    size_t size;
    size_t padding; /* unused bytes before the address that belong to it; below MAX_ALIGNMENT */
} Storage;

/* Asks for storage.size bytes at an address that leaves `remainder` when divided by `alignment`. */
typedef struct {
    Storage storage; /* the address is zero until it is granted */
    uint32_t alignment;
    uint32_t remainder;
    size_t owner; /* the caller's own tag */
} StorageRequest;

typedef struct {
    size_t threshold;     /* nothing larger is kept for reuse */
    size_t smallLimit;    /* nothing larger is cut from an arena */
    uint32_t allocations; /* counts towards the next sweep */
    Lock lock;            /* guards the holes */
    Index holesByEnd;
    Bins holesBySize;
    Slab holeRecords;
    size_t holeBytes;
    Extent *newestHole;
    Extent *holeAboveNewest; /* null if it is not known */
    Chunks chunks;
} Pool;

/* With its padding. */
static inline Range occupiedBy(Storage storage)
{
    return (Range){storage.address - storage.padding, alignUp(storage.address + storage.size, GRANULE)};
}

static inline bool isSweepNext(const Pool *pool)
{
    return (LOAD(pool->allocations) + 1) % ALLOCATIONS_PER_SWEEP == 0;
}

/* Racing threads may lose a count, which only delays a sweep. */
static inline void countAllocation(Pool *pool)
{
    STORE(pool->allocations, LOAD(pool->allocations) + 1);
}

void initPool(Pool *pool, ChunkCache *cache, size_t threshold);

/* Grants the requests that have no address yet. After a failure some may have one. A retry after
 * exhaustion `mustBeFrugal`: it uses every hole before the driver is asked for more, and no chunk that is too large. */
Status takeFromPool(Pool *pool, StorageRequest *requests, size_t count, bool mustBeFrugal);
Status returnToPool(Pool *pool, const Storage *pieces, size_t count);
/* Gives the driver all that it can. */
Status trimPool(Pool *pool);

#endif
