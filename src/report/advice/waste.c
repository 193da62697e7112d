#include "report/advice/waste.h"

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

uint64_t timeOf(const FlowRecord *flow, TallyKind kind, uint64_t bytes)
{
    const Tally *tally = &flow->tallies[kind];
    uint64_t count = kind == TALLY_ALLOCATED ? flow->mappings.count : flow->largeCopies[kind];
    uint64_t laterNs = excessOver(tally->ns, tally->firstNs);
    /* No fix saves what only the first one costs. */
    uint64_t ns = count > 1 ? minSize(tally->ns, laterNs + laterNs / (count - 1)) : tally->ns;
    return bytes ? shareOf(ns, bytes, tally->bytes) : 0;
}

uint64_t copiesOf(const Flow *flow, TallyKind direction)
{
    const FlowRecord *record = flow->record;
    return record->isFortran || record->isTemporary ? record->largeCopies[direction] : record->tallies[direction].count;
}

Amount wastedDownloadsOf(const Flow *flow)
{
    Amount first = flow->waste[CAUSE_RETURNED_UNCHANGED], again = flow->waste[CAUSE_RETURNED_AGAIN];
    return (Amount){first.count + again.count, first.bytes + again.bytes};
}
