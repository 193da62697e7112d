#include "device/pool.h"

#define ARENA_SIZE (4 * MIB)
/* The last granule stays unused, so that the holes of neighbouring arenas never touch. */
#define ARENA_CAPACITY (ARENA_SIZE - GRANULE)
/* Larger items gain nothing from sharing a copy, so they are not placed between the smaller ones. */
#define NEIGHBOUR_LIMIT (64 * KIB)
#define DRIVER_ALIGNMENT ((size_t)256)
/* With this many bytes in holes, items asked for together are spread over them rather than given a new arena. */
#define HOLE_ALLOWANCE (2 * ARENA_SIZE)

void initPool(Pool *pool, ChunkCache *cache, size_t threshold)
{
    pool->threshold = threshold;
    pool->smallLimit = minSize(threshold, ARENA_ITEM_LIMIT);
    initLock(&pool->lock, RANK_LEAF, NULL);
    pool->chunks.cache = cache;
}

static size_t paddingFrom(uintptr_t address, const StorageRequest *request)
{
    return (request->remainder - address) & (request->alignment - 1);
}

/* The bytes that a request takes if its hole begins where it needs the most padding. */
static size_t worstCaseSize(const StorageRequest *request)
{
    return alignUp(request->storage.size + request->remainder % GRANULE, GRANULE) +
           (maxSize(request->alignment, GRANULE) - GRANULE);
}

static void forgetHole(Pool *pool, Extent *hole)
{
    removeKey(&pool->holesByEnd, hole->end);
    if (pool->newestHole == hole)
        pool->newestHole = NULL;
    if (pool->holeAboveNewest == hole)
        pool->holeAboveNewest = NULL;
    recycleRecord(&pool->holeRecords, hole);
}

static void removeHole(Pool *pool, Extent *hole)
{
    removeFromBins(&pool->holesBySize, hole);
    forgetHole(pool, hole);
}

static void moveHoleBegin(Pool *pool, Extent *hole, uintptr_t begin)
{
    if (classAtOrBelow(hole->end - begin) == classAtOrBelow(sizeOfExtent(hole))) {
        hole->begin = begin;
    } else if (begin == hole->end) {
        removeHole(pool, hole);
    } else {
        removeFromBins(&pool->holesBySize, hole);
        hole->begin = begin;
        addToBins(&pool->holesBySize, hole);
    }
}

static void moveHoleEnd(Pool *pool, Extent *hole, uintptr_t end)
{
    replaceKey(&pool->holesByEnd, hole->end, end);
    bool changesBin = classAtOrBelow(end - hole->begin) != classAtOrBelow(sizeOfExtent(hole));
    if (changesBin)
        removeFromBins(&pool->holesBySize, hole);
    hole->end = end;
    if (changesBin)
        addToBins(&pool->holesBySize, hole);
}

/* `below` gets the hole that ends where the range begins, and `above` the next one after it. Either may be null. */
static ALWAYS_INLINE void findNeighbours(const Pool *pool, Range range, Extent **below, Extent **above)
{
    Extent *newest = pool->newestHole;
    *below = newest;
    *above = pool->holeAboveNewest;
    if (newest && *above && newest->end == range.begin)
        return;
    /* No hole ends inside the range, so one search finds both. */
    uintptr_t nextEnd;
    IndexHit before = searchIndex(&pool->holesByEnd, range.begin, &nextEnd);
    *below = before.key == range.begin ? before.value : NULL;
    if (newest && newest->end == nextEnd)
        *above = newest;
    else
        *above = nextEnd == NO_KEY ? NULL : findExactly(&pool->holesByEnd, nextEnd);
}

/* Returns the hole that now includes the range. */
static Extent *addHole(Pool *pool, Range range)
{
    pool->holeBytes += range.end - range.begin;
    Extent *below, *above;
    findNeighbours(pool, range, &below, &above);
    if (above && above->begin == range.end) {
        if (below) {
            range.begin = below->begin;
            removeHole(pool, below);
        }
        moveHoleBegin(pool, above, range.begin);
        pool->holeAboveNewest = NULL;
        return pool->newestHole = above;
    }
    pool->holeAboveNewest = above;
    if (below) {
        moveHoleEnd(pool, below, range.end);
        return pool->newestHole = below;
    }
    Extent *hole = takeRecord(&pool->holeRecords, sizeof *hole);
    *hole = (Extent){.begin = range.begin, .end = range.end};
    insertKey(&pool->holesByEnd, hole->end, hole);
    addToBins(&pool->holesBySize, hole);
    return pool->newestHole = hole;
}

static bool fitsBetween(uintptr_t begin, uintptr_t end, const StorageRequest *request)
{
    return paddingFrom(begin, request) + request->storage.size <= end - begin;
}

/* A hole for `wanted` bytes, or else one for the first request alone, or null if a new arena is better. */
static Extent *chooseHole(Pool *pool, const StorageRequest *first, size_t wanted, bool mustBeFrugal)
{
    Extent *hole = pool->newestHole;
    if (hole && wanted == worstCaseSize(first) && sizeOfExtent(hole) <= 2 * wanted &&
        fitsBetween(hole->begin, hole->end, first))
        return hole;
    hole = findFitting(&pool->holesBySize, minSize(wanted, ARENA_SIZE / 2));
    if (hole || (!mustBeFrugal && pool->holeBytes < HOLE_ALLOWANCE))
        return hole;
    hole = findLargest(&pool->holesBySize);
    return hole && fitsBetween(hole->begin, hole->end, first) ? hole : NULL;
}

static bool isWaiting(const StorageRequest *request, size_t sizeLimit)
{
    return !request->storage.address && request->storage.size <= sizeLimit;
}

