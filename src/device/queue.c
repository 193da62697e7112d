#include "device/batch.h"
#include "device/device.h"
#include "device/exposure.h"
#include "device/numbered.h"

enum { TURNS_TO_FORGET_CONTENTION = 64 };

/* A child of fork() cannot use the device, and must hear so from its first copy. */
static void dropBacklogInChild(Lock *guard)
{
    Backlog *backlog = &CONTAINER_OF(guard, Queues, lock)->backlog;
    backlog->state = BACKLOG_NONE;
    backlog->ticket = 0;
    backlog->isClosed = true;
}

void initQueues(Device *device)
{
    device->queues.immediate = (Queue){.device = device, .isImmediate = true};
    initLock(&device->queues.lock, RANK_LEAF, dropBacklogInChild);
}

Status addPluginQueue(Device *device, Queue **created)
{
    Queues *queues = &device->queues;
    FerryQueue *handle;
    TRY(device->plugin->createQueue(device->handle, &handle));
    Queue *queue = *created = allocCacheLines(sizeof *queue);
    queue->device = device;
    queue->handle = handle;
    lock(&queues->lock);
    queue->id = (uint32_t)queues->byId.count;
    *PUSH(queues->byId) = queue;
    unlock(&queues->lock);
    return FERRY_OK;
}

static bool isParkedOrHeld(const Backlog *backlog)
{
    BacklogState state = LOAD(backlog->state);
    return state == BACKLOG_PARKED || state == BACKLOG_HELD;
}

/* The caller holds the lock. Null if the backlog is shared or done first. */
static Queue *awaitParkedQueue(Queues *queues)
{
    Backlog *backlog = &queues->backlog;
    Queue *queue = NULL;
    __atomic_fetch_add(&backlog->waiters, 1, __ATOMIC_SEQ_CST);
    while (isParkedOrHeld(backlog) && !(queue = takeParkedQueue(backlog))) {
        STORE(backlog->contention, TURNS_TO_FORGET_CONTENTION);
        awaitChange(&queues->lock);
    }
    FETCH_ADD(backlog->waiters, -1);
    return queue;
}

/* The caller holds the lock. Null if a new queue is needed. */
static Queue *chooseQueue(Queues *queues)
{
    Backlog *backlog = &queues->backlog;
    STORE(backlog->contention, excessOver(backlog->contention, 1));
    Queue *parked = isParkedOrHeld(backlog) ? awaitParkedQueue(queues) : NULL;
    if (parked)
        return parked;
    if (queues->inUse++)
        STORE(backlog->contention, TURNS_TO_FORGET_CONTENTION);
    Queue *queue = queues->idle;
    if (queue)
        queues->idle = queue->nextIdle;
    return queue;
}

static THREAD_LOCAL const Device *latestDevice;

/* A construct may make no other driver call. At exit, or in a forked child, a release must work without the driver. */
static COLD Status turnToAnother(const Device *device)
{
    latestDevice = device;
    Status status = device->plugin->becomeCurrent ? device->plugin->becomeCurrent(device->handle) : FERRY_OK;
    return status == FERRY_SHUT_DOWN || status == FERRY_UNSUPPORTED ? FERRY_OK : status;
}

ALWAYS_INLINE Status turnToDevice(const Device *device)
{
    return LIKELY(device == latestDevice) ? FERRY_OK : turnToAnother(device);
}

static NOINLINE Status takePluginQueue(Device *device, bool isForConstruct, Queue **taken)
{
    Queues *queues = &device->queues;
    TRY(turnToDevice(device));
    /* A tool may call a routine from inside a construct. */
    if (UNLIKELY(holdsBacklog(device)))
        TRY(shareBacklog(queues->backlog.queue));
    Queue *queue = retakeParkedQueue(&queues->backlog);
    const Queue *ahead = NULL;
    bool isOnlyUser = true;
    if (!queue) {
        lock(&queues->lock);
        queue = chooseQueue(queues);
        ahead = LOAD(queues->backlog.state) == BACKLOG_SHARED ? queues->backlog.queue : NULL;
        isOnlyUser = queues->inUse == 1 && pthread_equal(queues->latestUser, pthread_self());
        queues->latestUser = pthread_self();
        unlock(&queues->lock);
    }
    if (UNLIKELY(!queue))
        TRY(addPluginQueue(device, &queue));
    queue->hasSent = queue->needsWait = false;
    queue->kernel.name = NULL;
    queue->mayDefer = isForConstruct && mayTakeShortcut(NEEDS_EVERY_ENTRY);
    queue->examinesWords = isForConstruct && (isRunAheadConsidered() || (queue->mayDefer && isWorthExamining()));
    /* Threads that share a device would lose their overlap on one queue. */
    queue->mayRunAhead = isForConstruct && isRunAheadConsidered() && isOnlyUser;
    queue->mayDefer |= queue->mayRunAhead && isRunningAhead();
    *taken = queue;
    return ahead ? queueAfterUploads(queue, ahead->id) : FERRY_OK;
}

Status takeQueueForConstruct(Device *device, Queue **queue)
{
    if (!device->info.hostAddressable)
        return takePluginQueue(device, true, queue);
    *queue = &device->queues.immediate;
    return FERRY_OK;
}

