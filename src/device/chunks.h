/* The allocations that the driver has made for a pool, and the cache of those that are idle. */
#ifndef FERRY_DEVICE_CHUNKS_H
#define FERRY_DEVICE_CHUNKS_H

#include "device/bins.h"
#include "support/index.h"
#include "support/lock.h"
#include "support/status.h"

typedef struct Chunk Chunk;

typedef struct {
    const FerryPlugin *plugin;
    FerryDevice *device;
    size_t idleLimit;
    Lock lock; /* guards the rest; never held across a driver call */
    Index byAddress;
    Bins idleBySize;
    TAILQ_HEAD(, Chunk) idleByAge;
    size_t idleBytes;
    size_t totalBytes;
} Chunks;

void initChunks(Chunks *chunks, const FerryPlugin *plugin, FerryDevice *device, size_t idleLimit);

/* At least `size` bytes, and at most `slack` more. */
Status takeChunk(Chunks *chunks, size_t size, size_t slack, uintptr_t *address);
/* The address is any inside the chunk. */
Status returnChunk(Chunks *chunks, uintptr_t address, bool mayBeKept);
Status releaseIdleChunks(Chunks *chunks, size_t bytesToKeep);

/* The end of the chunk that holds an address in use, or zero if none does. */
uintptr_t findChunkEnd(Chunks *chunks, uintptr_t address);

#endif
