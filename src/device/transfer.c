#include "device/transfer.h"

#include "device/batch.h"

void noteFreshStorage(Queue *queue, Range storage)
{
    size_t count = queue->freshStorage.count;
    if (count && queue->freshStorage.at[count - 1].end == storage.begin)
        queue->freshStorage.at[count - 1].end = storage.end;
    else
        *PUSH(queue->freshStorage) = storage;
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
