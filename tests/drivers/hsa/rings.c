/* Hardware queues, and the packet processor. A packet keeps its slot until it has completed. */
#include "engine.h"
#include "kernel.h"

#include <hsa/amd_hsa_queue.h>
#include <stdlib.h>
#include <string.h>

typedef union {
    uint16_t header;
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
} Packet;

typedef struct {
    Task task;
    Ring *ring;
    uint64_t index;
    Packet packet; /* as it was when the doorbell rang */
    bool fails;
    size_t argumentBytes;
    char arguments[]; /* likewise */
} PacketTask;

struct Ring {
    amd_queue_t amd;
    int device;
    void (*onError)(hsa_status_t status, hsa_queue_t *queue, void *data);
    void *errorData;
    bool profiles;
    uint64_t readIndex, rungIndex, writeIndex; /* each is one past a packet */
    PacketTask **tasks;                        /* by slot; null once completed */
};

static Ring *rings[MAX_DEVICES * MAX_RINGS];

/* These need engineLock, up to the entry points. */
static Ring **placeOf(const char *call, const hsa_queue_t *queue)
{
    for (size_t i = 0; i < sizeof rings / sizeof *rings; i++)
        if (queue && (const hsa_queue_t *)rings[i] == queue)
            return &rings[i];
    misuse("%s: %p is not a live queue", call, (const void *)queue);
}

static size_t slotOf(const Ring *ring, uint64_t index)
{
    return index % ring->amd.hsa_queue.size;
}

static Packet *packetAt(const Ring *ring, uint64_t index)
{
    return (Packet *)ring->amd.hsa_queue.base_address + slotOf(ring, index);
}

static hsa_packet_type_t typeOf(const Packet *packet)
{
    return packet->header & 0xFF;
}

/* Kernels overlap unless the later one has the barrier bit. Nothing passes a barrier packet, or a fault. */
static Task *findEarlierPacket(const Task *task)
{
    const PacketTask *later = (const PacketTask *)task;
    bool waitsForAll = later->packet.header >> HSA_PACKET_HEADER_BARRIER & 1;
    for (uint64_t index = later->ring->readIndex; index < later->index; index++) {
        PacketTask *earlier = later->ring->tasks[slotOf(later->ring, index)];
        if (earlier && (waitsForAll || earlier->task.stuck || typeOf(&earlier->packet) == HSA_PACKET_TYPE_BARRIER_AND))
            return &earlier->task;
    }
    return NULL;
}

static void finishPacket(Task *task)
{
    const PacketTask *finished = (const PacketTask *)task;
    Ring *ring = finished->ring;
    if (task->completion && ring->profiles)
        task->completion->endTime = readClock();
    packetAt(ring, finished->index)->header = HSA_PACKET_TYPE_INVALID;
    ring->tasks[slotOf(ring, finished->index)] = NULL;
    while (ring->readIndex < ring->rungIndex && !ring->tasks[slotOf(ring, ring->readIndex)])
        ring->readIndex++;
}

static void *announceError(void *data)
{
    Ring *ring = data;
    if (!ring->onError)
        misuse("a queue error was not handled");
    ring->onError(HSA_STATUS_ERROR_EXCEPTION, &ring->amd.hsa_queue, ring->errorData);
    return NULL;
}

/* Runs unlocked. */
static Outcome runPacket(Task *task)
{
    const PacketTask *due = (const PacketTask *)task;
    if (memcmp((const char *)packetAt(due->ring, due->index), (const char *)&due->packet, sizeof(Packet)) != 0)
        misuse("packet %lu was overwritten before it ran", due->index);
    if (typeOf(&due->packet) == HSA_PACKET_TYPE_BARRIER_AND)
        return TASK_DONE;
    if (due->argumentBytes && memcmp(due->packet.dispatch.kernarg_address, due->arguments, due->argumentBytes) != 0)
        misuse("the arguments of packet %lu were overwritten before it ran", due->index);
    if (due->fails)
        runOnEventThread(announceError, due->ring);
    else if (runDispatch(due->ring->device, &due->packet.dispatch))
        return TASK_DONE;
    else
        raiseMemoryFault(due->ring->device);
    return TASK_NEVER_ENDS;
}

static Signal *optionalSignal(hsa_signal_t handle)
{
    return handle.handle ? signalOf("a packet", handle) : NULL;
}

static PacketTask *takeDispatch(const Ring *ring, const hsa_kernel_dispatch_packet_t *packet)
{
    bool fails = admitDispatch(&ring->amd.hsa_queue, ring->device, packet);
    size_t bytes = findKernel(packet->kernel_object).descriptor.argumentBytes;
    PacketTask *taken = allocateOrAbort(sizeof *taken + bytes);
    taken->fails = fails;
    taken->argumentBytes = bytes;
    if (bytes)
        memcpy(taken->arguments, packet->kernarg_address, bytes);
    return taken;
}

static PacketTask *takeBarrier(const hsa_barrier_and_packet_t *packet)
{
    if (packet->reserved0 || packet->reserved1 || packet->reserved2)
        misuse("a reserved field of a barrier packet is set");
    PacketTask *taken = allocateOrAbort(sizeof *taken);
    for (int i = 0; i < MAX_DEPENDENCIES; i++)
        taken->task.dependencies[i] = optionalSignal(packet->dep_signal[i]);
    return taken;
}