static void grant(StorageRequest *request, uintptr_t from)
{
    request->storage.padding = paddingFrom(from, request);
    request->storage.address = from + request->storage.padding;
}

/* An arena of small items will be written all over, unless it is the only one that a small program needs. */
static NOINLINE Status takeArena(Pool *pool, size_t sizeLimit, uintptr_t *arena)
{
    TRY(takeChunk(&pool->chunks, ARENA_SIZE, 0, arena));
    if (sizeLimit <= NEIGHBOUR_LIMIT && LOAD(pool->chunks.totalBytes) > ARENA_SIZE)
        announceDenseUse(pool->chunks.cache, (Range){*arena, *arena + ARENA_SIZE});
    return FERRY_OK;
}

/* Grants the waiting requests up to a size, side by side as far as holes allow. */
static Status cutFromArenas(Pool *pool, StorageRequest *next, StorageRequest *end, size_t sizeLimit, bool mustBeFrugal)
{
    size_t wanted = 0;
    for (const StorageRequest *request = next; request < end; request++)
        wanted += isWaiting(request, sizeLimit) ? worstCaseSize(request) : 0;
    if (wanted == 0)
        return FERRY_OK;
    lockIfThreaded(&pool->lock);
    while (wanted > 0) {
        while (!isWaiting(next, sizeLimit))
            next++;
        Extent *hole = chooseHole(pool, next, wanted, mustBeFrugal);
        if (UNLIKELY(!hole)) {
            uintptr_t arena;
            unlockIfThreaded(&pool->lock);
            TRY(takeArena(pool, sizeLimit, &arena));
            lockIfThreaded(&pool->lock);
            hole = addHole(pool, (Range){arena, arena + ARENA_CAPACITY});
        }
        uintptr_t cursor = hole->begin;
        for (; next < end; next++) {
            if (!isWaiting(next, sizeLimit))
                continue;
            if (!fitsBetween(cursor, hole->end, next))
                break;
            grant(next, cursor);
            cursor = occupiedBy(next->storage).end;
            wanted -= worstCaseSize(next);
        }
        pool->holeBytes -= cursor - hole->begin;
        moveHoleBegin(pool, hole, cursor);
    }
    unlockIfThreaded(&pool->lock);
    return FERRY_OK;
}

static NOINLINE Status takeWholeChunk(Pool *pool, StorageRequest *request, bool mustBeFrugal)
{
    size_t size = request->storage.size;
    if (size > PTRDIFF_MAX / 2)
        return fail(FERRY_OUT_OF_MEMORY, "no device has that much memory");
    size += request->remainder % DRIVER_ALIGNMENT + maxSize(request->alignment, DRIVER_ALIGNMENT) - DRIVER_ALIGNMENT;
    uintptr_t chunk;
    bool mustBeExact = mustBeFrugal || request->storage.size > pool->threshold;
    TRY(takeChunk(&pool->chunks, alignUp(size, GRANULE), mustBeExact ? 0 : size / 2, &chunk));
    grant(request, chunk);
    return FERRY_OK;
}

Status takeFromPool(Pool *pool, StorageRequest *requests, size_t count, bool mustBeFrugal)
{
    StorageRequest *end = requests + count;
    TRY(cutFromArenas(pool, requests, end, minSize(pool->smallLimit, NEIGHBOUR_LIMIT), mustBeFrugal));
    for (StorageRequest *request = requests; request < end; request++) {
        if (isWaiting(request, pool->smallLimit))
            TRY(cutFromArenas(pool, request, request + 1, pool->smallLimit, mustBeFrugal));
        else if (!request->storage.address)
            TRY(takeWholeChunk(pool, request, mustBeFrugal));
    }
    return FERRY_OK;
}

/* Takes an empty arena out of the holes and returns its address, or zero. With `keepsOne`, never the last one. */
static uintptr_t retireEmptyArena(Pool *pool, bool keepsOne)
{
    Extent *hole;
    LIST_FOREACH (hole, &pool->holesBySize.lists[classAtOrBelow(ARENA_CAPACITY)], inBin) {
        if (sizeOfExtent(hole) < ARENA_CAPACITY)
            continue;
        if (!keepsOne) {
            uintptr_t arena = hole->begin;
            pool->holeBytes -= ARENA_CAPACITY;
            removeHole(pool, hole);
            return arena;
        }
        keepsOne = false;
    }
    return 0;
}

static Status returnToArena(Pool *pool, Range range)
{
    lockIfThreaded(&pool->lock);
    uintptr_t arena = sizeOfExtent(addHole(pool, range)) == ARENA_CAPACITY ? retireEmptyArena(pool, true) : 0;
    unlockIfThreaded(&pool->lock);
    return UNLIKELY(arena) ? returnChunk(&pool->chunks, arena, true) : FERRY_OK;
}

Status returnToPool(Pool *pool, const Storage *pieces, size_t count)
{
    Range run = {0, 0};
    for (const Storage *piece = pieces; piece < pieces + count; piece++) {
        Range range = occupiedBy(*piece);
        if (UNLIKELY(piece->size > pool->smallLimit)) {
            TRY(returnChunk(&pool->chunks, piece->address, piece->size <= pool->threshold));
        } else if (range.begin == run.end) {
            run.end = range.end;
        } else if (range.end == run.begin) {
            run.begin = range.begin;
        } else {
            if (run.end)
                TRY(returnToArena(pool, run));
            run = range;
        }
    }
    return run.end ? returnToArena(pool, run) : FERRY_OK;
}

Status trimPool(Pool *pool)
{
    for (;;) {
        lock(&pool->lock);
        uintptr_t arena = retireEmptyArena(pool, false);
        unlock(&pool->lock);
        if (!arena)
            return releaseIdleChunks(pool->chunks.cache);
        TRY(returnChunk(&pool->chunks, arena, false));
    }
}
