/* Follows OpenACC's queues. An asynchronous construct is ordered after the earlier ones of its queue, and after what
 * that queue has waited for. By the specification nothing else waits for it, not even a synchronous construct. */
#include "check/tool/host.h"
#include "check/tool/order/order.h"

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
    /* One that is not watched leaves nothing to compare with, and would only crowd out those that do. */
    if (isAsyncConstruct && !isConstructWatched)
        return;
    if (event->kind == EVENT_ASYNC_WAIT)
        followWait(event->device, (int32_t)event->value, (int32_t)event->size);
    else if (isAsyncConstruct && !event->isEnd)
        beginQueuedWork(event->device, event->construct->gcc.asyncQueue);
    else if (event->kind == EVENT_ASYNC_COPY && (int32_t)event->value != NO_QUEUE)
        beginQueuedWork(event->device, (int32_t)event->value);
    else if (isAsyncConstruct || event->kind == EVENT_ASYNC_COPY)
        runningGccConstruct = 0;
}
