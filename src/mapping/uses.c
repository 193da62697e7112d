#include "mapping/uses.h"

#include <string.h>

enum { SCANNED_USE_LIMIT = 32 };

uint32_t useFlagsOf(const MapItem *item)
{
    if (item->flags & MAP_LOOKUP)
        return 0;
    return (item->flags & MAP_HOLD ? USE_HOLD : USE_DYNAMIC) | (item->flags & MAP_DELETE ? USE_DELETE : 0) |
           (item->flags & MAP_FROM ? USE_FROM : 0);
}

static uint64_t filterBit(const Mapping *mapping)
{
    return 1ULL << (uintptr_t)mapping / sizeof *mapping % 64;
}

uint32_t addUse(Construct *construct, Mapping *mapping, Range host, uint32_t flags, const MapItem *firstItem)
{
    uint32_t position = (uint32_t)construct->uses.count;
    *PUSH(construct->uses) = (Use){mapping, host, 0, (uint16_t)flags, 0, (uint32_t)(firstItem - construct->items.at)};
    construct->useFlags |= flags;
    construct->useFilter |= filterBit(mapping);
    return position;
}

static uint32_t *findSlot(Construct *construct, const Mapping *mapping)
{
    size_t mask = construct->useSlots.count - 1;
    size_t at = hashAddress((uintptr_t)mapping, floorLog2(construct->useSlots.count));
    while (construct->useSlots.at[at] && construct->uses.at[construct->useSlots.at[at]].mapping != mapping)
        at = (at + 1) & mask;
    return &construct->useSlots.at[at];
}

/* The hash table is filled only when somebody asks, so a construct that only creates never has one. */
static NOINLINE uint32_t findUseByHash(Construct *construct, const Mapping *mapping)
{
    if (construct->hashedUses == 0 || construct->uses.count * 2 > construct->useSlots.count) {
        size_t slotCount = powerOfTwoAtLeast(construct->uses.count * 8);
        RESERVE(construct->useSlots, slotCount);
        construct->useSlots.count = slotCount;
        memset(construct->useSlots.at, 0, slotCount * sizeof construct->useSlots.at[0]);
        construct->hashedUses = 1;
    }
    for (; construct->hashedUses < construct->uses.count; construct->hashedUses++)
        *findSlot(construct, construct->uses.at[construct->hashedUses].mapping) = (uint32_t)construct->hashedUses;
    return *findSlot(construct, mapping);
}

static ALWAYS_INLINE uint32_t findUse(Construct *construct, const Mapping *mapping)
{
    if (LIKELY(!(construct->useFilter & filterBit(mapping))))
        return 0;
    if (construct->uses.count > SCANNED_USE_LIMIT)
        return findUseByHash(construct, mapping);
    uint32_t position = (uint32_t)construct->uses.count - 1;
    while (position > 0 && construct->uses.at[position].mapping != mapping)
        position--;
    return position;
}

static ALWAYS_INLINE EntryState withRaisedCounts(EntryState state, uint32_t useFlags)
{
    state.counts += ((useFlags & USE_DYNAMIC) && state.dynamic < UINT32_MAX ? ONE_DYNAMIC : 0) +
                    (useFlags & USE_HOLD ? ONE_HOLD : 0);
    return state;
}

/* The entry is pinned, but an earlier item may not have counted it, and then it may have died since. */
static NOINLINE Finding raiseFurther(Mapping *mapping, uint32_t useFlags, Sighting *seen)
{
    for (;;) {
        *seen = (Sighting){mapping, loadState(mapping), hostRangeOf(mapping)};
        if (!isPresentIn(seen->state))
            return FOUND_DYING;
        if (seen->state.hold == UINT16_MAX)
            return FOUND_SATURATED;
        if (swapState(mapping, seen->state, withRaisedCounts(seen->state, useFlags)))
            return FOUND_PRESENT;
    }
}

static ALWAYS_INLINE Finding shareUse(Construct *construct, MapItem *item, uint32_t position, bool raisesCount,
                                      Sighting *seen)
{
    Use *use = &construct->uses.at[position];
    uint32_t flags = useFlagsOf(item);
    uint32_t missing = flags & ~use->flags & (USE_DYNAMIC | USE_HOLD);
    if (UNLIKELY(raisesCount && missing)) {
        Finding finding = raiseFurther(use->mapping, missing, seen);
        if (finding != FOUND_PRESENT)
            return finding;
    }
    use->flags |= flags;
    construct->useFlags |= flags;
    item->use = position;
    construct->sharedUse = position;
    return FOUND_PRESENT;
}

/* False if the entry changed since it was seen. */
static ALWAYS_INLINE bool tryPin(Construct *construct, MapItem *item, uint32_t flags, bool raisesCount,
                                 const Sighting *seen)
{
    uintptr_t offset = deviceAddressOf(seen->mapping) - seen->host.begin;
    if (construct->queue->isImmediate) /* a kernel, a copy or the storage's next owner is about to touch it */
        __builtin_prefetch((const void *)(item->begin + offset), true);
    EntryState pinned = raisesCount ? withRaisedCounts(seen->state, flags) : seen->state;
    pinned.counts = (pinned.counts + ONE_PIN) | (construct->kind == CONSTRUCT_ENTER_DATA ? IS_KEPT : 0);
    if (UNLIKELY(!swapState(seen->mapping, seen->state, pinned)))
        return false;
    item->use =
        addUse(construct, seen->mapping, seen->host, flags | (pinned.phase == PHASE_READY ? 0 : USE_UNSETTLED), item);
    useOf(construct, item)->offset = offset;
    return true;
}

