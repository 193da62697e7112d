/* The shortcut for the items of a data directive on a CPU device that are present, and stay so. The rules then ask only
 * for a count to go up or down. Each function is false, and has changed nothing, if there is more to do. */
#ifndef FERRY_MAPPING_RECOUNT_H
#define FERRY_MAPPING_RECOUNT_H

#include "mapping/construct.h"

/* Changes nothing. */
static ALWAYS_INLINE bool sightReadyEntry(const MappingTable *table, Range host, Sighting *seen)
{
    Hint *hint = hintFor(currentThread, host.begin);
    if (UNLIKELY(hint->address != host.begin || !followHint(hint, table, host, seen))) {
        if (lookupMapping(table, host, seen) != MATCH_INSIDE)
            return false;
        noteHint(hint, table, host.begin, seen->mapping);
    }
    return seen->state.phase == PHASE_READY;
}

/* For an entry that has been sighted. Other threads may have counted it since, or removed it. */
static ALWAYS_INLINE bool recountEntry(Mapping *mapping, uint32_t generation, bool isHold, bool raises)
{
    for (;;) {
        EntryState state = loadState(mapping), changed = state;
        uint32_t count = isHold ? state.hold : state.dynamic;
        bool isAtLimit = raises ? count == (isHold ? UINT16_MAX : UINT32_MAX)
                                : count == 0 || (!isPermanent(state) && (uint64_t)state.dynamic + state.hold == 1);
        if (UNLIKELY(state.generation != generation || state.phase != PHASE_READY || isAtLimit))
            return false;
        uint64_t one = isHold ? ONE_HOLD : ONE_DYNAMIC;
        changed.counts = raises ? (state.counts + one) | IS_KEPT : state.counts - one;
        if (LIKELY(swapState(mapping, state, changed)))
            return true;
    }
}

/* These two are for a pointer in an entry that the caller has counted. The first is for one that is attached to this
 * device address already. */
bool joinAttachment(const Mapping *holder, uintptr_t pointer, uintptr_t value);
bool leaveAttachment(const Mapping *holder, uintptr_t pointer);

#endif
