#include "device/numbered.h"

#include "device/async.h"
#include "device/batch.h"
#include "device/exposure.h"
#include "support/log.h"

#include <string.h>

/* Each has pinned memory, so numbers share these few. That only orders more than was asked for. */
enum { QUEUE_COUNT = 32 };
/* With more storage than this waiting to be freed, the host waits first. */
enum { PARKED_LIMIT = 4096 };
#define PARKED_BYTE_LIMIT (256 * MIB)

/* A thread holds one at a time. */
typedef struct {
    Queue *queue;
    pthread_t holder;      /* zero for none */
    uint64_t oldestTicket; /* of its unfinished work; zero for none */
    bool isShared;         /* the program has its stream */
    bool isAdopted;
    int32_t adoptedNumber;
} Slot;

typedef struct {
    Lanes common; /* counts the slots that may have work */
    Lock lock;    /* guards the rest; a slot's queue, and whether it is adopted, belong to its holder */
    uint64_t latestTicket;
    VECTOR(Parked) parked; /* the oldest first */
    size_t parkedBytes;
    Slot slots[QUEUE_COUNT];
} NumberedQueues;

static NumberedQueues *queuesOf(const Device *device)
{
    return (NumberedQueues *)LOAD(device->lanes);
}

static void forgetHolders(Lock *guard)
{
    NumberedQueues *queues = CONTAINER_OF(guard, NumberedQueues, lock);
    queues->common.stepCount = 0;
    memset(queues->slots, 0, sizeof queues->slots);
}

/* Nothing examines the words that these queues copy, so no construct may run ahead from now on. */
static COLD void createQueues(Device *device)
{
    exposeForGood();
    NumberedQueues *queues = allocCacheLines(sizeof *queues);
    /* A lock is never destroyed, so the loser of a race keeps its memory. */
    initLock(&queues->lock, RANK_LEAF, forgetHolders);
    (void)__sync_bool_compare_and_swap(&device->lanes, NULL, &queues->common);
}

static Slot *slotOf(Device *device, int32_t number)
{
    if (UNLIKELY(!queuesOf(device)))
        createQueues(device);
    return &queuesOf(device)->slots[(uint32_t)number % QUEUE_COUNT];
}

static bool mayHaveWork(const Slot *slot)
{
    return slot->oldestTicket || slot->isShared;
}

/* The caller holds the lock. */
static void setState(NumberedQueues *queues, Slot *slot, uint64_t oldestTicket, bool isShared)
{
    size_t others = queues->common.stepCount - mayHaveWork(slot);
    slot->oldestTicket = oldestTicket;
    slot->isShared = isShared;
    STORE(queues->common.stepCount, others + mayHaveWork(slot));
}

/* The last counts only Ferry's own work: by the time of exit, the program may have destroyed a stream that it has. */
typedef enum { HOLD_FOR_WORK, HOLD_IF_BUSY, HOLD_IF_BUSY_AND_FREE } Purpose;

static bool hold(NumberedQueues *queues, Slot *slot, Purpose purpose)
{
    lock(&queues->lock);
    while (slot->holder && purpose != HOLD_IF_BUSY_AND_FREE)
        awaitChange(&queues->lock);
    bool isBusy = purpose == HOLD_IF_BUSY ? mayHaveWork(slot) : slot->oldestTicket != 0;
    bool isHeld = !slot->holder && (purpose == HOLD_FOR_WORK || isBusy);
    if (isHeld)
        slot->holder = pthread_self();
    if (isHeld && slot->isShared)
        slot->queue->isBusy = true;
    queues->latestTicket++;
    if (isHeld && !slot->oldestTicket)
        setState(queues, slot, queues->latestTicket, slot->isShared);
    unlock(&queues->lock);
    return isHeld;
}

static void letGoOf(NumberedQueues *queues, Slot *slot)
{
    lock(&queues->lock);
    slot->holder = 0;
    if (!slot->queue || !slot->queue->isBusy)
        setState(queues, slot, 0, slot->isShared);
    announceChange(&queues->lock);
    unlock(&queues->lock);
}

