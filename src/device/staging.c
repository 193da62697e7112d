#include "device/device.h"
#include "device/hostcopy.h"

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

static Status enlargeBuffer(Device *device, StagingBuffer *buffer, size_t capacity)
{
    void *memory = buffer->memory;
    size_t oldCapacity = buffer->capacity;
    buffer->memory = NULL;
    buffer->capacity = 0;
    if (memory)
        TRY(device->plugin->release(device->handle, FERRY_MEMORY_PINNED, memory, oldCapacity));
    Status status = allocDirectly(device, FERRY_MEMORY_PINNED, capacity, &memory);
    if (status != FERRY_OK)
        return addContext(status, "allocating %zu bytes of pinned host memory for copies", capacity);
    buffer->memory = memory;
    buffer->capacity = capacity;
    return FERRY_OK;
}

Status reserveStaging(Queue *queue, size_t size, size_t totalSize, char **memory)
{
    Staging *staging = &queue->staging;
    StagingBuffer *buffer = &staging->buffers[staging->current];
    /* Even where a larger buffer has room, a stage of its own lets the ring overlap it with the next. */
    size_t stage = stageSizeFor(totalSize);
    if (buffer->used && buffer->used + size > minSize(buffer->capacity, stage)) {
        TRY(moveToNextBuffer(queue));
        buffer = &staging->buffers[staging->current];
    }
    if (UNLIKELY(size > buffer->capacity))
        TRY(enlargeBuffer(queue->device, buffer, stage));
    *memory = buffer->memory + buffer->used;
    buffer->used += alignUp(size, CACHE_LINE);
    return FERRY_OK;
}

void addDelivery(Staging *staging, FerryCopy copy, size_t totalSize)
{
    *PUSH(staging->buffers[staging->current].deliveries) = (Delivery){copy, totalSize};
}
