#include "report/recorder/lane.h"

#include "device/device.h"
#include "mapping/construct.h"

/* A CPU device finishes a construct on the thread that began it. */
static _Thread_local Lane *threadLane;

static Queue *gpuQueueOf(const Event *event)
{
    Queue *queue = event->queue ? event->queue : event->construct ? event->construct->queue : NULL;
    return queue && !queue->isImmediate ? queue : NULL;
}

/* A lone thread uses the same queue again and again. */
static Lane *findGpuLane(const Queue *queue)
{
    Lane *latest = LOAD(session.latestGpuLane);
    return latest && latest->queue == queue ? latest : findExactly(&session.lanesByQueue, (uintptr_t)queue);
}

Lane *findLane(const Event *event)
{
    const Queue *queue = gpuQueueOf(event);
    Lane *lane = queue ? findGpuLane(queue) : threadLane;
    if (!lane || !lane->execution.row)
        return NULL;
    bool isOfQueue = event->kind == EVENT_WAIT || event->kind == EVENT_AVOIDABLE_WAIT;
    return isOfQueue || lane->execution.construct == event->construct ? lane : NULL;
}

static Lane *createLane(const Device *device, Queue *queue, size_t number)
{
    Lane *lane = allocCacheLines(sizeof *lane);
    *lane = (Lane){.device = device,
                   .state = stateOf(device),
                   .queue = queue,
                   .watch.queue = queue,
                   .number = (unsigned)number,
                   .track = ++session.laneCount};
    return lane;
}

static Lane *laneOfQueue(Queue *queue)
{
    Lane *lane = findGpuLane(queue);
    if (!lane)
        insertKey(&session.lanesByQueue, (uintptr_t)queue, lane = createLane(queue->device, queue, queue->id));
    STORE(session.latestGpuLane, lane);
    return lane;
}

static Lane *idleThreadLane(const Device *device)
{
    DeviceState *state = stateOf(device);
    FOR_EACH (lane, state->threadLanes)
        if (!(*lane)->execution.row)
            return *lane;
    Lane *lane = createLane(device, NULL, state->threadLanes.count);
    *PUSH(state->threadLanes) = lane;
    return lane;
}

Lane *occupyLane(const Event *event, Row *row)
{
    Queue *queue = gpuQueueOf(event);
    Lane *lane = queue ? laneOfQueue(queue) : idleThreadLane(event->device);
    if (!queue) {
        lane->outer = threadLane;
        threadLane = lane;
    }
    lane->execution = (Execution){.row = row, .construct = event->construct, .tag = session.executionCount++};
    resetStopwatch(&lane->watch, false);
    lane->downloads.count = lane->arrivedDownloads = 0;
    return lane;
}

void vacateLane(Lane *lane)
{
    if (!lane->queue)
        threadLane = lane->outer;
    lane->execution.row = NULL;
}

void forgetThreadLane(void)
{
    threadLane = NULL;
}
