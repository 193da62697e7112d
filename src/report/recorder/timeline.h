/* The ledger's timeline. It has a fixed size: when it is full, neighbouring slices are joined. The caller
 * holds the session's lock. */
#ifndef FERRY_REPORT_TIMELINE_H
#define FERRY_REPORT_TIMELINE_H

#include "report/recorder/lane.h"

void addExecutionToTimeline(Lane *lane);
void addMemoryToTimeline(DeviceState *device, uint64_t now);

#endif
