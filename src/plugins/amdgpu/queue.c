#include "queue.h"

#include "fault.h"
#include "memory.h"

#include <stdlib.h>
#include <sys/param.h>

/* Each operation has a signal, and the kernel driver has 4096 interrupt events for a process. */
#define MAX_QUEUE_LENGTH 128
#define ARENA_BYTES ((size_t)64 * 1024)
#define ARENA_ALIGNMENT 64
#define FAULT_CHECKS_PER_SECOND 20
#define POLLS_PER_FAULT_CHECK 256

struct FerryEvent {
    bool timed;
    hsa_agent_t agent;
    Operation *operation; /* a slot, in the sense of operation.h */
};

/* Runs under the device's queueLock. */
static FerryStatus makeQueue(FerryDevice *device, HardwareQueue *hardware, FerryQueue **queue)
{
    if (!hardware->ring)
        RETURN_IF_FAILED(startHardwareQueue(hardware, device));
    *queue = malloc(sizeof **queue);
    if (!*queue)
        return failForHostMemory();
    **queue = (FerryQueue){.device = device, .hardware = hardware};
    return FERRY_OK;
}

FerryStatus createQueue(FerryDevice *device, FerryQueue **queue)
{
    RETURN_IF_FAILED(refuseForkedChild());
    pthread_mutex_lock(&device->queueLock);
    FerryStatus status = makeQueue(device, &device->hardware[device->queuesMade++ % HARDWARE_QUEUES], queue);
    pthread_mutex_unlock(&device->queueLock);
    return status;
}

FerryStatus createSideQueue(FerryDevice *device, FerryQueue **queue)
{
    pthread_mutex_lock(&device->queueLock);
    FerryStatus status = makeQueue(device, &device->hardware[0], queue);
    pthread_mutex_unlock(&device->queueLock);
    return status;
}

/* The runtime spins for 200 microseconds before it sleeps, and may return early. */
static FerryStatus waitOperation(const Operation *operation)
{
    uint64_t timeout = systemClockHertz / FAULT_CHECKS_PER_SECOND;
    while (driver.hsa_signal_wait_scacquire(operation->done, HSA_SIGNAL_CONDITION_LT, 1, timeout,
                                            HSA_WAIT_STATE_BLOCKED) != 0)
        RETURN_IF_FAILED(lookForFault());
    return reportFault();
}

static void markIdle(FerryQueue *queue)
{
    retireOperations(queue->last);
    queue->last = NULL;
    queue->length = 0;
    queue->arenaUsed = 0;
}

static FerryStatus drain(FerryQueue *queue)
{
    if (!queue->last)
        return reportFault();
    RETURN_IF_FAILED(waitOperation(queue->last));
    markIdle(queue);
    return FERRY_OK;
}

/* The queue is idle. */
static FerryStatus growArena(FerryQueue *queue, size_t bytes)
{
    char *old = queue->arena;
    void *arena;
    RETURN_IF_FAILED(allocateForGpus(queue->device->host.kernelArguments, bytes, &arena));
    queue->arena = arena;
    queue->arenaBytes = bytes;
    return old ? HSA(hsa_amd_memory_pool_free, old) : FERRY_OK;
}

FerryStatus makeRoom(FerryQueue *queue, size_t bytes, void **memory)
{
    RETURN_IF_FAILED(refuseForkedChild());
    bytes = roundup(bytes, ARENA_ALIGNMENT);
    if (queue->length >= MAX_QUEUE_LENGTH || (queue->arena && queue->arenaUsed + bytes > queue->arenaBytes)) {
        RETURN_IF_FAILED(drain(queue));
        queue->arenaUsed = 0;
    }
    if (bytes > queue->arenaBytes)
        RETURN_IF_FAILED(growArena(queue, MAX(bytes, ARENA_BYTES)));
    if (bytes > 0)
        *memory = queue->arena + queue->arenaUsed;
    queue->arenaUsed += bytes;
    return FERRY_OK;
}

void appendOperation(FerryQueue *queue, Operation *operation)
{
    queue->last = operation;
    queue->length++;
}

static FerryStatus submitOperation(FerryQueue *queue, Operation *operation, const Packet *packets, unsigned count)
{
    FerryStatus status = submitPackets(queue->hardware, packets, count);
    if (status == FERRY_OK)
        appendOperation(queue, operation);
    else
        cancelOperation(operation);
    return status;
}

/* Whether the next packet must wait for those before it in the ring. It is left free when it can be,
 * since they may belong to other queues. */
static bool followsPacket(const FerryQueue *queue)
{
    return queue->isExposed || (queue->last && queue->last->work.hardware);
}

static bool followsCopy(const FerryQueue *queue)
{
    return queue->last && !queue->last->work.hardware;
}

