#include "abi/exports.h"

/* libomp calls this for omp_pause_resource on a device, and before it pauses itself for
 * omp_pause_resource_all. Devices keep their data, so pausing one by number reports failure. */
ENTRY_POINT(int tgt_pause_resource(int kind, int number))
{
    enum { HARD_PAUSE = 2, ALL_DEVICES = -11 };
    if (number != ALL_DEVICES)
        return 1;
    for (int at = 0; kind == HARD_PAUSE && at < MAX_DEVICES; at++) {
        const Target *target = LOAD(targets[at]);
        if (target && target->device.plugin->releaseThreads)
            target->device.plugin->releaseThreads();
    }
    return 0;
}
