#include "device/chunks.h"

#include "support/log.h"

enum { CANDIDATES_PER_BIN = 16 };

/* A second thread makes every lock of the process dearer, so less idle memory than this does not start the timer. */
#define TIMER_MINIMUM (32 * MIB)

struct Chunk {
    Extent extent; /* first, so that the bins' pointer is ours */
    TAILQ_ENTRY(Chunk) byAge;
    uint32_t idleSince; /* in sweeps */
    Range dense;        /* the part that announceDenseUse last told the plugin of */
};

ChunkCache *hostChunkCache;

ChunkCache *createChunkCache(const FerryPlugin *plugin, FerryDevice *device, size_t ceiling, bool isFixed)
{
    ChunkCache *cache = allocCacheLines(sizeof *cache);
    cache->plugin = plugin;
    cache->device = device;
    cache->span.begin = UINTPTR_MAX;
    TAILQ_INIT(&cache->idleByAge);
    initBudget(&cache->budget, ceiling, isFixed);
    initLock(&cache->lock, RANK_LEAF, NULL);
    return cache;
}

void raiseCeiling(ChunkCache *cache, size_t bytes)
{
    lock(&cache->lock);
    cache->budget.ceiling += minSize(bytes, SIZE_MAX - cache->budget.ceiling);
    unlock(&cache->lock);
}

/* The static functions below are called with the lock held and return with it held. Those that call the driver
 * drop it meanwhile. */

static Chunk *findIdleInBin(const ChunkCache *cache, unsigned bin, size_t smallest, size_t largest)
{
    Extent *extent = LIST_FIRST(&cache->idleBySize.lists[bin]);
    for (unsigned tried = 0; extent && tried < CANDIDATES_PER_BIN; tried++, extent = LIST_NEXT(extent, inBin))
        if (sizeOfExtent(extent) >= smallest && sizeOfExtent(extent) <= largest)
            return (Chunk *)extent;
    return NULL;
}

static Chunk *findIdle(const ChunkCache *cache, size_t size, size_t slack)
{
    Chunk *chunk = findIdleInBin(cache, classAtOrBelow(size), size, size + slack);
    if (chunk)
        return chunk;
    Extent *extent = findFitting(&cache->idleBySize, size);
    return extent && sizeOfExtent(extent) - size <= slack ? (Chunk *)extent : NULL;
}

/* An idle chunk a little smaller than a new one, which can then do its work: a growing buffer leaves these behind. */
static Chunk *findOutgrown(const ChunkCache *cache, size_t size, size_t slack)
{
    if (!slack || cache->budget.isFixed || cache->budget.idleBytes <= NEGLIGIBLE_BYTES)
        return NULL;
    size_t smallest = (size_t)((unsigned __int128)size * size / (size + slack));
    Chunk *chunk = NULL;
    for (unsigned bin = classAtOrBelow(size) + 1; !chunk && bin-- > classAtOrBelow(smallest);)
        chunk = findIdleInBin(cache, bin, smallest, size);
    return chunk;
}

static void stopIdling(ChunkCache *cache, Chunk *chunk)
{
    removeFromBins(&cache->idleBySize, &chunk->extent);
    TAILQ_REMOVE(&cache->idleByAge, chunk, byAge);
    cache->budget.idleBytes -= sizeOfExtent(&chunk->extent);
}

/* The chunk is neither idle nor in use. */
static Status releaseToDriver(ChunkCache *cache, Chunk *chunk)
{
    void *memory = (void *)chunk->extent.begin;
    size_t size = sizeOfExtent(&chunk->extent);
    removeKey(&cache->byAddress, chunk->extent.begin);
    noteDriverRelease(&cache->budget, size);
    unlock(&cache->lock);
    free(chunk);
    debug("the pool gave %zu bytes at %p back to the driver", size, memory);
    Status status = cache->plugin->release(cache->device, FERRY_MEMORY_DEVICE, memory, size);
    lock(&cache->lock);
    return status == FERRY_SHUT_DOWN ? FERRY_OK : status;
}

static Status evict(ChunkCache *cache, Chunk *chunk)
{
    stopIdling(cache, chunk);
    noteEviction(&cache->budget, sizeOfExtent(&chunk->extent), chunk->idleSince);
    return releaseToDriver(cache, chunk);
}

/* The oldest go first, except that a newest one that is too large by itself does not take the others with it. */
static Status evictDownTo(ChunkCache *cache, size_t bytesToKeep)
{
    while (cache->budget.idleBytes > bytesToKeep) {
        Chunk *newest = TAILQ_LAST(&cache->idleByAge, ChunkList);
        TRY(evict(cache, sizeOfExtent(&newest->extent) > bytesToKeep ? newest : TAILQ_FIRST(&cache->idleByAge)));
    }
    return FERRY_OK;
}

static NOINLINE void measureFreeMemory(ChunkCache *cache)
{
    unlock(&cache->lock);
    size_t freeBytes = cache->plugin->measureFreeMemory ? cache->plugin->measureFreeMemory(cache->device) : SIZE_MAX;
    lock(&cache->lock);
    noteFreeBytes(&cache->budget, freeBytes);
}

static Status leaveRoom(ChunkCache *cache, size_t incomingBytes)
{
    if (UNLIKELY(needsMeasuring(&cache->budget, incomingBytes)))
        measureFreeMemory(cache);
    size_t limit = limitByRoom(&cache->budget, incomingBytes);
    return LIKELY(cache->budget.idleBytes <= limit) ? FERRY_OK : evictDownTo(cache, limit);
}

