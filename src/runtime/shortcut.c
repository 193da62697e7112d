#include "runtime/shortcut.h"

#include "mapping/rules.h"

void finishNarratedRegion(Construct *construct)
{
    narrateExit(construct);
    endWork(construct);
}

void finishRecalledRegion(Construct *construct, bool isNarrated)
{
    if (!isNarrated)
        beginWork(construct);
    adoptLoan(construct);
    Status status = leaveRegion(construct);
    if (status != FERRY_OK)
        abandonConstruct(construct, status);
    endWork(construct);
}

void narrateFinishedUpdate(Construct *construct)
{
    beginWork(construct);
    narrateUpdate(construct);
    endWork(construct);
}
