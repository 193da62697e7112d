#include "device/batch.h"

#include "device/device.h"
#include "device/hostcopy.h"

/* Moving this many unwanted bytes costs less than another driver call. */
#define BRIDGEABLE_GAP (16 * KIB)
/* Below this, staging costs less than asking the driver whether the memory is pinned. */
#define PINNED_QUERY_MINIMUM (32 * KIB)

/* Pieces, in the order of their device addresses, that lie close enough together to travel in one copy. */
typedef struct {
    Range device;
    const SortKey *first;
    const SortKey *end;
} Run;

static Status queueCopy(Queue *queue, bool isUpload, FerryCopy copy)
{
    const FerryPlugin *plugin = queue->device->plugin;
    queue->isBusy = true;
    if (isUpload && queue->hasBacklog)
        endPrefetch(&queue->device->queues.backlog.prefetch);
    return (isUpload ? plugin->copyToDevice : plugin->copyFromDevice)(queue->handle, &copy);
}

static Status queueContiguous(Queue *queue, bool isUpload, uintptr_t device, void *host, size_t size)
{
    void *onDevice = (void *)device;
    return queueCopy(queue, isUpload,
                     (FerryCopy){isUpload ? onDevice : host, isUpload ? host : onDevice, size, 1, 0, 0});
}

static bool isPinned(const Queue *queue, bool isUpload, uintptr_t host, size_t size)
{
    const Device *device = queue->device;
    /* There, staging would make the host wait for a download, or read bytes that earlier work has yet to write. */
    bool mustAsk = queue->isNumbered && (!isUpload || LOAD(device->queues.mayWritePinnedMemory));
    return (size >= PINNED_QUERY_MINIMUM || mustAsk) &&
           device->plugin->isPinned(device->handle, (const void *)host, size);
}

static int compareRanges(const void *left, const void *right)
{
    return compareAddresses(((const Range *)left)->begin, ((const Range *)right)->begin);
}

void sortRanges(Ranges *ranges)
{
    if (ranges->count > 1)
        qsort(ranges->at, ranges->count, sizeof(Range), compareRanges);
}

bool isFresh(const Ranges *freshStorage, Range gap, size_t *cursor)
{
    while (*cursor < freshStorage->count && freshStorage->at[*cursor].end < gap.end)
        ++*cursor;
    return *cursor < freshStorage->count && containsRange(freshStorage->at[*cursor], gap);
}

static Run findRun(Queue *queue, const Batch *batch, const SortKey *first, size_t *freshCursor)
{
    const Piece *pieces = batch->pieces->at;
    const SortKey *last = queue->order.at + queue->order.count;
    const Piece *piece = &pieces[first->position];
    Run run = {{piece->device, piece->device + piece->size}, first, first + 1};
    uintptr_t blockEnd = piece->blockEnd;
    for (; run.end < last; run.end++) {
        piece = &pieces[run.end->position];
        Range gap = {run.device.end, piece->device};
        if (gap.end > gap.begin && (gap.end - gap.begin > BRIDGEABLE_GAP ||
                                    (batch->isUpload && !isFresh(batch->freshStorage, gap, freshCursor))))
            break;
        /* A driver refuses a copy that spans two of its allocations, even if they touch. */
        if (piece->device >= blockEnd)
            blockEnd = findChunkAround(&queue->device->pool.chunks, run.device.begin).end;
        if (piece->device >= blockEnd)
            break;
        run.device.end = maxSize(run.device.end, piece->device + piece->size);
    }
    return run;
}

/* For the part of a piece that falls in a stage: copies an upload into the staged bytes now, or arranges for a
 * download to be copied out of them once it has arrived. */
static void stagePiece(Queue *queue, const Piece *piece, bool isUpload, Range stage, char *staged)
{
    uintptr_t begin = maxSize(piece->device, stage.begin);
    uintptr_t end = minSize(piece->device + piece->size, stage.end);
    if (begin >= end)
        return;
    char *host = (piece->isValue ? (char *)&piece->host : (char *)piece->host) + (begin - piece->device);
    staged += begin - stage.begin;
    if (!isUpload)
        addDelivery(&queue->staging, (FerryCopy){host, staged, end - begin, 1, 0, 0}, piece->size);
    else if (end - begin >= SHARED_COPY_MINIMUM)
        copyLarge(staged, host, end - begin, piece->size);
    else
        memcpy(staged, host, end - begin);
}

static void fillStage(Queue *queue, const Batch *batch, Run run, Range stage, char *staged)
{
    SortKeys *order = &queue->stageOrder;
    order->count = 0;
    for (const SortKey *key = run.first; key < run.end && key->address < stage.end; key++) {
        if (batch->isOwnMemory)
            *PUSH(*order) = (SortKey){key->position, key->position};
        else
            stagePiece(queue, &batch->pieces->at[key->position], batch->isUpload, stage, staged);
    }
    sortByAddress(order);
    FOR_EACH (key, *order)
        stagePiece(queue, &batch->pieces->at[key->position], batch->isUpload, stage, staged);
}

