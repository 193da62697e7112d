/* Streams and events. */
#ifndef FERRY_CUDA_QUEUE_H
#define FERRY_CUDA_QUEUE_H

#include "device.h"

struct FerryQueue {
    FerryDevice *device;
    CUstream stream;
};

FerryStatus createQueue(FerryDevice *device, FerryQueue **created);
FerryStatus waitQueue(FerryQueue *queue);
FerryStatus pollQueue(FerryQueue *queue);

FerryStatus createEvent(FerryDevice *device, bool timed, FerryEvent **created);
FerryStatus recordEvent(FerryQueue *queue, FerryEvent *event);
FerryStatus queueAfterEvent(FerryQueue *queue, FerryEvent *event);
FerryStatus waitEvent(FerryEvent *event);
FerryStatus measureEvents(FerryEvent *earlier, FerryEvent *later, uint64_t *nanoseconds);

void setNativeQueue(FerryQueue *queue, void *native);
void getNativeHandles(FerryDevice *device, FerryQueue *queue, FerryNativeHandles *handles);

#endif
