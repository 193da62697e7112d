/* Which executions a GPU times for the report; device/clock.h does the timing. */
#ifndef FERRY_REPORT_GPUCLOCK_H
#define FERRY_REPORT_GPUCLOCK_H

#include "report/recorder/lane.h"

/* Timed events slow a short construct down, so only a sample of its executions gets them. Needs the
 * session's lock. */
bool deservesTiming(const Lane *lane);
/* Times an execution that allocates a variable for one of the first few times, as the samples may have had none of
 * its copies. Call it before the first step. */
void timeUnusualAllocation(Lane *lane, const FlowRecord *flow);

#endif