static Status queueRun(Queue *queue, const Batch *batch, Run run)
{
    const Piece *pieces = batch->pieces->at;
    size_t size = run.device.end - run.device.begin;
    size_t stageSize = stageSizeFor(size);
    for (uintptr_t begin = run.device.begin; begin < run.device.end; begin += stageSize) {
        Range stage = {begin, minSize(begin + stageSize, run.device.end)};
        char *staged;
        TRY(reserveStaging(queue, stage.end - begin, size, &staged));
        while (pieces[run.first->position].device + pieces[run.first->position].size <= begin)
            run.first++;
        fillStage(queue, batch, run, stage, staged);
        TRY(queueContiguous(queue, batch->isUpload, begin, staged, stage.end - begin));
    }
    return FERRY_OK;
}

static ALWAYS_INLINE void appendKeys(SortKeys *keys, const Pieces *pieces, bool areValues)
{
    for (size_t at = 0; at < pieces->count; at++)
        if (pieces->at[at].isValue == areValues)
            *PUSH(*keys) = (SortKey){pieces->at[at].device, at};
}

/* In a deep copy, arrays and their pointers alternate. Taken apart, each kind is in order already. */
void orderByDeviceAddress(Queue *queue, const Pieces *pieces)
{
    queue->order.count = 0;
    appendKeys(&queue->order, pieces, false);
    appendKeys(&queue->order, pieces, true);
    sortByAddress(&queue->order);
}

/* Sends the pieces that need no staging, and leaves the others in their order. */
static Status sendPinnedPieces(Queue *queue, const Batch *batch)
{
    size_t stagedCount = 0;
    FOR_EACH (piece, *batch->pieces) {
        if (piece->isValue || !isPinned(queue, batch->isUpload, piece->host, piece->size)) {
            batch->pieces->at[stagedCount++] = *piece;
            continue;
        }
        TRY(queueContiguous(queue, batch->isUpload, piece->device, (void *)piece->host, piece->size));
        queue->needsWait = true;
        queue->freshStorage.count = 0; /* this copy may have written to it, so later ones must not run across it */
    }
    batch->pieces->count = stagedCount;
    return FERRY_OK;
}

Status sendPieces(Queue *queue, const Batch *batch)
{
    if (!batch->isOwnMemory)
        TRY(sendPinnedPieces(queue, batch));
    if (batch->isUpload)
        sortRanges(batch->freshStorage);
    if (!batch->isOrdered)
        orderByDeviceAddress(queue, batch->pieces);
    size_t freshCursor = 0;
    for (const SortKey *key = queue->order.at; key < queue->order.at + queue->order.count;) {
        Run run = findRun(queue, batch, key, &freshCursor);
        TRY(queueRun(queue, batch, run));
        key = run.end;
    }
    return FERRY_OK;
}

static void announceSending(Queue *queue)
{
    EMIT(.kind = EVENT_SEND_COPIES, .device = queue->device, .queue = queue);
}

Status flushCopies(Queue *queue)
{
    TRY(sendDeferredUploads(queue));
    if (queue->uploads.count || queue->downloads.count)
        announceSending(queue);
    queue->hasSent |= queue->uploads.count || queue->downloads.count;
    queue->needsWait |= queue->downloads.count > 0;
    if (queue->uploads.count)
        TRY(sendPieces(queue, &(Batch){&queue->uploads, &queue->freshStorage, .isUpload = true}));
    if (queue->downloads.count)
        TRY(sendPieces(queue, &(Batch){.pieces = &queue->downloads}));
    queue->uploads.count = queue->downloads.count = queue->freshStorage.count = 0;
    return FERRY_OK;
}

/* The rows fit in one stage, and lie packed in it. */
static Status queueStagedRows(Queue *queue, bool isUpload, FerryCopy copy, size_t totalSize)
{
    char *staged;
    TRY(reserveStaging(queue, copy.rows * copy.width, totalSize, &staged));
    FerryCopy intoStage = {staged, copy.from, copy.width, copy.rows, copy.width, copy.fromPitch};
    FerryCopy outOfStage = {copy.to, staged, copy.width, copy.rows, copy.toPitch, copy.width};
    if (isUpload)
        copyRows(&intoStage);
    else
        addDelivery(&queue->staging, outOfStage, totalSize);
    return queueCopy(queue, isUpload, isUpload ? outOfStage : intoStage);
}

Status queueRows(Queue *queue, bool isUpload, FerryCopy copy)
{
    TRY(flushCopies(queue));
    announceSending(queue);
    size_t totalSize = copy.rows * copy.width;
    uintptr_t host = (uintptr_t)(isUpload ? copy.from : copy.to);
    size_t hostSpan = (copy.rows - 1) * (isUpload ? copy.fromPitch : copy.toPitch) + copy.width;
    bool isDirect = totalSize >= PINNED_QUERY_MINIMUM && isPinned(queue, isUpload, host, hostSpan);
    queue->hasSent = true;
    queue->needsWait |= isDirect || !isUpload;
    if (isDirect)
        return queueCopy(queue, isUpload, copy);
    size_t rowsPerStage = stageSizeFor(totalSize) / copy.width;
    for (size_t remaining = copy.rows; remaining > 0; remaining -= copy.rows) {
        copy.rows = minSize(remaining, rowsPerStage);
        TRY(queueStagedRows(queue, isUpload, copy, totalSize));
        copy.to = (char *)copy.to + copy.rows * copy.toPitch;
        copy.from = (const char *)copy.from + copy.rows * copy.fromPitch;
    }
    return FERRY_OK;
}
