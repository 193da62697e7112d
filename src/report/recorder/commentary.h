/* OFFLOAD_REPORT: each offload on standard error, as it happens. */
#ifndef FERRY_REPORT_COMMENTARY_H
#define FERRY_REPORT_COMMENTARY_H

#include "report/recorder/lane.h"

enum { COMMENT_TIMES = 1, COMMENT_BYTES, COMMENT_STAGES };

static inline bool commentsOn(unsigned level)
{
    return core->options->offloadReport >= level;
}

void commentOnBeginning(const Lane *lane);
void commentOnEnd(const struct Device *device, const Execution *execution);
void commentOnFallback(const Row *row, uint64_t tag);
/* The lane is null for what belongs to no offload, and the flow for what moves no variable. */
void commentOnStage(const Lane *lane, const Event *event, const FlowRecord *flow);

#endif
