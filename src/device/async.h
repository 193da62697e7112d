/* OpenACC's numbered queues. An asynchronous construct changes the mapping table at once.
 *
 * For a GPU, see numbered.h. On a device that the host can address, copies and kernels become the steps of a lane,
 * which runs them in order: on a thread of its own, or on one that waits for them before that thread has begun. */
#ifndef FERRY_DEVICE_ASYNC_H
#define FERRY_DEVICE_ASYNC_H

#include "device/device.h"

/* The first is OpenACC's acc_async_sync. Any other number names a queue, also acc_async_noval. */
enum { NO_QUEUE = -2, ALL_QUEUES = -3 };

typedef struct Lanes {
    size_t stepCount; /* of all lanes, the running ones too; atomic */
    size_t copyCount; /* those of them that are copies on a CPU device; atomic */
} Lanes;

/* Storage that is not mapped any more, but which the pool cannot have yet. */
typedef struct {
    Storage storage;
    uint64_t ticket; /* of the last step that might use it */
} Parked;

static inline bool hasAsyncWork(const Device *device)
{
    const Lanes *lanes = LOAD(device->lanes);
    return lanes && LOAD(lanes->stepCount);
}

/* If so, what the host or the device holds now may not be what a later step finds. */
static inline bool hasAsyncCopies(const Device *device)
{
    const Lanes *lanes = LOAD(device->lanes);
    return lanes && LOAD(lanes->copyCount);
}

/* After hasAsyncCopies. The ranges may be the host's or the device's. */
bool awaitsCopyInto(const Device *device, const Range *ranges, size_t count);

/* The queue for the work of an asynchronous construct, until returnQueue. It does that work at once for a reader that
 * times or checks each step. */
Status takeAsyncQueue(Device *device, int32_t number, Queue **queue);

/* These take a queue that isAsync. Large uploads read the host's bytes when their turn comes, unless `readsNow`. */
void uploadLater(Queue *queue, uintptr_t device, uintptr_t host, size_t size, bool readsNow);
/* No step uses that storage yet, so a small upload is done at once, and a large one if `mayBeShared`. Another thread's
 * region can find the entry, and would not wait for this queue: GCC maps a firstprivate argument like any other item.
 */
void uploadToNewStorage(Queue *queue, uintptr_t device, uintptr_t host, size_t size, bool mayBeShared);
void downloadLater(Queue *queue, uintptr_t host, uintptr_t device, size_t size);
/* Within the device. */
void copyLater(Queue *queue, uintptr_t to, uintptr_t from, size_t size);
/* `privates` is freed when the kernel has run, and may be null. */
Status launchLater(Queue *queue, FerryKernel *kernel, const FerryLaunch *launch, void *privates);

/* The work so far on `awaited`, which may be ALL_QUEUES, comes before what follows on `waiting`. If that is NO_QUEUE,
 * the calling thread waits. */
void awaitAsync(Device *device, int32_t awaited, int32_t waiting);
bool isAsyncDone(Device *device, int32_t number);

/* The pool gets the storage back when all steps so far are done. */
Status releaseAfterAsyncWork(Device *device, const Storage *pieces, size_t count);

#endif