static ALWAYS_INLINE Match searchTable(const MappingTable *table, const MapItem *item, Sighting *seen)
{
    Match match = lookupMapping(table, rangeOf(item), seen);
    /* Of an implicitly mapped variable, the part that is present is all that is mapped. */
    if (match == MATCH_PARTIAL && (item->flags & MAP_IMPLICIT)) {
        Sighting first;
        if (lookupMapping(table, (Range){item->begin, item->begin + 1}, &first) == MATCH_INSIDE)
            *seen = first;
        return MATCH_INSIDE;
    }
    return match;
}

static NOINLINE Finding pinByExtendedRange(Construct *construct, MapItem *item, Sighting *seen)
{
    do {
        if (!lookupExtended(construct->table, item->begin, seen) || seen->state.pins >= PIN_LIMIT)
            return FOUND_NOTHING;
        item->use = findUse(construct, seen->mapping);
    } while (!item->use && !tryPin(construct, item, 0, false, seen));
    return FOUND_PRESENT;
}

Finding retainEntry(Construct *construct, MapItem *item, Retention retention, Sighting *seen)
{
    bool raisesCount = retention != RETAIN_PINNED;
    Range host = rangeOf(item);
    /* Members and attached pointers keep returning to the struct or array that holds them. */
    if (containsRange(construct->uses.at[construct->sharedUse].host, host) &&
        shareUse(construct, item, construct->sharedUse, raisesCount, seen) == FOUND_PRESENT)
        return FOUND_PRESENT;
    /* A data directive's item of a pointer's size is usually there to hold one, too. */
    bool isHolder = item->flags & MAP_LOOKUP ? item->size != 0
                                             : item->size == sizeof(void *) && construct->kind != CONSTRUCT_TARGET;
    Hint *hint = isHolder ? &currentThread->aggregateHint : hintFor(currentThread, host.begin);
    /* A program that has very many mappings seldom names the same one in two data directives that are close together.
     */
    bool usesHint = isHolder || construct->kind == CONSTRUCT_TARGET || !isLargeIndex(&construct->table->byBegin);
    bool isSighted =
        usesHint && (isHolder || hint->address == host.begin) && followHint(hint, construct->table, host, seen);
    for (;; isSighted = false) {
        if (UNLIKELY(!isSighted)) {
            Match match = searchTable(construct->table, item, seen);
            if (match == MATCH_ABSENT)
                return retention == RETAIN_POINTER ? pinByExtendedRange(construct, item, seen) : FOUND_NOTHING;
            if (match == MATCH_PARTIAL)
                return isPresentIn(seen->state) ? FOUND_PARTIAL : FOUND_DYING;
            if (usesHint && LIKELY(options.shortcuts))
                noteHint(hint, construct->table, host.begin, seen->mapping);
        }
        if (UNLIKELY(!isPresentIn(seen->state)))
            return FOUND_DYING;
        uint32_t position = findUse(construct, seen->mapping);
        if (position)
            return shareUse(construct, item, position, raisesCount, seen);
        if (UNLIKELY(seen->state.pins >= PIN_LIMIT || seen->state.hold == UINT16_MAX))
            return FOUND_SATURATED;
        if (LIKELY(tryPin(construct, item, useFlagsOf(item), raisesCount, seen)))
            return FOUND_PRESENT;
    }
}

static Status addEventIfNecessary(Construct *construct, EntryState state, uint32_t *awaitedQueue)
{
    if (state.phase != PHASE_UPLOADING || state.queueId == *awaitedQueue)
        return FERRY_OK;
    *awaitedQueue = state.queueId;
    return queueAfterUploads(construct->queue, state.queueId);
}

Status awaitUses(Construct *construct)
{
    if (LIKELY(!(construct->useFlags & USE_UNSETTLED)))
        return FERRY_OK;
    /* Creators come in the order of the table's lock and wait only for earlier ones, so this cannot deadlock. */
    FOR_EACH (use, construct->uses) {
        if (use->flags & USE_UNSETTLED) {
            awaitCreation(construct->table, use->mapping, loadState(use->mapping).generation);
            use->offset = deviceAddressOf(use->mapping) - use->host.begin;
        }
    }
    /* All are marked by now, so one wait on a queue covers every entry that it is uploading. */
    uint32_t awaitedQueue = UINT32_MAX;
    FOR_EACH (use, construct->uses)
        if (use->flags & USE_UNSETTLED)
            TRY(addEventIfNecessary(construct, loadState(use->mapping), &awaitedQueue));
    return FERRY_OK;
}

Status unpinUses(Construct *construct)
{
    bool hasPendingFrees = false;
    FOR_EACH (use, construct->uses) {
        if (!use->mapping)
            continue;
        EntryState state;
        EntryState unpinned;
        do {
            unpinned = state = loadState(use->mapping);
            unpinned.counts -= ONE_PIN;
        } while (UNLIKELY(!swapState(use->mapping, state, unpinned)));
        if (UNLIKELY(unpinned.phase == PHASE_UNLINKED && unpinned.pins == 0)) {
            disposeUnlinked(construct->table, use->mapping, &construct->pendingFrees);
            hasPendingFrees = true;
        }
    }
    return UNLIKELY(hasPendingFrees) ? runPendingFrees(construct->table, &construct->pendingFrees) : FERRY_OK;
}
