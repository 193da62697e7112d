/* Which flow an event belongs to. The caller holds the session's lock. */
#ifndef FERRY_REPORT_FLOWS_H
#define FERRY_REPORT_FLOWS_H

#include "report/recorder/rows.h"

/* For an event with a name and a host address. `mappedBy` is the flow that mapped the data, if there is one. */
FlowRecord *flowOf(const Row *row, const Event *event, const FlowRecord *mappedBy);

/* A static variable gives its name only to a flow that never moves anything else. */
static inline void noteHostAddress(FlowRecord *flow, uintptr_t host)
{
    if (flow->staticData.modulePath && host != flow->firstHost)
        flow->staticData = (FileAddress){0};
}

/* The names in a directive's list, with ", " between them. Zero if it has none. */
Ref addItemNames(const struct Construct *construct);

#endif
