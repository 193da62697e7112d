/* OpenACC's numbered queues, on a device that the host can address.
 *
 * An asynchronous construct changes the mapping table at once. Its copies and its kernel become the steps of a lane,
 * which runs them in order: on a thread of its own, or on one that waits for them before that thread has begun. */
#ifndef FERRY_DEVICE_ASYNC_H
#define FERRY_DEVICE_ASYNC_H

#include "device/device.h"

/* The first is OpenACC's acc_async_sync. Any other number names a queue, also acc_async_noval. */
enum { NO_QUEUE = -2, ALL_QUEUES = -3 };

typedef struct Lanes {
    size_t stepCount; /* of all lanes, the running ones too; atomic */
} Lanes;

static inline bool hasAsyncWork(const Device *device)
{
    const Lanes *lanes = LOAD(device->lanes);
    return lanes && LOAD(lanes->stepCount);
}

/* The queue for the work of an asynchronous construct that has been given `queue`. It is the same one if the work has
 * to be done at once, as for a reader that times or checks each step. */
Queue *deferOn(Queue *queue, int32_t number);

/* These take a queue that isAsync. Large uploads read the host's bytes when their turn comes, unless `readsNow`. */
void uploadLater(Queue *queue, uintptr_t device, uintptr_t host, size_t size, bool readsNow);
void downloadLater(Queue *queue, uintptr_t host, uintptr_t device, size_t size);
/* Within the device. */
void copyLater(Queue *queue, uintptr_t to, uintptr_t from, size_t size);
Status launchLater(Queue *queue, FerryKernel *kernel, const FerryLaunch *launch);

/* The work so far on `awaited`, which may be ALL_QUEUES, comes before what follows on `waiting`. If that is NO_QUEUE,
 * the calling thread waits. */
void awaitAsync(Device *device, int32_t awaited, int32_t waiting);
bool isAsyncDone(Device *device, int32_t number);

/* The pool gets the storage back when all steps so far are done. */
Status releaseAfterAsyncWork(Device *device, const Storage *pieces, size_t count);

#endif
