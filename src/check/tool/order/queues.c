/* Follows OpenACC's queues. An asynchronous construct is ordered after the earlier ones of its queue, and after what
 * that queue has waited for. By the specification nothing else waits for it, not even a synchronous construct. */
#include "check/tool/host.h"
#include "check/tool/order/footprint.h"

#include "device/async.h"
#include "mapping/construct.h"

typedef struct {
    const Device *device;
    int32_t number;
    Predecessors work; /* what its next construct follows */
} AccQueue;

static VECTOR(AccQueue) queues;

static bool isIdle(const AccQueue *queue)
{
    return queue->work.newest < oldestPending();
}

/* The pointer lasts until the next call. */
static AccQueue *requireQueue(const Device *device, int32_t number)
{
    AccQueue *unused = NULL;
    FOR_EACH (queue, queues) {
        if (queue->device == device && queue->number == number)
            return queue;
        unused = isIdle(queue) ? queue : unused;
    }
    unused = unused ? unused : PUSH(queues);
    *unused = (AccQueue){.device = device, .number = number};
    return unused;
}

static void beginQueuedWork(const Device *device, int32_t number)
{
    Pending *pending = addPending((TaskScope){0});
    AccQueue *queue = requireQueue(device, number);
    pending->isQueued = true;
    pending->predecessors = joinPredecessors(&queue->work, &queue->work);
    queue->work = pending->predecessors;
    addPredecessor(&queue->work, pending);
    runningGccConstruct = pending->number;
}

static void followWait(const Device *device, int32_t awaited, int32_t waiting)
{
    Predecessors work = {0};
    FOR_EACH (queue, queues)
        if (queue->device == device && (awaited == ALL_QUEUES || queue->number == awaited) && !isIdle(queue))
            work = joinPredecessors(&work, &queue->work);
    if (waiting != NO_QUEUE) {
        AccQueue *queue = requireQueue(device, waiting);
        queue->work = joinPredecessors(&queue->work, &work);
        return;
    }
    forEachAmong(work, endPending);
    watchWhatIsLeft();
}

/* A region that is not watched is taken to write the arrays that it wrote when it was. One such run is kept for each.
 */
static void noteUnwatchedRegion(const Event *event)
{
    const Construct *region = event->construct;
    FOR_EACH (item, region->items) {
        Buffer *buffer = item->use && item->size ? findBuffer(item->begin + useOf(region, item)->offset) : NULL;
        if (!buffer || buffer->queuedWriter != region->callSite || findPending(buffer->repeatedWrite))
            continue;
        if (!runningGccConstruct)
            beginQueuedWork(event->device, region->gcc.asyncQueue);
        buffer->repeatedWrite = runningGccConstruct;
        Footprint footprint = {
            .actor = ACTOR_KERNEL, .kind = TRACE_WRITE, .site = siteOf(region), .wholeBuffer = buffer->device};
        addRun(&footprint, buffer->queuedWrite);
        *PUSH(runningPending()->footprints) = footprint;
    }
    runningGccConstruct = 0;
}

bool overtakesQueuedWork(const Construct *construct)
{
    FOR_EACH (queue, queues) {
        bool isOwn = construct->gcc.isAsync && construct->gcc.asyncQueue == queue->number;
        if (!isOwn && !isIdle(queue))
            return true;
    }
    return false;
}

void followQueues(const Event *event)
{
    bool isAsyncConstruct = event->kind == EVENT_CONSTRUCT && event->construct->gcc.isAsync;
    /* Otherwise the many that are not watched would crowd out those that are. */
    if (isAsyncConstruct && !isConstructWatched)
        return;
    if (event->kind == EVENT_LAUNCH && event->construct && event->construct->gcc.isAsync && !isConstructWatched)
        noteUnwatchedRegion(event);
    else if (event->kind == EVENT_ASYNC_WAIT)
        followWait(event->device, (int32_t)event->value, (int32_t)event->size);
    else if (isAsyncConstruct && !event->isEnd)
        beginQueuedWork(event->device, event->construct->gcc.asyncQueue);
    else if (event->kind == EVENT_ASYNC_COPY && (int32_t)event->value != NO_QUEUE)
        beginQueuedWork(event->device, (int32_t)event->value);
    else if (isAsyncConstruct || event->kind == EVENT_ASYNC_COPY)
        runningGccConstruct = 0;
}