static Packet barrierPacket(const FerryQueue *queue)
{
    Packet packet = {.barrier.header = packetHeader(HSA_PACKET_TYPE_BARRIER_AND, followsPacket(queue))};
    if (followsCopy(queue))
        packet.barrier.dep_signal[0] = queue->last->done;
    return packet;
}

FerryStatus appendDispatch(FerryQueue *queue, const hsa_kernel_dispatch_packet_t *dispatch, const char *kernelName)
{
    Operation *operation;
    RETURN_IF_FAILED(startOperation(&(Work){queue->hardware, kernelName, queue->last, NULL}, &operation));
    Packet packets[] = {barrierPacket(queue), {.dispatch = *dispatch}};
    packets[1].header = packetHeader(HSA_PACKET_TYPE_KERNEL_DISPATCH, followsPacket(queue));
    packets[1].dispatch.completion_signal = operation->done;
    return followsCopy(queue) ? submitOperation(queue, operation, packets, 2)
                              : submitOperation(queue, operation, &packets[1], 1);
}

/* Takes over the hold on `awaited`, which may be null. */
static FerryStatus appendBarrier(FerryQueue *queue, Operation *awaited)
{
    Operation *operation;
    RETURN_IF_FAILED(startOperation(&(Work){queue->hardware, NULL, queue->last, awaited}, &operation));
    Packet packet = barrierPacket(queue);
    if (awaited)
        packet.barrier.dep_signal[1] = awaited->done;
    packet.barrier.completion_signal = operation->done;
    return submitOperation(queue, operation, &packet, 1);
}

FerryStatus waitQueue(FerryQueue *queue)
{
    RETURN_IF_FAILED(refuseForkedChild());
    if (queue->isExposed)
        RETURN_IF_FAILED(appendBarrier(queue, NULL));
    return drain(queue);
}

FerryStatus pollQueue(FerryQueue *queue)
{
    RETURN_IF_FAILED(refuseForkedChild());
    if (queue->last && driver.hsa_signal_load_scacquire(queue->last->done) != 0) {
        RETURN_IF_FAILED(++queue->polls % POLLS_PER_FAULT_CHECK == 0 ? lookForFault() : reportFault());
        return FERRY_NOT_READY;
    }
    RETURN_IF_FAILED(reportFault());
    markIdle(queue);
    return FERRY_OK;
}

void getNativeHandles(FerryDevice *device, FerryQueue *queue, FerryNativeHandles *handles)
{
    *handles = (FerryNativeHandles){.device = &device->agent, .queue = queue ? queue->hardware->ring : NULL};
    if (queue)
        queue->isExposed = true;
}

FerryStatus createEvent(FerryDevice *device, bool timed, FerryEvent **event)
{
    *event = malloc(sizeof **event);
    if (!*event)
        return failForHostMemory();
    **event = (FerryEvent){.timed = timed, .agent = device->agent};
    return FERRY_OK;
}

FerryStatus recordEvent(FerryQueue *queue, FerryEvent *event)
{
    RETURN_IF_FAILED(refuseForkedChild());
    /* Only a packet gets a timestamp, or covers the program's own packets. */
    if (event->timed || queue->isExposed) {
        RETURN_IF_FAILED(makeRoom(queue, 0, NULL));
        RETURN_IF_FAILED(appendBarrier(queue, NULL));
    }
    storeOperation(&event->operation, queue->last);
    return FERRY_OK;
}

FerryStatus queueAfterEvent(FerryQueue *queue, FerryEvent *event)
{
    RETURN_IF_FAILED(makeRoom(queue, 0, NULL));
    Operation *awaited = holdUnfinished(&event->operation);
    return awaited ? appendBarrier(queue, awaited) : FERRY_OK;
}

FerryStatus waitEvent(FerryEvent *event)
{
    RETURN_IF_FAILED(refuseForkedChild());
    Operation *operation = holdUnfinished(&event->operation);
    if (!operation)
        return reportFault();
    FerryStatus status = waitOperation(operation);
    releaseOperation(operation);
    return status;
}

static FerryStatus readTime(const FerryEvent *event, uint64_t *ticks)
{
    if (!event->timed || !event->operation)
        return core->fail(FERRY_FAILED, "cannot measure an event that is untimed or was never recorded");
    hsa_amd_profiling_dispatch_time_t time = {0};
    RETURN_IF_FAILED(HSA(hsa_amd_profiling_get_dispatch_time, event->agent, event->operation->done, &time));
    *ticks = time.end;
    return FERRY_OK;
}

FerryStatus measureEvents(FerryEvent *earlier, FerryEvent *later, uint64_t *nanoseconds)
{
    RETURN_IF_FAILED(refuseForkedChild());
    uint64_t start = 0, end = 0;
    RETURN_IF_FAILED(readTime(earlier, &start));
    RETURN_IF_FAILED(readTime(later, &end));
    *nanoseconds = end > start ? (uint64_t)((double)(end - start) * 1e9 / (double)systemClockHertz) : 0;
    return FERRY_OK;
}