static Status releaseParked(Device *device)
{
    NumberedQueues *queues = queuesOf(device);
    lock(&queues->lock);
    uint64_t oldest = UINT64_MAX;
    for (const Slot *slot = queues->slots; queues->parked.count && slot < queues->slots + QUEUE_COUNT; slot++)
        oldest = slot->oldestTicket ? minSize(oldest, slot->oldestTicket) : oldest;
    VECTOR(Storage) freed = {0};
    while (freed.count < queues->parked.count && queues->parked.at[freed.count].ticket < oldest) {
        Storage storage = queues->parked.at[freed.count].storage;
        *PUSH(freed) = storage;
        queues->parkedBytes -= storage.size;
    }
    queues->parked.count -= freed.count;
    if (freed.count)
        memmove(queues->parked.at, queues->parked.at + freed.count, queues->parked.count * sizeof(Parked));
    unlock(&queues->lock);
    Status status = freed.count ? returnToPool(&device->pool, freed.at, freed.count) : FERRY_OK;
    free(freed.at);
    return status;
}

Status releaseAfterNumbered(Device *device, const Storage *pieces, size_t count)
{
    NumberedQueues *queues = queuesOf(device);
    /* A deferred upload must not arrive after the storage has a new owner. */
    if (holdsBacklog(device))
        TRY(finishBacklog(device->queues.backlog.queue));
    lock(&queues->lock);
    for (const Storage *piece = pieces; piece < pieces + count; piece++) {
        *PUSH(queues->parked) = (Parked){*piece, queues->latestTicket};
        queues->parkedBytes += piece->size;
    }
    unlock(&queues->lock);
    return releaseParked(device);
}

/* The caller holds the slot, for a construct that has not used its new storage yet, or has finished with it. */
static Status settleOwnSlot(NumberedQueues *queues, Slot *slot)
{
    TRY(waitForQueue(slot->queue));
    lock(&queues->lock);
    setState(queues, slot, ++queues->latestTicket, slot->isShared);
    unlock(&queues->lock);
    return FERRY_OK;
}

static Status awaitSlot(NumberedQueues *queues, Slot *slot, Purpose purpose)
{
    if (!hold(queues, slot, purpose))
        return FERRY_OK;
    Status status = waitForQueue(slot->queue);
    letGoOf(queues, slot);
    return status;
}

Status settleNumberedQueues(Device *device)
{
    NumberedQueues *queues = queuesOf(device);
    if (!queues || !isGpu(device))
        return FERRY_OK;
    for (Slot *slot = queues->slots; slot < queues->slots + QUEUE_COUNT; slot++) {
        bool isOwn = LOAD(slot->holder) == pthread_self();
        TRY(isOwn ? settleOwnSlot(queues, slot) : awaitSlot(queues, slot, HOLD_IF_BUSY_AND_FREE));
    }
    return releaseParked(device);
}

Status takeNumberedQueue(Device *device, int32_t number, Queue **queue)
{
    Slot *slot = slotOf(device, number);
    NumberedQueues *queues = queuesOf(device);
    TRY(turnToDevice(device));
    TRY(settleDevice(device));
    if (LOAD(queues->parked.count) > PARKED_LIMIT || LOAD(queues->parkedBytes) > PARKED_BYTE_LIMIT)
        TRY(awaitNumbered(device, ALL_QUEUES, NO_QUEUE));
    hold(queues, slot, HOLD_FOR_WORK);
    Status status = slot->queue ? FERRY_OK : addPluginQueue(device, &slot->queue);
    if (status != FERRY_OK) {
        letGoOf(queues, slot);
        return status;
    }
    *queue = slot->queue;
    (*queue)->isNumbered = true;
    (*queue)->number = number;
    return FERRY_OK;
}

/* A device that has failed says so again to the next construct, which can report it. */
void returnNumberedQueue(Queue *queue)
{
    Device *device = queue->device;
    bool isIdle = !queue->isBusy;
    letGoOf(queuesOf(device), slotOf(device, queue->number));
    if (isIdle && releaseParked(device) != FERRY_OK)
        debug("giving back memory of device %d: %s", device->number, failureText());
}

