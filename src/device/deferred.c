#include "device/batch.h"
#include "device/device.h"
#include "device/exposure.h"

#include <string.h>

#define SMALL_COPIES (64 * KIB)
#define BYTE_LIMIT (4 * MIB)
enum { PIECE_LIMIT = 1 << 12 };

/* Fetching the bytes between scattered pieces takes a copy and a wait. It pays if it saves this many copies. */
enum { LEAST_GAPS_TO_FETCH = 8 };
#define LARGEST_FETCHED_GAP (4 * KIB)
#define FETCH_LIMIT (PIECE_LIMIT * LARGEST_FETCHED_GAP) /* for all stretches together */

static uintptr_t endOfUnseen(const DeferredUploads *deferred, uintptr_t address, uintptr_t *begin)
{
    IndexHit hit = findAtOrBelow(&deferred->unseenStorage, address);
    *begin = hit.key;
    return (uintptr_t)hit.value;
}

static void indexNewestUnseen(DeferredUploads *deferred)
{
    if (deferred->newestUnseen.end)
        insertKey(&deferred->unseenStorage, deferred->newestUnseen.begin, (void *)deferred->newestUnseen.end);
    deferred->newestUnseen = (Range){0, 0};
}

void addUnseenStorage(DeferredUploads *deferred, const Ranges *storage)
{
    FOR_EACH (range, *storage) {
        if (range->begin != deferred->newestUnseen.end) {
            indexNewestUnseen(deferred);
            deferred->newestUnseen.begin = range->begin;
        }
        deferred->newestUnseen.end = range->end;
    }
}

void removeUnseenStorage(DeferredUploads *deferred, Range storage)
{
    indexNewestUnseen(deferred);
    uintptr_t begin, end;
    while ((end = endOfUnseen(deferred, storage.end - 1, &begin)) > storage.begin) {
        removeKey(&deferred->unseenStorage, begin);
        if (begin < storage.begin)
            insertKey(&deferred->unseenStorage, begin, (void *)storage.begin);
        if (end > storage.end)
            insertKey(&deferred->unseenStorage, storage.end, (void *)end);
    }
}

void forgetUnseenStorage(DeferredUploads *deferred)
{
    deferred->newestUnseen = (Range){0, 0};
    FOR_EACH_HIT (hit, &deferred->unseenStorage)
        removeKey(&deferred->unseenStorage, hit.key);
}

bool hasUnseenStorage(const DeferredUploads *deferred)
{
    return deferred->newestUnseen.end || !isEmptyIndex(&deferred->unseenStorage);
}

static bool isUnseen(const DeferredUploads *deferred, const Piece *piece)
{
    uintptr_t begin;
    return containsRange(deferred->newestUnseen, (Range){piece->device, piece->device + piece->size}) ||
           endOfUnseen(deferred, piece->device, &begin) >= piece->device + piece->size;
}

bool writesOnlyUnseenStorage(const DeferredUploads *deferred, const Pieces *uploads)
{
    FOR_EACH (piece, *uploads)
        if (!isUnseen(deferred, piece))
            return false;
    return true;
}

bool attachesInSeenStorage(const DeferredUploads *deferred, const Pieces *uploads)
{
    FOR_EACH (piece, *uploads)
        if (piece->isValue && !isUnseen(deferred, piece))
            return true;
    return false;
}

bool areSmall(const Pieces *pieces)
{
    size_t bytes = 0;
    FOR_EACH (piece, *pieces)
        bytes += piece->size;
    return bytes <= SMALL_COPIES;
}

/* Returns the position of room for that many more. */
static size_t reserveBytes(DeferredUploads *deferred, size_t size)
{
    RESERVE(deferred->bytes, deferred->bytes.count + size);
    deferred->bytes.count += size;
    return deferred->bytes.count - size;
}

void dropDeferredUploads(DeferredUploads *deferred, Range storage)
{
    size_t kept = 0;
    FOR_EACH (piece, deferred->pieces)
        if (!containsRange(storage, (Range){piece->device, piece->device + piece->size}))
            deferred->pieces.at[kept++] = *piece;
    deferred->pieces.count = kept;
    if (kept == 0)
        emptyBytes(&deferred->bytes);
    /* Its next owner may write to it before the rest is sent. */
    kept = 0;
    FOR_EACH (range, deferred->freshStorage) {
        Range rest = {range->begin, rangesOverlap(*range, storage) ? storage.begin : range->end};
        if (rest.begin < rest.end && deferred->pieces.count)
            deferred->freshStorage.at[kept++] = rest;
    }
    deferred->freshStorage.count = kept;
}

/* Finds the stretches of single mappings that have many small pieces, such as the pointers in an array of structs that
 * was sent earlier. Each gets room in `bytes`. */
