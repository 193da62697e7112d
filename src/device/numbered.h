/* OpenACC's numbered queues on a GPU. Each is a queue of the plugin's, on which constructs leave their work running.
 *
 * Only a copy back to pageable memory is waited for, as the driver itself would: GCC copies local variables back, whose
 * function may have returned by the time of the program's wait. async.h has the calls that all devices share. */
#ifndef FERRY_DEVICE_NUMBERED_H
#define FERRY_DEVICE_NUMBERED_H

#include "device/device.h"

/* The queue is this thread's until returnQueue. */
Status takeNumberedQueue(Device *device, int32_t number, Queue **queue);

/* For the program's own use. From then on the queue may have work that Ferry knows nothing of. */
Status shareNativeQueue(Device *device, int32_t number, void **native);
Status adoptNativeQueue(Device *device, int32_t number, void *native);

/* The rest is for this directory, and the runtime's exit. */

Status leaveCopiesRunning(Queue *queue);
void returnNumberedQueue(Queue *queue);
/* As their namesakes in async.h. */
Status awaitNumbered(Device *device, int32_t awaited, int32_t waiting);
Status pollNumbered(Device *device, int32_t number, bool *isDone);
Status releaseAfterNumbered(Device *device, const Storage *pieces, size_t count);
/* Waits for the queues that no other thread is using just now, and frees the storage that their work has kept. */
Status settleNumberedQueues(Device *device);

#endif
