#include "device/batch.h"
#include "device/device.h"

void initQueues(Device *device)
{
    device->queues.immediate = (Queue){.device = device, .isImmediate = true};
    initLock(&device->queues.lock, RANK_LEAF, NULL);
}

static NOINLINE Status takePluginQueue(Device *device, Queue **borrowed)
{
    Queues *queues = &device->queues;
    lock(&queues->lock);
    Queue *queue = queues->idle;
    if (queue)
        queues->idle = queue->nextIdle;
    unlock(&queues->lock);
    if (!queue) {
        FerryQueue *handle;
        TRY(device->plugin->createQueue(device->handle, &handle));
        queue = allocCacheLines(sizeof *queue);
        queue->device = device;
        queue->handle = handle;
        lock(&queues->lock);
        queue->id = (uint32_t)queues->byId.count;
        *PUSH(queues->byId) = queue;
        unlock(&queues->lock);
    }
    *borrowed = queue;
    return FERRY_OK;
}

Status takeQueue(Device *device, Queue **queue)
{
    if (!device->info.hostAddressable)
        return takePluginQueue(device, queue);
    *queue = &device->queues.immediate;
    return FERRY_OK;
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
    lock(&queues->lock);
    queue->nextIdle = queues->idle;
    queues->idle = queue;
    unlock(&queues->lock);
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

static NOINLINE Status finishPluginQueue(Queue *queue)
{
    TRY(flushCopies(queue));
    if (queue->isBusy) {
        TRY(IN_SPAN(queue->device->plugin->waitQueue(queue->handle), .kind = EVENT_WAIT, .device = queue->device,
                    .queue = queue));
        queue->isBusy = false;
        drainStaging(&queue->staging);
    }
    FOR_EACH (span, queue->openSpans)
        endSpan(span);
    queue->openSpans.count = 0;
    return FERRY_OK;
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

Status markUploads(Queue *queue)
{
    const Device *device = queue->device;
    TRY(flushCopies(queue));
    if (!queue->uploadsDone)
        TRY(device->plugin->createEvent(device->handle, false, &queue->uploadsDone));
    return device->plugin->recordEvent(queue->handle, queue->uploadsDone);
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
