#include "device/async.h"
#include "device/batch.h"
#include "device/device.h"
#include "device/exposure.h"

/* With more than this waiting to be freed, the host waits instead. Small items count more, because those that are
 * allocated meanwhile spread over more arenas, and a long-lived one keeps its arena. */
#define FREED_LIMIT (32 * MIB)
enum { WEIGHT_OF_SMALL_ITEMS = 16 };
/* Searching more deferred pieces at every release would cost more than sending them once. */
enum { SEARCHED_PIECE_LIMIT = 256 };

static Backlog *backlogOf(const Queue *queue)
{
    return &queue->device->queues.backlog;
}

void setBacklogState(Queue *queue, BacklogState state)
{
    Backlog *backlog = backlogOf(queue);
    if (state == BACKLOG_HELD)
        STORE(backlog->holder, pthread_self());
    else if (LOAD(backlog->waiters))
        announceChange(&queue->device->queues.lock);
    backlog->queue = queue;
    queue->hasBacklog = state != BACKLOG_NONE;
    STORE(backlog->state, state);
}

static void lockAndSetState(Queue *queue, BacklogState state)
{
    lock(&queue->device->queues.lock);
    setBacklogState(queue, state);
    unlock(&queue->device->queues.lock);
}

bool holdsBacklog(const Device *device)
{
    const Backlog *backlog = &device->queues.backlog;
    return LOAD(backlog->state) == BACKLOG_HELD && pthread_equal(LOAD(backlog->holder), pthread_self());
}

/* False unless the queue is the only one in use. */
static bool claimBacklog(Queue *queue)
{
    Queues *queues = &queue->device->queues;
    if (holdsBacklog(queue->device))
        return !LOAD(queues->backlog.isClosed);
    lock(&queues->lock);
    bool isClaimed = queues->inUse == 1 && !queues->backlog.isClosed;
    if (isClaimed)
        setBacklogState(queue, BACKLOG_HELD);
    unlock(&queues->lock);
    return isClaimed;
}

static bool hasUnfinishedWork(const Queue *queue)
{
    return queue->isBusy || backlogOf(queue)->uploads.pieces.count;
}

static bool isBacklogWorthKeeping(const Queue *queue)
{
    return hasUnfinishedWork(queue) || hasUnseenStorage(&backlogOf(queue)->uploads) ||
           backlogOf(queue)->prefetch.directives;
}

bool parkBacklog(Queue *queue)
{
    Backlog *backlog = backlogOf(queue);
    if (!isBacklogWorthKeeping(queue))
        return false;
    STORE(backlog->state, BACKLOG_PARKED);
    /* A waiter counts itself before it looks for the ticket, so one of the two sees the other. */
    __atomic_store_n(&backlog->ticket, LOAD(backlog->holder), __ATOMIC_SEQ_CST);
    if (UNLIKELY(__atomic_load_n(&backlog->waiters, __ATOMIC_SEQ_CST))) {
        lock(&queue->device->queues.lock);
        announceChange(&queue->device->queues.lock);
        unlock(&queue->device->queues.lock);
    }
    return true;
}

Queue *takeParkedQueue(Backlog *backlog)
{
    if (!__atomic_exchange_n(&backlog->ticket, 0, __ATOMIC_SEQ_CST))
        return NULL;
    setBacklogState(backlog->queue, BACKLOG_HELD);
    return backlog->queue;
}

