/* Memory that the program allocates itself, as with omp_target_alloc. Every block is on record, so
 * that a foreign or repeated free is caught, and small freed blocks are kept for the next request. */
#ifndef FERRY_DEVICE_BLOCKS_H
#define FERRY_DEVICE_BLOCKS_H

#include "device/pool.h"

struct Device;
typedef struct UserBlock UserBlock;

enum { MEMORY_KIND_COUNT = FERRY_MEMORY_MANAGED + 1 };

typedef struct {
    size_t cacheLimit;
    size_t largestCached[MEMORY_KIND_COUNT];
    Lock lock;           /* guards the rest */
    UserBlock **buckets; /* by address, the cached blocks too */
    unsigned bucketBits;
    size_t count;
    size_t cachedBytes;
    Slab records;
    UserBlock *cached[MEMORY_KIND_COUNT][BIN_COUNT];
} UserBlocks;

void initUserBlocks(UserBlocks *blocks, const Pool *pool);

/* The size is not zero. */
Status allocUserBlock(struct Device *device, FerryMemoryKind kind, size_t size, void **address);
/* FERRY_NOT_FOUND if the device has no live block at that address. */
Status freeUserBlock(struct Device *device, void *address);
Status dropCachedBlocks(struct Device *device);

#endif
