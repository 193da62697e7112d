/* Which devices are nearest to the cores that this process may use. */
#ifndef FERRY_CLI_NEARNESS_H
#define FERRY_CLI_NEARNESS_H

#include "ferry/plugin.h"

/* Returns their number, which is at least one. If nothing is known, all are. */
int findNearDevices(const FerryDeviceInfo *devices, int count, bool *isNear);

#endif
