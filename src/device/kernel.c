#include "device/kernel.h"

#include "device/async.h"
#include "device/batch.h"

static ALWAYS_INLINE Status submitKernel(Queue *queue, const Kernel *kernel, const FerryLaunch *launch)
{
    if (UNLIKELY(queue->isAsync))
        return launchLater(queue, kernel->handle, launch, NULL);
    if (UNLIKELY(kernel->gcc) && launch->convention == FERRY_CALL_GCC_OPENMP)
        return launchWithStacks(queue, kernel->handle, kernel->gccRuntime, launch);
    return queue->device->plugin->launch(queue->handle, kernel->handle, launch);
}

static NOINLINE Status launchInOrder(Queue *queue, const Kernel *kernel, const FerryLaunch *launch,
                                     const struct Construct *construct)
{
    if (!queue->isImmediate) {
        TRY(flushCopies(queue));
        if (queue->hasBacklog)
            TRY(prepareBacklogForKernel(queue));
        queue->isBusy = queue->hasSent = true;
    }
    return IN_SPAN(submitKernel(queue, kernel, launch), .kind = EVENT_LAUNCH, .construct = construct,
                   .device = queue->device, .queue = queue, .kernel = kernel, .launch = launch);
}

ALWAYS_INLINE Status launchKernel(Queue *queue, const Kernel *kernel, const FerryLaunch *launch,
                                  const struct Construct *construct)
{
    if (queue->isImmediate && LIKELY(!queue->isAsync && !OBSERVING))
        return queue->device->plugin->launch(queue->handle, kernel->handle, launch);
    return launchInOrder(queue, kernel, launch, construct);
}
