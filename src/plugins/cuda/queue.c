#include "queue.h"

#include <stdlib.h>

struct FerryEvent {
    FerryDevice *device;
    CUevent handle;
};

FerryStatus createQueue(FerryDevice *device, FerryQueue **created)
{
    CUstream stream = NULL;
    RETURN_IF_FAILED(IN_CONTEXT(device, CUDA(cuStreamCreate, &stream, device->streamFlags)));
    *created = malloc(sizeof **created);
    if (!*created)
        return failForHostMemory();
    **created = (FerryQueue){device, stream};
    return FERRY_OK;
}

FerryStatus waitQueue(FerryQueue *queue)
{
    return IN_CONTEXT(queue->device, CUDA(cuStreamSynchronize, queue->stream));
}

static FerryStatus queryStream(CUstream stream)
{
    CUresult result = driver.cuStreamQuery(stream);
    return result == CUDA_ERROR_NOT_READY ? FERRY_NOT_READY : checkResult(result, "cuStreamQuery");
}

FerryStatus pollQueue(FerryQueue *queue)
{
    return IN_CONTEXT(queue->device, queryStream(queue->stream));
}

FerryStatus createEvent(FerryDevice *device, bool timed, FerryEvent **created)
{
    CUevent handle = NULL;
    RETURN_IF_FAILED(IN_CONTEXT(device, CUDA(cuEventCreate, &handle, timed ? 0 : CU_EVENT_DISABLE_TIMING)));
    *created = malloc(sizeof **created);
    if (!*created)
        return failForHostMemory();
    **created = (FerryEvent){device, handle};
    return FERRY_OK;
}

FerryStatus recordEvent(FerryQueue *queue, FerryEvent *event)
{
    return IN_CONTEXT(queue->device, CUDA(cuEventRecord, event->handle, queue->stream));
}

FerryStatus queueAfterEvent(FerryQueue *queue, FerryEvent *event)
{
    return IN_CONTEXT(queue->device, CUDA(cuStreamWaitEvent, queue->stream, event->handle, 0));
}

FerryStatus waitEvent(FerryEvent *event)
{
    return IN_CONTEXT(event->device, CUDA(cuEventSynchronize, event->handle));
}

FerryStatus measureEvents(FerryEvent *earlier, FerryEvent *later, uint64_t *nanoseconds)
{
    float milliseconds = 0;
    FerryStatus status =
        IN_CONTEXT(later->device, CUDA(cuEventElapsedTime, &milliseconds, earlier->handle, later->handle));
    *nanoseconds = milliseconds > 0 ? (uint64_t)(milliseconds * 1e6) : 0;
    return status;
}

/* The former stream is not destroyed, since the program may have given it to another queue. */
void setNativeQueue(FerryQueue *queue, void *native)
{
    queue->stream = native;
}

void getNativeHandles(FerryDevice *device, FerryQueue *queue, FerryNativeHandles *handles)
{
    *handles = (FerryNativeHandles){(void *)(intptr_t)device->handle, device->context, queue ? queue->stream : NULL};
}
