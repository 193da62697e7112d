/* A chunk is one allocation of device memory that the driver has made for a pool. When the pool returns it, it is
 * idle, and waits in a cache for the next request for as long as the budget allows. */
#ifndef FERRY_DEVICE_CHUNKS_H
#define FERRY_DEVICE_CHUNKS_H

#include "device/bins.h"
#include "device/budget.h"
#include "support/index.h"
#include "support/lock.h"
#include "support/status.h"

typedef struct Chunk Chunk;

/* The chunks of one memory. Each GPU has its own, and the CPU devices share the host's. */
typedef struct {
    const FerryPlugin *plugin;
    FerryDevice *device;
    Lock lock; /* guards the rest; never held across a driver call */
    Index byAddress;
    Range span; /* of all the chunks that it has had; its ends are atomic */
    Bins idleBySize;
    TAILQ_HEAD(ChunkList, Chunk) idleByAge;
    Budget budget;
} ChunkCache;

/* The one that the CPU devices share. Null until one of them has started. */
extern ChunkCache *hostChunkCache;

/* One device's use of a cache. */
typedef struct {
    ChunkCache *cache;
    size_t totalBytes; /* in use; changed under the cache's lock */
} Chunks;

/* It lasts as long as the process. `isFixed` is as in Budget. */
ChunkCache *createChunkCache(const FerryPlugin *plugin, FerryDevice *device, size_t ceiling, bool isFixed);
void raiseCeiling(ChunkCache *cache, size_t bytes);

/* At least `size` bytes, and at most `slack` more. */
Status takeChunk(Chunks *chunks, size_t size, size_t slack, uintptr_t *address);
/* The address is any inside the chunk. */
Status returnChunk(Chunks *chunks, uintptr_t address, bool mayBeKept);

Status releaseIdleChunks(ChunkCache *cache);
/* Gives back the chunks that have been idle for too long. A timed sweep also sees what others have taken since. */
Status sweepChunks(ChunkCache *cache, bool isTimed);

/* The chunk that holds an address in use, or an empty range at zero if none does. */
Range findChunkAround(Chunks *chunks, uintptr_t address);
/* No chunk lies outside it. */
static inline Range findChunkSpan(const Chunks *chunks)
{
    uintptr_t end = LOAD(chunks->cache->span.end);
    return (Range){minSize(LOAD(chunks->cache->span.begin), end), end};
}

/* Tells the plugin, if it cares and has not been told, that every page of a range is about to be written. Does
 * nothing for a range outside the cache's chunks. */
void announceDenseUse(ChunkCache *cache, Range range);

#endif
