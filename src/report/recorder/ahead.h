/* Estimates what `ferry run --ahead` would save. A construct that it leaves running saves the delay in learning that
 * the device is done, and lets the host's next work overlap the device's. */
#ifndef FERRY_REPORT_AHEAD_H
#define FERRY_REPORT_AHEAD_H

#include "report/recorder/lane.h"

/* Once its times have been added up. The caller holds the session's lock. */
void countAvoidableWait(const Execution *execution);
/* When the same thread next begins to wait. Until then it has been doing its own work, or queueing more. */
void countOverlap(const Execution *execution);

#endif
