#include "device/kernel.h"

#include "device/async.h"
#include "device/batch.h"

Status launchKernel(Queue *queue, const Kernel *kernel, const FerryLaunch *launch, const struct Construct *construct)
{
    if (!queue->isImmediate) {
        TRY(flushCopies(queue));
        if (queue->hasBacklog)
            TRY(prepareBacklogForKernel(queue));
        queue->isBusy = queue->hasSent = true;
    }
    return IN_SPAN(UNLIKELY(queue->isAsync) ? launchLater(queue, kernel->handle, launch)
                                            : queue->device->plugin->launch(queue->handle, kernel->handle, launch),
                   .kind = EVENT_LAUNCH, .construct = construct, .device = queue->device, .queue = queue,
                   .kernel = kernel, .launch = launch);
}