/* Comes before the allocation, because beyond a cgroup's limit the process would be killed, not refused. */
static Status makeWayFor(ChunkCache *cache, size_t size, size_t slack)
{
    noteMiss(&cache->budget, size);
    Chunk *outgrown = findOutgrown(cache, size, slack);
    if (outgrown) {
        stopIdling(cache, outgrown);
        TRY(releaseToDriver(cache, outgrown));
    }
    TRY(evictDownTo(cache, limitByNeed(&cache->budget, size)));
    return leaveRoom(cache, size);
}

static NOINLINE Status allocateFromDriver(ChunkCache *cache, size_t size, size_t slack, Chunk **chunk)
{
    TRY(makeWayFor(cache, size, slack));
    unlock(&cache->lock);
    void *memory;
    Status status = cache->plugin->allocate(cache->device, FERRY_MEMORY_DEVICE, size, &memory);
    if (status == FERRY_OK)
        debug("the pool took %zu bytes at %p from the driver", size, memory);
    lock(&cache->lock);
    TRY(status);
    *chunk = allocZeroed(1, sizeof **chunk);
    (*chunk)->extent = (Extent){.begin = (uintptr_t)memory, .end = (uintptr_t)memory + size};
    insertKey(&cache->byAddress, (uintptr_t)memory, *chunk);
    STORE(cache->span.begin, minSize(cache->span.begin, (uintptr_t)memory));
    STORE(cache->span.end, maxSize(cache->span.end, (uintptr_t)memory + size));
    noteDriverAllocation(&cache->budget, size);
    return FERRY_OK;
}

static Status startIdling(ChunkCache *cache, Chunk *chunk)
{
    chunk->idleSince = cache->budget.now;
    addToBins(&cache->idleBySize, &chunk->extent);
    TAILQ_INSERT_TAIL(&cache->idleByAge, chunk, byAge);
    cache->budget.idleBytes += sizeOfExtent(&chunk->extent);
    return leaveRoom(cache, 0);
}

static Status evictExpired(ChunkCache *cache)
{
    Budget *budget = &cache->budget;
    uint32_t patience = budget->patience;
    while (budget->idleBytes > NEGLIGIBLE_BYTES) {
        Chunk *oldest = TAILQ_FIRST(&cache->idleByAge);
        if (budget->now - oldest->idleSince <= patience)
            break;
        noteExpiry(budget, sizeOfExtent(&oldest->extent));
        TRY(evict(cache, oldest));
    }
    return FERRY_OK;
}

static Status sweep(ChunkCache *cache, bool isTimed)
{
    cache->budget.now++;
    TRY(evictExpired(cache));
    if (!isTimed || cache->budget.idleBytes <= NEGLIGIBLE_BYTES)
        return FERRY_OK;
    measureFreeMemory(cache);
    return leaveRoom(cache, 0);
}

static Chunk *findChunk(const ChunkCache *cache, uintptr_t address)
{
    Chunk *chunk = findAtOrBelow(&cache->byAddress, address).value;
    return chunk && address < chunk->extent.end ? chunk : NULL;
}

static void unlockAndWatchIdle(ChunkCache *cache)
{
    bool needsTimer = cache->budget.idleBytes > TIMER_MINIMUM && !cache->budget.isFixed;
    unlock(&cache->lock);
    if (needsTimer)
        requestTimedSweep();
}

Status takeChunk(Chunks *chunks, size_t size, size_t slack, uintptr_t *address)
{
    ChunkCache *cache = chunks->cache;
    Status status = FERRY_OK;
    lock(&cache->lock);
    Chunk *chunk = findIdle(cache, size, slack);
    if (chunk)
        stopIdling(cache, chunk);
    else
        status = allocateFromDriver(cache, size, slack, &chunk);
    if (chunk) {
        noteUse(&cache->budget, sizeOfExtent(&chunk->extent));
        STORE(chunks->totalBytes, chunks->totalBytes + sizeOfExtent(&chunk->extent));
        *address = chunk->extent.begin;
    }
    unlock(&cache->lock);
    return status;
}

Status returnChunk(Chunks *chunks, uintptr_t address, bool mayBeKept)
{
    ChunkCache *cache = chunks->cache;
    lock(&cache->lock);
    Chunk *chunk = findAtOrBelow(&cache->byAddress, address).value;
    size_t size = sizeOfExtent(&chunk->extent);
    cache->budget.usedBytes -= size;
    STORE(chunks->totalBytes, chunks->totalBytes - size);
    Status status =
        mayBeKept && size <= cache->budget.ceiling ? startIdling(cache, chunk) : releaseToDriver(cache, chunk);
    unlockAndWatchIdle(cache);
    return status;
}

Status releaseIdleChunks(ChunkCache *cache)
{
    lock(&cache->lock);
    Status status = evictDownTo(cache, 0);
    unlock(&cache->lock);
    return status;
}

Status sweepChunks(ChunkCache *cache, bool isTimed)
{
    lock(&cache->lock);
    Status status = cache->budget.isFixed ? FERRY_OK : sweep(cache, isTimed);
    unlockAndWatchIdle(cache);
    return status;
}

Range findChunkAround(Chunks *chunks, uintptr_t address)
{
    lock(&chunks->cache->lock);
    const Chunk *chunk = findChunk(chunks->cache, address);
    Range range = chunk ? (Range){chunk->extent.begin, chunk->extent.end} : (Range){0, 0};
    unlock(&chunks->cache->lock);
    return range;
}

void announceDenseUse(ChunkCache *cache, Range range)
{
    if (!cache->plugin->expectDenseUse)
        return;
    lock(&cache->lock);
    Chunk *chunk = findChunk(cache, range.begin);
    bool isNews = chunk && range.end <= chunk->extent.end && !containsRange(chunk->dense, range);
    if (isNews)
        chunk->dense = range;
    unlock(&cache->lock);
    if (isNews)
        cache->plugin->expectDenseUse(cache->device, (void *)range.begin, range.end - range.begin);
}
