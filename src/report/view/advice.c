#include "report/view/advice.h"

#include "tools/text.h"

#include <stdlib.h>
#include <string.h>

const WasteKind wasteKinds[CAUSE_COUNT] = {
    [CAUSE_MAPPED_AGAIN] = {"duplicate-transfer", TALLY_TO, "mapped again with the same contents"},
    [CAUSE_UPDATED_AGAIN] = {"duplicate-transfer", TALLY_TO, "sent again with the same contents"},
    [CAUSE_PRIVATE_AGAIN] = {"duplicate-transfer", TALLY_TO, "made private again with the same contents"},
    [CAUSE_RETURNED_UNCHANGED] = {"duplicate-transfer", TALLY_FROM, "copied back just as it was sent"},
    [CAUSE_RETURNED_AGAIN] = {"duplicate-transfer", TALLY_FROM, "copied back again with the same contents"},
    [CAUSE_BOUNCED_BY_MAP] = {"round-trip", TALLY_TO, "copied back, then mapped again unchanged"},
    [CAUSE_BOUNCED_BY_UPDATE] = {"round-trip", TALLY_TO, "copied back, then sent again unchanged"},
    [CAUSE_ALLOCATED_AGAIN] = {"repeated-allocation", TALLY_ALLOCATED, "unmapped, then mapped again"},
    [CAUSE_OVERWRITTEN] = {"unused-transfer", TALLY_TO, "overwritten before a kernel could read it"},
    [CAUSE_DROPPED] = {"unused-transfer", TALLY_TO, "sent after the last kernel that could read it"},
    [CAUSE_SENT_FOR_NOTHING] = {"unused-transfer", TALLY_TO, "sent, but no kernel used it"},
    [CAUSE_ALLOCATED_FOR_NOTHING] = {"unused-allocation", TALLY_ALLOCATED, "mapped, but no kernel used it"},
};

static bool isKind(const Circumstances *circumstances, const char *kind)
{
    return strcmp(circumstances->constructKind, kind) == 0;
}

static char *adviseEnclosing(const Circumstances *circumstances, const char *mapType, const char *addition)
{
    const char *related = circumstances->related;
    return formatText("put `target data map(%s: %s)` around %s%s%s", mapType, circumstances->item,
                      related ? "this and " : "the loop", related ? related : "", addition);
}

static char *adviseOnRepeatedUpload(const Circumstances *circumstances, const char *condition)
{
    if (isKind(circumstances, "update"))
        return formatText("remove `to(%s)`, or guard it with `if(changed)`%s", circumstances->item, condition);
    if (isKind(circumstances, "memcpy"))
        return formatText("call omp_target_memcpy only when the host has changed the data%s", condition);
    return formatText("remove `always` from the map of %s%s", circumstances->item, condition);
}

static char *adviseOnRepeatedDownload(const Circumstances *circumstances, bool wasSent)
{
    const char *item = circumstances->item;
    if (isKind(circumstances, "update"))
        return formatText("remove `from(%s)`, or guard it with `if(changed)`", item);
    if (isKind(circumstances, "memcpy"))
        return formatText("call omp_target_memcpy only when a kernel has changed the data");
    if (!wasSent)
        return adviseEnclosing(circumstances, "from", ", with `target update from` where the host reads it");
    if (isKind(circumstances, "exit data"))
        return formatText("if no kernel writes it, use `map(release: %s)`, or `map(to: %s)` on target data", item,
                          item);
    return formatText("if no kernel writes it, use `map(to: %s)`", item);
}

static char *adviseOnUnreadUpload(const Circumstances *circumstances)
{
    if (isKind(circumstances, "update"))
        return formatText("remove `to(%s)`, or move it to just before the kernel that reads it", circumstances->item);
    if (isKind(circumstances, "memcpy"))
        return formatText("remove the call");
    return formatText("use `map(alloc: %s)` for `to`, or `map(from: %s)` for `tofrom`", circumstances->item,
                      circumstances->item);
}

char *adviseOn(Cause cause, const Circumstances *circumstances)
{
    switch (cause) {
    case CAUSE_MAPPED_AGAIN:
        return adviseEnclosing(circumstances, circumstances->alsoReturns ? "tofrom" : "to",
                               ", with `target update to` where it must be refreshed");
    case CAUSE_UPDATED_AGAIN:
        return adviseOnRepeatedUpload(circumstances, "; if it resets the data, do that in a kernel");
    case CAUSE_PRIVATE_AGAIN:
        return adviseEnclosing(circumstances, "to", " in place of firstprivate, unless the kernel writes it");
    case CAUSE_RETURNED_UNCHANGED:
    case CAUSE_RETURNED_AGAIN:
        return adviseOnRepeatedDownload(circumstances, cause == CAUSE_RETURNED_UNCHANGED);
    case CAUSE_BOUNCED_BY_MAP:
        return adviseEnclosing(circumstances, "tofrom", ", with `target update` where the host uses it");
    case CAUSE_BOUNCED_BY_UPDATE:
        return adviseOnRepeatedUpload(circumstances, "");
    case CAUSE_ALLOCATED_AGAIN:
        if (circumstances->keptAs)
            return formatText("the `target data map(%s: %s)` that saves its copies saves this too",
                              circumstances->keptAs, circumstances->item);
        return adviseEnclosing(circumstances, "alloc",
                               circumstances->alsoCopies ? ", and `always` on the maps that must still copy" : "");
    case CAUSE_OVERWRITTEN:
    case CAUSE_DROPPED:
        return adviseOnUnreadUpload(circumstances);
    default:
        return formatText("remove %s from this `%s` clause, and from any that copies it back", circumstances->item,
                          isKind(circumstances, "update") ? "to" : "map");
    }
}