static void takePacket(Ring *ring, uint64_t index)
{
    const Packet *packet = packetAt(ring, index);
    if (index - ring->readIndex >= ring->amd.hsa_queue.size)
        misuse("packet %lu was written while the queue was full", index);
    if (typeOf(packet) != HSA_PACKET_TYPE_KERNEL_DISPATCH && typeOf(packet) != HSA_PACKET_TYPE_BARRIER_AND)
        misuse("the doorbell rang for packet %lu, which has type %d", index, typeOf(packet));
    PacketTask *taken = typeOf(packet) == HSA_PACKET_TYPE_BARRIER_AND ? takeBarrier(&packet->barrier)
                                                                      : takeDispatch(ring, &packet->dispatch);
    taken->ring = ring;
    taken->index = index;
    taken->packet = *packet;
    taken->task.run = runPacket;
    taken->task.findBlocker = findEarlierPacket;
    taken->task.finish = finishPacket;
    taken->task.completion = optionalSignal(packet->dispatch.completion_signal); /* at one offset in all packets */
    ring->tasks[slotOf(ring, index)] = taken;
    addTask("a packet", &taken->task);
}

void ringDoorbell(Ring *ring, uint64_t index)
{
    if (index < ring->rungIndex || index >= ring->writeIndex)
        misuse("the doorbell rang with %lu, but the new packets are %lu up to %lu", index, ring->rungIndex,
               ring->writeIndex);
    while (ring->rungIndex <= index)
        takePacket(ring, ring->rungIndex++);
}

static Ring *makeRing(int device, uint32_t size, uint64_t id)
{
    Ring *ring = aligned_alloc(_Alignof(Ring), sizeof *ring);
    Packet *packets = aligned_alloc(sizeof(Packet), size * sizeof(Packet));
    if (!ring || !packets)
        misuse("the host has no memory left");
    memset(packets, 0xA5, size * sizeof(Packet));
    for (uint32_t i = 0; i < size; i++)
        packets[i].header = HSA_PACKET_TYPE_INVALID;
    Signal *doorbell = makeSignal(0);
    doorbell->ring = ring;
    *ring = (Ring){.device = device, .tasks = allocateOrAbort(size * sizeof *ring->tasks)};
    ring->amd.hsa_queue = (hsa_queue_t){.type = HSA_QUEUE_TYPE_MULTI,
                                        .features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH,
                                        .base_address = packets,
                                        .doorbell_signal = {(uintptr_t)doorbell},
                                        .size = size,
                                        .id = id};
    return ring;
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*onError)(hsa_status_t, hsa_queue_t *, void *), void *data, uint32_t privateBytes,
                              uint32_t sharedBytes, hsa_queue_t **queue)
{
    ENTER("%u %u %#x %#x", size, type, privateBytes, sharedBytes);
    int device = gpuOf(__func__, agent);
    if (size < MIN_QUEUE_SIZE || size > maxQueueSize() || size & (size - 1))
        misuse("%s: a queue cannot have %u packets", __func__, size);
    pthread_mutex_lock(&engineLock);
    Ring **own = &rings[device * MAX_RINGS], *ring = NULL;
    for (int id = 0; id < MAX_RINGS && !ring; id++)
        if (!own[id])
            own[id] = ring = makeRing(device, size, (uint64_t)id);
    if (!ring)
        misuse("%s: more than %d queues oversubscribe a GPU", __func__, MAX_RINGS);
    ring->onError = onError;
    ring->errorData = data;
    pthread_mutex_unlock(&engineLock);
    *queue = &ring->amd.hsa_queue;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *queue)
{
    ENTER(NO_DETAILS);
    pthread_mutex_lock(&engineLock);
    Ring **place = placeOf(__func__, queue), *ring = *place;
    if (ring->readIndex != ring->writeIndex)
        misuse("%s: the queue still holds packets", __func__);
    *place = NULL;
    pthread_mutex_unlock(&engineLock);
    free((void *)queue->doorbell_signal.handle);
    free(queue->base_address);
    free((void *)ring->tasks);
    free(ring);
    return HSA_STATUS_SUCCESS;
}

uint64_t hsa_queue_add_write_index_relaxed(const hsa_queue_t *queue, uint64_t count)
{
    NOTE_CALL("%lu", count);
    pthread_mutex_lock(&engineLock);
    Ring *ring = *placeOf(__func__, queue);
    uint64_t first = ring->writeIndex;
    ring->writeIndex += count;
    pthread_mutex_unlock(&engineLock);
    return first;
}

/* The index moves only for a writer that has no slot. */
uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *queue)
{
    pthread_mutex_lock(&engineLock);
    Ring *ring = *placeOf(__func__, queue);
    bool isFull = ring->writeIndex - ring->readIndex > queue->size;
    NOTE_CALL("%s", isFull ? "full" : "");
    if (isFull && ring->readIndex < ring->rungIndex)
        advance(&ring->tasks[slotOf(ring, ring->readIndex)]->task);
    uint64_t index = ring->readIndex;
    pthread_mutex_unlock(&engineLock);
    return index;
}

hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *queue, int enable)
{
    ENTER("%d", enable);
    pthread_mutex_lock(&engineLock);
    (*placeOf(__func__, queue))->profiles = enable;
    pthread_mutex_unlock(&engineLock);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t handle,
                                                 hsa_amd_profiling_dispatch_time_t *time)
{
    ENTER("0x%lx", handle.handle);
    gpuOf(__func__, agent);
    pthread_mutex_lock(&engineLock);
    time->start = time->end = signalOf(__func__, handle)->endTime;
    pthread_mutex_unlock(&engineLock);
    if (time->end == 0)
        misuse("%s: no profiled packet has completed the signal", __func__);
    return HSA_STATUS_SUCCESS;
}
