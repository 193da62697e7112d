/* Follows one execution of a construct or routine, from its first event to its row's totals. */
#ifndef FERRY_REPORT_EXECUTION_H
#define FERRY_REPORT_EXECUTION_H

#include "report/recorder/lane.h"

/* A routine's execution begins with its first copy. */
Lane *beginExecution(const Event *event);
void endExecution(Lane *lane);

void beginCopy(Lane *lane, const Event *event);
void endCopy(Lane *lane, const Event *event);
void countPinnedResult(Lane *lane, const Event *event);
void beginKernel(Lane *lane, const Event *event);
void endLaunch(Lane *lane);
void beginWait(Lane *lane, const Event *event);
void endWait(Lane *lane);

/* Leaves the time since then out of the figures. */
void chargeToRecorder(Lane *lane, uint64_t since);

/* Prints a stage if OFFLOAD_REPORT asks for it, and leaves the time for that out of the figures. The lane and the flow
 * may be null. */
void announceStage(Lane *lane, const Event *event, const FlowRecord *flow);

#endif
