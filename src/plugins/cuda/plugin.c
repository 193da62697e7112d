#include "copy.h"
#include "image.h"
#include "link.h"
#include "memory.h"
#include "module.h"
#include "queue.h"
#include "structors.h"

const FerryPlugin *ferryPlugin(void)
{
    static const FerryPlugin plugin = {
        .abi = FERRY_PLUGIN_ABI,
        .start = startDriver,
        .describeDevice = describeDevice,
        .checkImage = checkImage,
        .openDevice = openDevice,
        .becomeCurrent = becomeCurrent,
        .compileImage = compileImage,
        .loadImage = loadImage,
        .findGlobal = findGlobal,
        .findKernel = findKernel,
        .startModule = startModule,
        .stopModule = stopModule,
        .unloadImage = unloadImage,
        .allocate = allocateMemory,
        .release = releaseMemory,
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
        .linkTexts = linkTexts,
        .measureOccupancy = measureOccupancy,
        .setNativeQueue = setNativeQueue,
    };
    return &plugin;
}
