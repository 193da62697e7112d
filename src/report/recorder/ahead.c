#include "report/recorder/ahead.h"

/* Of this thread's last construct, if it could have been left running. */
static _Thread_local struct {
    uint64_t endNs;
    uint64_t deviceNs;
} unwaited;

void countAvoidableWait(const Execution *execution)
{
    if (!execution->avoidableWaitBeginNs)
        return;
    session.ledger->avoidableWaits++;
    FETCH_ADD(session.ledger->aheadSavingNs,
              minSize(execution->endNs - execution->avoidableWaitBeginNs, execution->overheadNs));
    unwaited.endNs = execution->endNs;
    unwaited.deviceNs = execution->kernelNs + execution->copyNs;
}

void countOverlap(const Execution *execution)
{
    if (!unwaited.deviceNs)
        return;
    uint64_t now = execution->avoidableWaitBeginNs ? execution->avoidableWaitBeginNs : readClock();
    uint64_t hostNs = excessOver(now, unwaited.endNs + execution->ownNs);
    FETCH_ADD(session.ledger->aheadSavingNs, minSize(unwaited.deviceNs, hostNs));
    unwaited.deviceNs = 0;
}
