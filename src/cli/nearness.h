/* Which devices are nearest to the cores that this process may use. */
#ifndef FERRY_CLI_NEARNESS_H
#define FERRY_CLI_NEARNESS_H

#include "ferry/plugin.h"
#include "support/options.h"

typedef struct {
    bool isNear[MAX_DEVICES]; /* true of at least one; if nothing is known, of all */
    bool areAllNear;
    bool dependsOnCores; /* the process is bound, and one with other cores may find other devices near */
} Nearness;

Nearness findNearDevices(const FerryDeviceInfo *devices, int count);

#endif
