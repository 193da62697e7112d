/* Copies between the host and a device. On a GPU they are gathered, and travel together when the
 * queue is next used for a kernel or finished. */
#ifndef FERRY_DEVICE_TRANSFER_H
#define FERRY_DEVICE_TRANSFER_H

#include "device/async.h"
#include "device/exposure.h"
#include "device/hostcopy.h"
#include "device/queue.h"

/* For a queue that examines words; see exposure.h. */
void examineTransfer(Queue *queue, Range host, uintptr_t device, bool isUpload);

/* Up to `blockEnd` the device's memory is known to be one allocation. */
static inline void submitData(Queue *queue, uintptr_t device, uintptr_t host, size_t size, uintptr_t blockEnd)
{
    if (queue->isImmediate)
        copyBytes((void *)device, (const void *)host, size);
    else
        *PUSH(queue->uploads) = (Piece){device, size, blockEnd, host, false};
    if (UNLIKELY(queue->examinesWords))
        examineTransfer(queue, (Range){host, host + size}, device, true);
}

static inline void submitPointer(Queue *queue, uintptr_t device, uintptr_t value, uintptr_t blockEnd)
{
    if (UNLIKELY(queue->isAsync))
        uploadLater(queue, device, (uintptr_t)&value, sizeof value, true);
    else if (queue->isImmediate)
        memcpy((void *)device, &value, sizeof value);
    else
        *PUSH(queue->uploads) = (Piece){device, sizeof value, blockEnd, value, true};
    if (UNLIKELY(queue->examinesWords))
        noteAttachedPointer(queue->device, device);
}

/* The bytes are in host memory once the queue has finished. */
static inline void retrieveData(Queue *queue, uintptr_t host, uintptr_t device, size_t size, uintptr_t blockEnd)
{
    if (queue->isImmediate)
        copyBytes((void *)host, (const void *)device, size);
    else
        *PUSH(queue->downloads) = (Piece){device, size, blockEnd, host, false};
    if (UNLIKELY(queue->examinesWords))
        examineTransfer(queue, (Range){host, host + size}, device, false);
}

/* Tells a GPU's queue that storage has just been allocated, so that the next batch of uploads may run across it. */
static inline void noteFreshStorage(Queue *queue, Range storage)
{
    appendRange(&queue->freshStorage, storage);
}

/* Rows of the same width, on the host and on the device. */
typedef struct {
    uintptr_t host;
    uintptr_t device;
    size_t width;
    size_t count;
    size_t hostPitch;
    size_t devicePitch;
} Rows;

Status transferRows(Queue *queue, bool isUpload, const Rows *rows);

/* Ends a copy's span when its bytes have arrived. */
void endSpanOnArrival(Queue *queue, Event *span);

#endif
