#include "device/transfer.h"

#include "device/batch.h"

void examineTransfer(Queue *queue, Range host, uintptr_t device, bool isUpload)
{
    if (isUpload)
        examineUpload(queue->device, host, device);
    else
        appendRange(&queue->arrivals, host);
}

Status transferRows(Queue *queue, bool isUpload, const Rows *rows)
{
    void *host = (void *)rows->host;
    void *device = (void *)rows->device;
    FerryCopy copy = isUpload ? (FerryCopy){device, host, rows->width, rows->count, rows->devicePitch, rows->hostPitch}
                              : (FerryCopy){host, device, rows->width, rows->count, rows->hostPitch, rows->devicePitch};
    if (queue->isImmediate) {
        copyRows(&copy);
        return FERRY_OK;
    }
    for (size_t row = 0; UNLIKELY(queue->examinesWords) && row < rows->count; row++) {
        uintptr_t begin = rows->host + row * rows->hostPitch;
        examineTransfer(queue, (Range){begin, begin + rows->width}, rows->device + row * rows->devicePitch, isUpload);
    }
    if (rows->count > 1 && rows->width <= MAX_ROW_WIDTH && rows->width <= minSize(rows->hostPitch, rows->devicePitch))
        return queueRows(queue, isUpload, copy);
    for (size_t row = 0; row < rows->count; row++) {
        uintptr_t onDevice = rows->device + row * rows->devicePitch;
        *PUSH(*(isUpload ? &queue->uploads : &queue->downloads)) =
            (Piece){onDevice, rows->width, onDevice + rows->width, rows->host + row * rows->hostPitch, false};
    }
    return FERRY_OK;
}

void endSpanOnArrival(Queue *queue, Event *span)
{
    if (queue->isImmediate)
        endSpan(span);
    else
        *PUSH(queue->openSpans) = *span;
}
