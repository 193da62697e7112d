#include "report/recorder/gpuclock.h"

#include "mapping/construct.h"
#include "report/recorder/commentary.h"

enum { FIRST_ALLOCATIONS = 4 };

/* The host's clock does not see a nowait region end, and OFFLOAD_REPORT and the trace show every execution. */
static bool isAlwaysTimed(const Execution *execution)
{
    return execution->construct->isNowait || commentsOn(COMMENT_TIMES) || *core->options->profile ||
           core->options->timesAll;
}

bool deservesTiming(const Lane *lane)
{
    const Execution *execution = &lane->execution;
    return isAlwaysTimed(execution) || isSampleDue(execution->row->samples, execution->tag);
}

void timeUnusualAllocation(Lane *lane, const FlowRecord *flow)
{
    if (lane->queue && flow->tallies[TALLY_ALLOCATED].count <= FIRST_ALLOCATIONS)
        lane->watch.isTimed = true;
}