Queue *retakeParkedQueue(Backlog *backlog)
{
    pthread_t self = pthread_self();
    if (LOAD(backlog->ticket) != self || LOAD(backlog->contention) ||
        !__atomic_compare_exchange_n(&backlog->ticket, &self, 0, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return NULL;
    STORE(backlog->state, BACKLOG_HELD);
    return backlog->queue;
}

/* Before a kernel may run, or the program be given an address. */
static void forgetContents(const Queue *queue)
{
    forgetUnseenStorage(&backlogOf(queue)->uploads);
    endPrefetch(&backlogOf(queue)->prefetch);
}

Status shareBacklog(Queue *queue)
{
    if (!holdsBacklog(queue->device))
        return FERRY_OK;
    forgetContents(queue);
    TRY(sendDeferredUploads(queue));
    if (queue->isBusy)
        TRY(recordUploadsDone(queue));
    lockAndSetState(queue, queue->isBusy ? BACKLOG_SHARED : BACKLOG_NONE);
    return FERRY_OK;
}

Status retireBacklog(Queue *queue)
{
    Backlog *backlog = backlogOf(queue);
    size_t count = backlog->freed.count;
    backlog->kernelCount = backlog->freed.count = backlog->freedBytes = 0;
    return count ? returnToPool(&queue->device->pool, backlog->freed.at, count) : FERRY_OK;
}

Status finishBacklog(Queue *queue)
{
    TRY(sendDeferredUploads(queue));
    TRY(waitForQueue(queue));
    return retireBacklog(queue);
}

Status awaitSentBacklog(Queue *queue)
{
    TRY(waitForQueue(queue));
    return queue->hasBacklog && !hasUnfinishedWork(queue) ? retireBacklog(queue) : FERRY_OK;
}

static bool couldRunAhead(const Queue *queue)
{
    return queue->mayRunAhead && !queue->needsWait && !isAnythingExposed(queue->device);
}

/* A kernel that will be waited for may take any time, so other threads must not queue up. */
Status prepareBacklogForKernel(Queue *queue)
{
    forgetContents(queue);
    return isRunningAhead() && couldRunAhead(queue) ? FERRY_OK : shareBacklog(queue);
}

/* The queue holds the backlog, so a thread that exposes storage from now on waits for it. */
static bool isUnobservable(const Queue *queue)
{
    return (!queue->hasSent && writesOnlyUnseenStorage(&backlogOf(queue)->uploads, &queue->uploads)) ||
           (isRunningAhead() && couldRunAhead(queue));
}

/* A program that can read the pointer's device copy can follow it, to any storage that was unseen. */
static bool mayRevealUnseenStorage(const Queue *queue)
{
    return attachesInSeenStorage(&backlogOf(queue)->uploads, &queue->uploads) && !isSurelyUnexposed(queue->device);
}

static Status finishNow(Queue *queue)
{
    if (READERS_NEED(NEEDS_AVOIDABLE_WAITS) && (queue->hasSent || queue->uploads.count) && couldRunAhead(queue))
        emit(&(Event){.kind = EVENT_AVOIDABLE_WAIT, .device = queue->device, .queue = queue});
    return finishQueue(queue);
}

/* Sending large uploads takes the host a while, during which other threads could not use the device. */
static Status leaveUploadsRunning(Queue *queue)
{
    if (LOAD(backlogOf(queue)->contention) || READERS_NEED(NEEDS_EVERY_STEP))
        return finishNow(queue);
    TRY(flushCopies(queue));
    return queue->needsWait ? finishNow(queue) : FERRY_OK;
}

static NOINLINE Status deferIfUnobservable(Queue *queue)
{
    Backlog *backlog = backlogOf(queue);
    bool isIdle = !queue->isBusy && !queue->uploads.count && !queue->freshStorage.count && !queue->hasBacklog;
    bool mayBeHidden = queue->hasSent ? isRunningAhead() && queue->mayRunAhead : queue->mayDefer;
    if (isIdle || !mayBeHidden || queue->needsWait || !claimBacklog(queue))
        return finishNow(queue);
    addUnseenStorage(&backlog->uploads, &queue->freshStorage);
    if (!isUnobservable(queue)) {
        if (mayRevealUnseenStorage(queue))
            forgetUnseenStorage(&backlog->uploads);
        return finishNow(queue);
    }
    TRY(areSmall(&queue->uploads) ? deferUploads(queue) : leaveUploadsRunning(queue));
    if (queue->kernel.name)
        backlog->kernels[backlog->kernelCount++] = queue->kernel;
    if (backlog->kernelCount == KERNELS_IN_FLIGHT_LIMIT)
        return finishQueue(queue);
    endOpenSpans(queue);
    return FERRY_OK;
}

static bool mayPrefetch(const Queue *queue)
{
    return queue->mayDefer && !queue->hasSent && !queue->uploads.count && areSmall(&queue->downloads) &&
           !LOAD(backlogOf(queue)->contention) && isWorthExamining();
}

static NOINLINE Status finishDownloads(Queue *queue)
{
    bool isClaimed = mayPrefetch(queue) && claimBacklog(queue);
    if (isClaimed)
        TRY(servePrefetched(queue));
    return finishQueue(queue);
}

Status finishOrDefer(Queue *queue)
{
    if (queue->isImmediate)
        return FERRY_OK;
    return queue->downloads.count ? finishDownloads(queue) : deferIfUnobservable(queue);
}

Status settleDevice(Device *device)
{
    if (LOAD(device->queues.backlog.state) == BACKLOG_NONE)
        return FERRY_OK;
    Queue *queue;
    TRY(takeQueue(device, &queue));
    returnQueue(queue);
    return FERRY_OK;
}

Status closeBacklog(Device *device)
{
    lock(&device->queues.lock);
    STORE(device->queues.backlog.isClosed, true);
    unlock(&device->queues.lock);
    if (LOAD(device->queues.backlog.state) == BACKLOG_NONE)
        return FERRY_OK;
    Queue *queue;
    TRY(takeQueueForConstruct(device, &queue));
    Status status = awaitSentBacklog(queue);
    returnQueue(queue);
    return status;
}

static Status releaseAfterBacklog(Device *device, const Storage *pieces, size_t count)
{
    Backlog *backlog = &device->queues.backlog;
    bool isOverLimit = false;
    for (const Storage *piece = pieces; piece < pieces + count; piece++) {
        *PUSH(backlog->freed) = *piece;
        bool isSmall = piece->size <= device->pool.smallLimit;
        backlog->freedBytes += alignUp(piece->size, GRANULE) * (isSmall ? WEIGHT_OF_SMALL_ITEMS : 1);
        isOverLimit |= piece->size > device->pool.threshold;
    }
    isOverLimit |= backlog->freedBytes > minSize(FREED_LIMIT, options.poolLimit);
    return isOverLimit ? finishBacklog(backlog->queue) : FERRY_OK;
}

static NOINLINE Status releaseBesideBacklog(Device *device, const Storage *pieces, size_t count)
{
    Backlog *backlog = &device->queues.backlog;
    if (backlog->queue->isBusy)
        return releaseAfterBacklog(device, pieces, count);
    if (backlog->uploads.pieces.count + backlog->uploads.freshStorage.count > SEARCHED_PIECE_LIMIT)
        TRY(finishBacklog(backlog->queue));
    for (const Storage *piece = pieces; piece < pieces + count; piece++)
        dropDeferredUploads(&backlog->uploads, occupiedBy(*piece));
    return returnToPool(&device->pool, pieces, count);
}

Status releaseMappedStorage(Device *device, const Storage *pieces, size_t count)
{
    if (UNLIKELY(isRunAheadConsidered()))
        for (const Storage *piece = pieces; piece < pieces + count; piece++)
            endExposure(occupiedBy(*piece));
    Backlog *backlog = &device->queues.backlog;
    bool isHeld = holdsBacklog(device);
    /* Its next owner may be the program itself. */
    if (UNLIKELY(isHeld) && hasUnseenStorage(&backlog->uploads))
        for (const Storage *piece = pieces; piece < pieces + count; piece++)
            removeUnseenStorage(&backlog->uploads, occupiedBy(*piece));
    if (UNLIKELY(hasAsyncWork(device)))
        return releaseAfterAsyncWork(device, pieces, count);
    if (UNLIKELY(isHeld) && hasUnfinishedWork(backlog->queue))
        return releaseBesideBacklog(device, pieces, count);
    return returnToPool(&device->pool, pieces, count);
}

bool hasBacklogFailed(Device *device)
{
    Backlog *backlog = &device->queues.backlog;
    if (LOAD(backlog->state) == BACKLOG_NONE || backlog->kernelCount == 0)
        return false;
    /* A fault spoils all of a device's queues, and the backlog's own may be another thread's just now. */
    FerryQueue *probe;
    return device->plugin->createQueue(device->handle, &probe) != FERRY_OK ||
           device->plugin->pollQueue(probe) > FERRY_NOT_READY;
}
