/* Entries over storage that Ferry does not own. */
#include "mapping/unlisted.h"

static Event describe(EventKind kind, const MappingTable *table, Range host, uintptr_t device, const char *name)
{
    return (Event){.kind = kind,
                   .device = table->device,
                   .host = host.begin,
                   .deviceAddress = device,
                   .size = host.end - host.begin,
                   .name = name,
                   .counts.arePermanent = true};
}

Status associatePtr(MappingTable *table, Range host, uintptr_t device, Origin origin, const char *name)
{
    Sighting seen;
    Match match;
    revealUnlistedItems(table);
    lock(&table->lock);
    while ((match = lookupMapping(table, host, &seen)) != MATCH_ABSENT && seen.state.phase == PHASE_DYING)
        awaitTableChange(table);
    if (match == MATCH_ABSENT)
        insertMapping(table, host, host.begin, device, name, (EntryState){.phase = PHASE_READY, .origin = origin});
    bool isRepeat = match == MATCH_INSIDE && seen.state.origin == origin && seen.host.begin == host.begin &&
                    deviceAddressOf(seen.mapping) == device;
    unlock(&table->lock);
    if (match != MATCH_ABSENT && !isRepeat)
        return fail(FERRY_FAILED, "[%#zx, %#zx) overlaps [%#zx, %#zx), which is mapped already", host.begin, host.end,
                    seen.host.begin, seen.host.end);
    if (OBSERVING && !isRepeat) {
        Event event = describe(EVENT_ASSOCIATE, table, host, device, name);
        emit(&event);
    }
    return FERRY_OK;
}

static Status claimAssociation(MappingTable *table, uintptr_t host, Origin origin, Sighting *seen)
{
    for (;;) {
        if (lookupMapping(table, (Range){host, host + 1}, seen) != MATCH_INSIDE || !isPresentIn(seen->state) ||
            seen->host.begin != host || seen->state.origin != origin)
            return fail(FERRY_NOT_FOUND, "no association begins at %#zx", host);
        if (seen->state.hold && origin == ORIGIN_ASSOCIATED)
            return fail(FERRY_FAILED, "%#zx is held by an OpenACC data region, or by one that maps it with ompx_hold",
                        host);
        EntryState dying = seen->state;
        dying.phase = PHASE_DYING;
        dying.pins++;
        if (swapState(seen->mapping, seen->state, dying))
            return FERRY_OK;
    }
}

Status disassociatePtr(MappingTable *table, uintptr_t host, Origin origin)
{
    Sighting seen;
    TRY(claimAssociation(table, host, origin, &seen));
    if (OBSERVING) {
        Event event = describe(EVENT_DISASSOCIATE, table, seen.host, deviceAddressOf(seen.mapping),
                               readDetails(seen.mapping).name);
        emit(&event);
    }
    PendingFrees pendingFrees = {0};
    lockIfThreaded(&table->lock);
    deallocTgtPtr(table, seen.mapping, &pendingFrees);
    unlockAndWake(table);
    Status status = runPendingFrees(table, &pendingFrees);
    destroyPendingFrees(&pendingFrees);
    return status;
}