static NOINLINE Status takeSettledQueue(Device *device, Queue **taken)
{
    TRY(takePluginQueue(device, false, taken));
    Queue *queue = *taken;
    Status status = queue->hasBacklog ? finishBacklog(queue) : waitForQueue(queue);
    if (status == FERRY_OK)
        return shareBacklog(queue);
    if (queue->hasBacklog) /* others are waiting for their turn */
        returnQueue(queue);
    return status;
}

Status takeQueue(Device *device, Queue **queue)
{
    return device->info.hostAddressable ? takeQueueForConstruct(device, queue) : takeSettledQueue(device, queue);
}

static COLD void catchUpOnSweeps(Queue *queue)
{
    ExpiredBuffers expired = {0};
    takeExpiredBuffers(queue, &expired);
    releaseExpiredBuffers(queue->device, &expired);
}

void returnQueue(Queue *queue)
{
    if (queue->isImmediate)
        return;
    Queues *queues = &queue->device->queues;
    if (UNLIKELY(queue->sweptAt != LOAD(queues->now)))
        catchUpOnSweeps(queue);
    STORE(queue->turn, queue->turn + 1);
    if (UNLIKELY(queue->isNumbered)) {
        returnNumberedQueue(queue);
        return;
    }
    bool isParked = queue->hasBacklog && parkBacklog(queue);
    if (isParked)
        return;
    lock(&queues->lock);
    queues->inUse--;
    if (queue->hasBacklog)
        setBacklogState(queue, BACKLOG_NONE);
    queue->nextIdle = queues->idle;
    queues->idle = queue;
    unlock(&queues->lock);
}

/* The program may not use the device again for a long time. A failure is left for the next construct to report. */
void sweepParkedQueue(Device *device)
{
    Queues *queues = &device->queues;
    lock(&queues->lock);
    Queue *queue = takeParkedQueue(&queues->backlog);
    unlock(&queues->lock);
    if (!queue)
        return;
    if (isQueueReady(queue))
        awaitSentBacklog(queue);
    returnQueue(queue);
}

void sweepQueues(Device *device)
{
    Queues *queues = &device->queues;
    if (!holdsMuchStaging(queues))
        return;
    FETCH_ADD(queues->now, 1);
    ExpiredBuffers expired = {0};
    lock(&queues->lock);
    for (Queue *queue = queues->idle; queue; queue = queue->nextIdle)
        takeExpiredBuffers(queue, &expired);
    unlock(&queues->lock);
    releaseExpiredBuffers(device, &expired);
    if (holdsMuchStaging(queues))
        requestTimedSweep();
}

static void noteWait(Queue *queue)
{
    queue->isBusy = false;
    STORE(queue->waits, queue->waits + 1);
    drainStaging(&queue->staging);
}

Status waitForQueue(Queue *queue)
{
    if (!queue->isBusy)
        return FERRY_OK;
    TRY(queue->device->plugin->waitQueue(queue->handle));
    noteWait(queue);
    return FERRY_OK;
}

void endOpenSpans(Queue *queue)
{
    FOR_EACH (span, queue->openSpans)
        endSpan(span);
    queue->openSpans.count = 0;
}

static NOINLINE Status finishPluginQueue(Queue *queue)
{
    if (UNLIKELY(queue->isNumbered) && !OBSERVING)
        return leaveCopiesRunning(queue);
    if (queue->hasBacklog && LOAD(queue->device->queues.backlog.contention))
        TRY(shareBacklog(queue));
    TRY(flushCopies(queue));
    if (queue->isBusy) {
        TRY(IN_SPAN(queue->device->plugin->waitQueue(queue->handle), .kind = EVENT_WAIT, .device = queue->device,
                    .queue = queue));
        noteWait(queue);
    }
    FOR_EACH (arrival, queue->arrivals)
        examineDownload(queue->device, *arrival);
    queue->arrivals.count = 0;
    endOpenSpans(queue);
    return queue->hasBacklog ? retireBacklog(queue) : FERRY_OK;
}

Status finishQueue(Queue *queue)
{
    return queue->isImmediate ? FERRY_OK : finishPluginQueue(queue);
}

/* A fault counts as ready: the wait that follows reports it. */
bool isQueueReady(Queue *queue)
{
    return !queue->isBusy || queue->device->plugin->pollQueue(queue->handle) != FERRY_NOT_READY;
}

Status recordUploadsDone(Queue *queue)
{
    const Device *device = queue->device;
    if (!queue->uploadsDone)
        TRY(device->plugin->createEvent(device->handle, false, &queue->uploadsDone));
    return device->plugin->recordEvent(queue->handle, queue->uploadsDone);
}

Status markUploads(Queue *queue)
{
    TRY(flushCopies(queue));
    return queue->isBusy && holdsBacklog(queue->device) ? shareBacklog(queue) : recordUploadsDone(queue);
}

/* If the other queue has moved on to a later construct, the wait is longer than needed but still right. */
Status queueAfterUploads(Queue *queue, uint32_t otherId)
{
    Queues *queues = &queue->device->queues;
    lock(&queues->lock);
    const Queue *other = queues->byId.at[otherId];
    unlock(&queues->lock);
    queue->isBusy = true;
    return queue->device->plugin->queueAfterEvent(queue->handle, other->uploadsDone);
}