Status leaveCopiesRunning(Queue *queue)
{
    bool hasDownloads = queue->downloads.count > 0;
    TRY(flushCopies(queue));
    if (queue->staging.buffers[queue->staging.current].deliveries.count)
        return waitForQueue(queue);
    if (hasDownloads)
        STORE(queue->device->queues.mayWritePinnedMemory, true);
    return FERRY_OK;
}

static Status followSlot(Device *device, Slot *awaited, int32_t waiting)
{
    NumberedQueues *queues = queuesOf(device);
    if (awaited == slotOf(device, waiting) || !hold(queues, awaited, HOLD_IF_BUSY))
        return FERRY_OK;
    uint32_t id = awaited->queue->id;
    Status status = recordUploadsDone(awaited->queue);
    letGoOf(queues, awaited);
    TRY(status);
    Queue *queue;
    TRY(takeNumberedQueue(device, waiting, &queue));
    status = queueAfterUploads(queue, id);
    returnQueue(queue);
    return status;
}

static Slot *firstNamed(Device *device, int32_t number)
{
    return slotOf(device, number == ALL_QUEUES ? 0 : number);
}

static Slot *lastNamed(Device *device, int32_t number)
{
    return slotOf(device, number == ALL_QUEUES ? QUEUE_COUNT - 1 : number);
}

Status awaitNumbered(Device *device, int32_t awaited, int32_t waiting)
{
    for (Slot *slot = firstNamed(device, awaited); slot <= lastNamed(device, awaited); slot++)
        TRY(waiting == NO_QUEUE ? awaitSlot(queuesOf(device), slot, HOLD_IF_BUSY) : followSlot(device, slot, waiting));
    return waiting == NO_QUEUE ? releaseParked(device) : FERRY_OK;
}

Status pollNumbered(Device *device, int32_t number, bool *isDone)
{
    NumberedQueues *queues = queuesOf(device);
    *isDone = true;
    for (Slot *slot = firstNamed(device, number); slot <= lastNamed(device, number); slot++) {
        if (!hold(queues, slot, HOLD_IF_BUSY))
            continue;
        bool isReady = isQueueReady(slot->queue);
        Status status = isReady ? waitForQueue(slot->queue) : FERRY_OK;
        letGoOf(queues, slot);
        TRY(status);
        *isDone &= isReady;
    }
    return releaseParked(device);
}

static void shareAndReturn(Queue *queue)
{
    NumberedQueues *queues = queuesOf(queue->device);
    Slot *slot = slotOf(queue->device, queue->number);
    STORE(queue->device->queues.mayWritePinnedMemory, true);
    lock(&queues->lock);
    setState(queues, slot, slot->oldestTicket, true);
    unlock(&queues->lock);
    returnQueue(queue);
}

Status shareNativeQueue(Device *device, int32_t number, void **native)
{
    Queue *queue;
    TRY(takeNumberedQueue(device, number, &queue));
    FerryNativeHandles handles;
    device->plugin->getNativeHandles(device->handle, queue->handle, &handles);
    *native = handles.queue;
    shareAndReturn(queue);
    return FERRY_OK;
}

Status adoptNativeQueue(Device *device, int32_t number, void *native)
{
    Queue *queue;
    TRY(takeNumberedQueue(device, number, &queue));
    Slot *slot = slotOf(device, number);
    Status status = slot->isAdopted && slot->adoptedNumber != number
                        ? fail(FERRY_UNSUPPORTED, "queues %d and %d cannot have a stream each, as there are only %d",
                               slot->adoptedNumber, number, QUEUE_COUNT)
                        : waitForQueue(queue);
    if (status == FERRY_OK) {
        device->plugin->setNativeQueue(queue->handle, native);
        slot->isAdopted = true;
        slot->adoptedNumber = number;
    }
    shareAndReturn(queue);
    return status;
}
