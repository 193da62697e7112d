/* Memory that the program allocates itself, as with omp_target_alloc. Every block is on record, so
 * that a foreign or repeated free is caught, and small freed blocks are kept for the next request. */
#ifndef FERRY_DEVICE_BLOCKS_H
#define FERRY_DEVICE_BLOCKS_H

#include "device/pool.h"

struct Device;
typedef struct UserBlock UserBlock;

enum { MEMORY_KIND_COUNT = FERRY_MEMORY_MANAGED + 1 };

/* Freed blocks of one kind and size class, the latest first. */
typedef struct {
    UserBlock *first;
    Expiry expiry;
} CachedBlocks;

typedef struct {
    size_t cacheLimit;
    size_t largestCached[MEMORY_KIND_COUNT];
    Lock lock;           /* guards the rest */
    UserBlock **buckets; /* by address, the cached blocks too */
    unsigned bucketBits;
    size_t count;
    size_t cachedBytes;
    size_t cachesUpTo[MEMORY_KIND_COUNT]; /* cacheLimit, or zero while freed blocks of that kind bypass the cache */
    uint32_t now;                         /* in sweeps */
    Slab records;
    CachedBlocks cached[MEMORY_KIND_COUNT][BIN_COUNT];
} UserBlocks;

void initUserBlocks(UserBlocks *blocks, size_t poolCeiling, size_t poolThreshold);

/* The size is not zero. */
Status allocUserBlock(struct Device *device, FerryMemoryKind kind, size_t size, void **address);
/* FERRY_NOT_FOUND if the device has no live block at that address. */
Status freeUserBlock(struct Device *device, void *address);
/* It looks at every block that the program has. */
bool overlapsUserBlock(struct Device *device, Range range);
Status dropCachedBlocks(struct Device *device);
/* Drops those of the sizes that the program has stopped using. */
Status sweepUserBlocks(struct Device *device);

#endif
