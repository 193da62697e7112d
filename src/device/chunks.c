#include "device/chunks.h"

#include "support/log.h"

enum { CANDIDATES_PER_BIN = 16 };

struct Chunk {
    Extent extent; /* first, so that the bins' pointer is ours */
    TAILQ_ENTRY(Chunk) byAge;
};

void initChunks(Chunks *chunks, const FerryPlugin *plugin, FerryDevice *device, size_t idleLimit)
{
    chunks->plugin = plugin;
    chunks->device = device;
    chunks->idleLimit = idleLimit;
    TAILQ_INIT(&chunks->idleByAge);
    initLock(&chunks->lock, RANK_LEAF, NULL);
}

static Chunk *findIdle(Chunks *chunks, size_t size, size_t slack)
{
    Extent *extent = LIST_FIRST(&chunks->idleBySize.lists[classAtOrBelow(size)]);
    for (unsigned tried = 0; extent && tried < CANDIDATES_PER_BIN; tried++, extent = LIST_NEXT(extent, inBin))
        if (sizeOfExtent(extent) >= size && sizeOfExtent(extent) - size <= slack)
            return (Chunk *)extent;
    extent = findFitting(&chunks->idleBySize, size);
    return extent && sizeOfExtent(extent) - size <= slack ? (Chunk *)extent : NULL;
}

static void stopIdling(Chunks *chunks, Chunk *chunk)
{
    removeFromBins(&chunks->idleBySize, &chunk->extent);
    TAILQ_REMOVE(&chunks->idleByAge, chunk, byAge);
    chunks->idleBytes -= sizeOfExtent(&chunk->extent);
}

Status takeChunk(Chunks *chunks, size_t size, size_t slack, uintptr_t *address)
{
    lock(&chunks->lock);
    Chunk *chunk = findIdle(chunks, size, slack);
    if (chunk)
        stopIdling(chunks, chunk);
    unlock(&chunks->lock);
    if (!chunk) {
        void *memory;
        TRY(chunks->plugin->allocate(chunks->device, FERRY_MEMORY_DEVICE, size, &memory));
        debug("the pool took %zu bytes at %p from the driver", size, memory);
        chunk = allocZeroed(1, sizeof *chunk);
        chunk->extent = (Extent){.begin = (uintptr_t)memory, .end = (uintptr_t)memory + size};
        lock(&chunks->lock);
        insertKey(&chunks->byAddress, chunk->extent.begin, chunk);
        STORE(chunks->totalBytes, chunks->totalBytes + size);
        unlock(&chunks->lock);
    }
    *address = chunk->extent.begin;
    return FERRY_OK;
}

/* The caller holds the lock, and this drops it. */
static Status unlockAndRelease(Chunks *chunks, Chunk *chunk)
{
    void *memory = (void *)chunk->extent.begin;
    size_t size = sizeOfExtent(&chunk->extent);
    removeKey(&chunks->byAddress, chunk->extent.begin);
    STORE(chunks->totalBytes, chunks->totalBytes - size);
    unlock(&chunks->lock);
    free(chunk);
    debug("the pool gave %zu bytes at %p back to the driver", size, memory);
    Status status = chunks->plugin->release(chunks->device, FERRY_MEMORY_DEVICE, memory, size);
    return status == FERRY_SHUT_DOWN ? FERRY_OK : status;
}

Status releaseIdleChunks(Chunks *chunks, size_t bytesToKeep)
{
    for (;;) {
        lock(&chunks->lock);
        if (chunks->idleBytes <= bytesToKeep) {
            unlock(&chunks->lock);
            return FERRY_OK;
        }
        Chunk *oldest = TAILQ_FIRST(&chunks->idleByAge);
        stopIdling(chunks, oldest);
        TRY(unlockAndRelease(chunks, oldest));
    }
}

Status returnChunk(Chunks *chunks, uintptr_t address, bool mayBeKept)
{
    lock(&chunks->lock);
    Chunk *chunk = findAtOrBelow(&chunks->byAddress, address).value;
    if (!mayBeKept || sizeOfExtent(&chunk->extent) > chunks->idleLimit)
        return unlockAndRelease(chunks, chunk);
    addToBins(&chunks->idleBySize, &chunk->extent);
    TAILQ_INSERT_TAIL(&chunks->idleByAge, chunk, byAge);
    chunks->idleBytes += sizeOfExtent(&chunk->extent);
    bool isOverLimit = chunks->idleBytes > chunks->idleLimit;
    unlock(&chunks->lock);
    return isOverLimit ? releaseIdleChunks(chunks, chunks->idleLimit) : FERRY_OK;
}

uintptr_t findChunkEnd(Chunks *chunks, uintptr_t address)
{
    lock(&chunks->lock);
    const Chunk *chunk = findAtOrBelow(&chunks->byAddress, address).value;
    uintptr_t end = chunk && address < chunk->extent.end ? chunk->extent.end : 0;
    unlock(&chunks->lock);
    return end;
}
