/* In-order queues and events.
 *
 * HSA has no stream: kernels go to a hardware queue and copies to the copy engines. A queue is a
 * chain of operations, each of which waits for the one before it. Work only ever waits for work that
 * was submitted earlier, so queues can share a hardware queue without deadlock.
 */
#ifndef FERRY_AMDGPU_QUEUE_H
#define FERRY_AMDGPU_QUEUE_H

#include "device.h"
#include "operation.h"

struct FerryQueue {
    FerryDevice *device;
    HardwareQueue *hardware;
    Operation *last; /* null when the queue is known to be idle */
    unsigned length;
    unsigned polls;
    bool isExposed; /* through interop, so the program may add packets to the hardware queue */
    /* Kernel arguments and fill patterns, which the GPU reads when it gets to them. */
    char *arena;
    size_t arenaBytes;
    size_t arenaUsed;
};

FerryStatus createQueue(FerryDevice *device, FerryQueue **queue);
/* A queue for rare, short work, which does not use up a hardware queue. */
FerryStatus createSideQueue(FerryDevice *device, FerryQueue **queue);
FerryStatus waitQueue(FerryQueue *queue);
FerryStatus pollQueue(FerryQueue *queue);
void getNativeHandles(FerryDevice *device, FerryQueue *queue, FerryNativeHandles *handles);

/* Precedes each operation, and waits if the queue is full. `*memory`, unless `bytes` is zero, is host
 * memory that the GPU can read until the operation has finished. */
FerryStatus makeRoom(FerryQueue *queue, size_t bytes, void **memory);
/* Makes a submitted operation the queue's last. */
void appendOperation(FerryQueue *queue, Operation *operation);
/* Fills in the packet's header and completion signal, and submits it. */
FerryStatus appendDispatch(FerryQueue *queue, const hsa_kernel_dispatch_packet_t *dispatch, const char *kernelName);

FerryStatus createEvent(FerryDevice *device, bool timed, FerryEvent **event);
FerryStatus recordEvent(FerryQueue *queue, FerryEvent *event);
FerryStatus queueAfterEvent(FerryQueue *queue, FerryEvent *event);
FerryStatus waitEvent(FerryEvent *event);
FerryStatus measureEvents(FerryEvent *earlier, FerryEvent *later, uint64_t *nanoseconds);

#endif
