/* The plugin for AMD GPUs, on the HSA runtime. */
#include "copy.h"
#include "fault.h"
#include "memory.h"
#include "module.h"
#include "queue.h"

static FerryStatus start(const FerryCore *callbacks, int *count)
{
    RETURN_IF_FAILED(startDriver(callbacks));
    RETURN_IF_FAILED(findDevices());
    RETURN_IF_FAILED(watchForFaults());
    *count = deviceCount;
    return FERRY_OK;
}

const FerryPlugin *ferryPlugin(void)
{
    static const FerryPlugin plugin = {
        .abi = FERRY_PLUGIN_ABI,
        .start = start,
        .describeDevice = describeDevice,
        .checkImage = checkImage,
        .openDevice = openDevice,
        .loadImage = loadImage,
        .findGlobal = findGlobal,
        .findKernel = findKernel,
        .startModule = startModule,
        .stopModule = stopModule,
        .unloadImage = unloadImage,
        .allocate = allocate,
        .release = release,
        .measureFreeMemory = measureFreeMemory,
        .allowBackgroundCalls = allowBackgroundCalls,
        .launch = launchKernel,
        .createQueue = createQueue,
        .waitQueue = waitQueue,
        .pollQueue = pollQueue,
        .copyToDevice = copyToDevice,
        .copyFromDevice = copyFromDevice,
        .copyBetween = copyBetween,
        .fill = fill,
        .createEvent = createEvent,
        .recordEvent = recordEvent,
        .queueAfterEvent = queueAfterEvent,
        .waitEvent = waitEvent,
        .measureEvents = measureEvents,
        .lockHost = lockHost,
        .unlockHost = unlockHost,
        .isPinned = isPinned,
        .isDriverMemory = isDriverMemory,
        .getNativeHandles = getNativeHandles,
        .measureSharedBytes = measureSharedBytes,
    };
    return &plugin;
}
