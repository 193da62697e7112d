#include "device/device.h"
#include "device/hostcopy.h"
#include "support/log.h"

#define SMALLEST_STAGE (1 * MIB)
#define LARGEST_STAGE (16 * MIB)

size_t stageSizeFor(size_t totalSize)
{
    return minSize(maxSize(powerOfTwoAtLeast(totalSize / 16), SMALLEST_STAGE), LARGEST_STAGE);
}

static void drainBuffer(StagingBuffer *buffer)
{
    FOR_EACH (delivery, buffer->deliveries) {
        if (delivery->copy.rows == 1 && delivery->copy.width >= SHARED_COPY_MINIMUM)
            copyLarge(delivery->copy.to, delivery->copy.from, delivery->copy.width, delivery->totalSize);
        else
            copyRows(&delivery->copy);
    }
    buffer->deliveries.count = 0;
    buffer->used = 0;
}

void drainStaging(Staging *staging)
{
    for (unsigned age = 1; age <= STAGING_BUFFER_COUNT; age++)
        drainBuffer(&staging->buffers[(staging->current + age) % STAGING_BUFFER_COUNT]);
    staging->current = 0;
}

static Status moveToNextBuffer(Queue *queue)
{
    const Device *device = queue->device;
    Staging *staging = &queue->staging;
    StagingBuffer *buffer = &staging->buffers[staging->current];
    if (!buffer->done)
        TRY(device->plugin->createEvent(device->handle, false, &buffer->done));
    TRY(device->plugin->recordEvent(queue->handle, buffer->done));
    staging->current = (staging->current + 1) % STAGING_BUFFER_COUNT;
    buffer = &staging->buffers[staging->current];
    if (buffer->used) {
        TRY(device->plugin->waitEvent(buffer->done));
        drainBuffer(buffer);
    }
    return FERRY_OK;
}

static Range takeMemory(Device *device, StagingBuffer *buffer)
{
    Range memory = {(uintptr_t)buffer->memory, (uintptr_t)buffer->memory + buffer->capacity};
    FETCH_ADD(device->queues.stagingBytes, -buffer->capacity);
    buffer->memory = NULL;
    buffer->capacity = 0;
    return memory;
}

static Status enlargeBuffer(Device *device, StagingBuffer *buffer, size_t capacity)
{
    if (buffer->memory)
        TRY(releaseOwnMemory(device, FERRY_MEMORY_PINNED, takeMemory(device, buffer)));
    void *memory;
    Status status = allocOwnMemory(device, FERRY_MEMORY_PINNED, capacity, &memory);
    if (status != FERRY_OK)
        return addContext(status, "allocating %zu bytes of pinned host memory for copies", capacity);
    buffer->memory = memory;
    buffer->capacity = capacity;
    FETCH_ADD(device->queues.stagingBytes, capacity);
    if (holdsMuchStaging(&device->queues))
        requestTimedSweep();
    return FERRY_OK;
}

Status reserveStaging(Queue *queue, size_t size, size_t totalSize, char **memory)
{
    Staging *staging = &queue->staging;
    StagingBuffer *buffer = &staging->buffers[staging->current];
    /* A buffer holds one stage even if it has room for more, so that the host can fill the next one meanwhile. */
    size_t stage = stageSizeFor(totalSize);
    if (buffer->used && buffer->used + size > minSize(buffer->capacity, stage)) {
        TRY(moveToNextBuffer(queue));
        buffer = &staging->buffers[staging->current];
    }
    if (UNLIKELY(size > buffer->capacity))
        TRY(enlargeBuffer(queue->device, buffer, stage));
    buffer->wasNeeded |= stage >= buffer->capacity;
    *memory = buffer->memory + buffer->used;
    buffer->used += alignUp(size, CACHE_LINE);
    return FERRY_OK;
}

void addDelivery(Staging *staging, FerryCopy copy, size_t totalSize)
{
    *PUSH(staging->buffers[staging->current].deliveries) = (Delivery){copy, totalSize};
}

void takeExpiredBuffers(Queue *queue, ExpiredBuffers *expired)
{
    Queues *queues = &queue->device->queues;
    queue->sweptAt = LOAD(queues->now);
    for (unsigned at = STAGING_BUFFER_COUNT; at-- > 0 && holdsMuchStaging(queues);) {
        StagingBuffer *buffer = &queue->staging.buffers[at];
        if (buffer->wasNeeded)
            buffer->expiry.neededAt = queue->sweptAt;
        buffer->wasNeeded = false;
        if (buffer->memory && !buffer->used && hasExpired(&buffer->expiry, queue->sweptAt)) {
            doublePatience(&buffer->expiry);
            *PUSH(*expired) = takeMemory(queue->device, buffer);
        }
    }
}

/* A device that has failed says so again to the next construct, which can report it. */
void releaseExpiredBuffers(Device *device, ExpiredBuffers *expired)
{
    FOR_EACH (memory, *expired)
        if (releaseOwnMemory(device, FERRY_MEMORY_PINNED, *memory) != FERRY_OK)
            debug("giving back pinned memory of device %d: %s", device->number, failureText());
    free(expired->at);
}