static void findScatteredWrites(Queue *queue, DeferredUploads *deferred, Pieces *stretches)
{
    const Piece *pieces = deferred->pieces.at;
    const SortKey *last = queue->order.at + queue->order.count;
    size_t freshCursor = 0, room = FETCH_LIMIT;
    for (const SortKey *key = queue->order.at; key < last;) {
        const Piece *first = &pieces[key->position];
        uintptr_t end = first->device + first->size;
        size_t gaps = 0;
        for (key++; key < last; key++) {
            const Piece *piece = &pieces[key->position];
            if (piece->blockEnd != first->blockEnd || excessOver(piece->device, end) > LARGEST_FETCHED_GAP ||
                piece->device + piece->size - first->device > room)
                break;
            gaps += piece->device > end && !isFresh(&deferred->freshStorage, (Range){end, piece->device}, &freshCursor);
            end = maxSize(end, piece->device + piece->size);
        }
        size_t size = end - first->device;
        if (gaps >= LEAST_GAPS_TO_FETCH) {
            *PUSH(*stretches) = (Piece){first->device, size, first->blockEnd, reserveBytes(deferred, size), false};
            room = excessOver(room, size);
        }
    }
}

static void pointIntoBytes(const DeferredUploads *deferred, Pieces *pieces)
{
    FOR_EACH (piece, *pieces)
        piece->host += piece->isValue ? 0 : (uintptr_t)deferred->bytes.at;
}

/* Nothing else writes those mappings while the backlog is held, so they can be read, patched and sent back whole. */
static Status fetchAndPrepend(Queue *queue, Pieces *stretches, Pieces *pieces)
{
    TRY(sendPieces(queue, &(Batch){.pieces = stretches, .isOwnMemory = true}));
    TRY(waitForQueue(queue));
    RESERVE(*pieces, pieces->count + stretches->count);
    memmove(pieces->at + stretches->count, pieces->at, pieces->count * sizeof(Piece));
    memcpy(pieces->at, stretches->at, stretches->count * sizeof(Piece));
    pieces->count += stretches->count;
    return FERRY_OK;
}

static NOINLINE Status sendAll(Queue *queue, DeferredUploads *deferred)
{
    Pieces stretches = {0};
    sortRanges(&deferred->freshStorage);
    orderByDeviceAddress(queue, &deferred->pieces);
    findScatteredWrites(queue, deferred, &stretches);
    pointIntoBytes(deferred, &stretches);
    pointIntoBytes(deferred, &deferred->pieces);
    Status status = stretches.count ? fetchAndPrepend(queue, &stretches, &deferred->pieces) : FERRY_OK;
    free(stretches.at);
    if (status == FERRY_OK)
        status = sendPieces(queue, &(Batch){.pieces = &deferred->pieces,
                                            .freshStorage = &deferred->freshStorage,
                                            .isUpload = true,
                                            .isOwnMemory = true,
                                            .isOrdered = stretches.count == 0});
    deferred->pieces.count = deferred->bytes.count = deferred->freshStorage.count = 0;
    return status == FERRY_OK ? FERRY_OK : addContext(status, "sending the data of earlier directives");
}

Status deferUploads(Queue *queue)
{
    DeferredUploads *deferred = &queue->device->queues.backlog.uploads;
    if (deferred->pieces.count && queue->uploads.count)
        allowMoreExamining();
    FOR_EACH (piece, queue->uploads) {
        Piece *kept = PUSH(deferred->pieces);
        *kept = *piece;
        if (!piece->isValue) {
            kept->host = reserveBytes(deferred, piece->size);
            memcpy(deferred->bytes.at + kept->host, (const void *)piece->host, piece->size);
        }
    }
    /* Without a piece on either side, fresh storage is no gap that a copy could run across. */
    if (deferred->pieces.count)
        FOR_EACH (range, queue->freshStorage)
            appendRange(&deferred->freshStorage, *range);
    queue->uploads.count = queue->freshStorage.count = 0;
    bool isFull = deferred->bytes.count > BYTE_LIMIT || deferred->pieces.count > PIECE_LIMIT ||
                  deferred->freshStorage.count > PIECE_LIMIT;
    return isFull ? sendAll(queue, deferred) : FERRY_OK;
}

Status sendDeferredUploads(Queue *queue)
{
    DeferredUploads *deferred = &queue->device->queues.backlog.uploads;
    if (!queue->hasBacklog)
        return FERRY_OK;
    Status status = deferred->pieces.count ? sendAll(queue, deferred) : FERRY_OK;
    emptyBytes(&deferred->bytes);
    if (LIKELY(status != FERRY_SHUT_DOWN))
        return status;
    /* Nothing can look at the device any more, and a destructor must still be able to release its data. */
    queue->isBusy = false;
    return FERRY_OK;
}
