/* Times the steps of a construct on a GPU, with timed events around each kernel and batch of copies. */
#ifndef FERRY_REPORT_GPUCLOCK_H
#define FERRY_REPORT_GPUCLOCK_H

#include "report/recorder/lane.h"

/* Timed events slow a short construct down, so only a sample of its executions gets them. Needs the
 * session's lock. */
bool deservesTiming(const Lane *lane);
/* Times an execution that allocates a variable for one of the first few times, as the samples may have had none of
 * its copies. Call it before the first step. */
void timeUnusualAllocation(Lane *lane, const FlowRecord *flow);

/* The steps added next belong to a new interval, unless one is open. */
void openInterval(Lane *lane);
/* The open interval, if any, has all been queued. */
void closeInterval(Lane *lane);
/* Adds host time to the latest interval, or takes some away. */
void correctInterval(Lane *lane, int64_t ns);

/* Both give each step its time, once the execution has ended. The second needs the session's lock. */
void measureSteps(Lane *lane);
void estimateSteps(Lane *lane);

/* After the execution's totals are known. Needs the session's lock. */
void addSample(const Lane *lane);

#endif
