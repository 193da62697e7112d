#include "device/batch.h"
#include "device/device.h"
#include "device/exposure.h"

#include <string.h>

enum { DIRECTIVES_BEFORE_PREFETCH = 8 };
/* Fetching this much more costs a small part of what one copy and its wait do. */
#define BYTES_PER_SAVED_COPY (16 * KIB)
#define LARGEST_WINDOW (1 * MIB)

static Range boundsOf(const Pieces *pieces)
{
    Range bounds = {UINTPTR_MAX, 0};
    FOR_EACH (piece, *pieces)
        bounds = unionOf(bounds, (Range){piece->device, piece->device + piece->size});
    return bounds;
}

/* It grows with the use that the last one had, and lies in the direction in which the program is going. */
static Range chooseWindow(const Prefetch *prefetch, Range wanted, Range chunk)
{
    size_t extra = minSize((prefetch->served + 1) * BYTES_PER_SAVED_COPY, LARGEST_WINDOW);
    if (wanted.begin < prefetch->latest)
        return (Range){maxSize(excessOver(wanted.begin, extra), chunk.begin), wanted.end};
    return (Range){wanted.begin, minSize(wanted.end + extra, chunk.end)};
}

static Status fetchAround(Queue *queue, Prefetch *prefetch, Range wanted)
{
    Range chunk = findChunkAround(&queue->device->pool.chunks, wanted.begin);
    if (!containsRange(chunk, wanted) || wanted.end - wanted.begin > LARGEST_WINDOW)
        return FERRY_OK;
    Range window = chooseWindow(prefetch, wanted, chunk);
    RESERVE(prefetch->bytes, window.end - window.begin);
    Piece piece = {window.begin, window.end - window.begin, chunk.end, (uintptr_t)prefetch->bytes.at, false};
    TRY(sendPieces(queue, &(Batch){.pieces = &(Pieces){&piece, 1, 1}, .isOwnMemory = true}));
    TRY(waitForQueue(queue));
    prefetch->window = window;
    prefetch->served = 0;
    return FERRY_OK;
}

Status servePrefetched(Queue *queue)
{
    Prefetch *prefetch = &queue->device->queues.backlog.prefetch;
    Range wanted = boundsOf(&queue->downloads);
    TRY(sendDeferredUploads(queue));
    prefetch->directives++;
    bool isDue = !containsRange(prefetch->window, wanted) && prefetch->directives > DIRECTIVES_BEFORE_PREFETCH;
    if (isDue && isSurelyUnexposed(queue->device))
        TRY(fetchAround(queue, prefetch, wanted));
    prefetch->latest = wanted.begin;
    if (!containsRange(prefetch->window, wanted))
        return FERRY_OK;
    FOR_EACH (piece, queue->downloads)
        memcpy((void *)piece->host, prefetch->bytes.at + (piece->device - prefetch->window.begin), piece->size);
    queue->downloads.count = 0;
    if (prefetch->served > 0)
        allowMoreExamining();
    prefetch->served++;
    return FERRY_OK;
}
