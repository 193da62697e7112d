#include "gcc/recount.h"

#include "device/async.h"
#include "gcc/objects.h"
#include "gcc/shortcut.h"
#include "mapping/linked.h"
#include "mapping/recount.h"
#include "mapping/unindexed.h"
#include "runtime/hostcode.h"

ALWAYS_INLINE bool mayRecount(const Target *target, const GccList *list)
{
    return mayTryGccShortcut(target, list) && list->count <= RECOUNT_LIMIT;
}

static ALWAYS_INLINE bool overlapsAbsentItem(const Sightings *sightings, Range host)
{
    for (size_t at = 0; rangesOverlap(sightings->absentBounds, host) && at < sightings->absentCount; at++)
        if (rangesOverlap(rangeOf(&sightings->absent[at]), host))
            return true;
    return false;
}

static ALWAYS_INLINE bool isPlainlyAbsent(Sightings *sightings, Range host)
{
    const MappingTable *table = &sightings->target->table;
    Sighting seen;
    if (!containsRange(sightings->gap, host) && lookupMapping(table, host, &seen) == MATCH_ABSENT)
        sightings->gap = seen.host;
    /* The first mention of a static variable may tell that device code names it; see noteUnlistedVariable. */
    return containsRange(sightings->gap, host) && !findLinkedRange(table, host) &&
           !overlapsAbsentItem(sightings, host) &&
           !(UNLIKELY(hasUnlistedVariables(sightings->target)) && liesInStatics(host.begin));
}

static ALWAYS_INLINE bool addIfPresent(Sightings *sightings, MapItem item)
{
    Sighting seen;
    if (containsRange(sightings->gap, rangeOf(&item)) ||
        !sightReadyEntry(&sightings->target->table, rangeOf(&item), &seen))
        return false;
    for (size_t earlier = 0; earlier < sightings->countCount; earlier++)
        if (sightings->counts[earlier].mapping == seen.mapping)
            return false;
    item.flags &= ~(uint32_t)MAP_PRESENT;
    sightings->counts[sightings->countCount++] = (Count){item, false, seen.mapping, seen.state.generation};
    return true;
}

static ALWAYS_INLINE bool sightItem(Sightings *sightings, size_t at, uint32_t extraFlags)
{
    const GccList *list = sightings->list;
    Range host = rangeAt(list, at);
    uint32_t flags = meaningAt(list, at).flags | alignmentFlagAt(list, at);
    MapItem item = {host.begin, list->sizes[at], host.begin, NULL, flags | extraFlags, (uint32_t)at};
    if ((flags & MAP_ACTS_WHEN_PRESENT & ~(uint32_t)MAP_DELETE) || host.end <= host.begin)
        return false;
    if (addIfPresent(sightings, item))
        return true;
    if ((flags & MAP_PRESENT) || !isPlainlyAbsent(sightings, host))
        return false;
    if ((flags & MAP_FROM) && UNLIKELY(liesInConstants(host.begin)))
        item.flags &= ~(uint32_t)MAP_FROM;
    sightings->absentBounds = unionOf(sightings->absentBounds, host);
    sightings->absent[sightings->absentCount++] = item;
    return true;
}

/* Members that are never copied back need only the one count of their entry. */
static NOINLINE bool sightStruct(Sightings *sightings, size_t at, uint32_t extraFlags)
{
    const GccList *list = sightings->list;
    if (list->sizes[at] - 1 >= list->count - at - 1)
        return false;
    Range span = {UINTPTR_MAX, 0};
    for (size_t member = at + 1; member <= at + list->sizes[at]; member++) {
        Meaning meaning = meaningAt(list, member);
        if (meaning.role != ROLE_DATA || (meaning.flags & (MAP_FROM | MAP_ACTS_WHEN_PRESENT)))
            return false;
        span = unionOf(span, rangeAt(list, member));
    }
    return addIfPresent(sightings, (MapItem){span.begin, span.end - span.begin, addressAt(list, at), NULL,
                                             MAP_SPANS_MEMBERS | extraFlags, (uint32_t)at});
}

ALWAYS_INLINE bool sightGccData(Sightings *sightings, Target *target, const GccList *list, Count *counts,
                                uint32_t extraFlags)
{
    sightings->target = target;
    sightings->list = list;
    sightings->counts = counts;
    sightings->countCount = sightings->absentCount = 0;
    sightings->gap = (Range){0, 0};
    sightings->absentBounds = (Range){UINTPTR_MAX, 0};
    for (size_t at = 0; at < list->count; at++) {
        Role role = meaningAt(list, at).role;
        if (role == ROLE_DATA && !sightItem(sightings, at, extraFlags))
            return false;
        if (UNLIKELY(role == ROLE_STRUCT)) {
            if (!sightStruct(sightings, at, extraFlags))
                return false;
            at += list->sizes[at];
        }
    }
    return true;
}

/* Null unless one of the directive's own entries holds the range. Its count keeps that alive. */
static Mapping *findCounted(const Sightings *sightings, Range host)
{
    for (const Count *count = sightings->counts; count < sightings->counts + sightings->countCount; count++)
        if (containsRange(hostRangeOf(count->mapping), host))
            return count->mapping;
    return NULL;
}

static uintptr_t offsetOfEntry(const Mapping *mapping)
{
    return deviceAddressOf(mapping) - hostRangeOf(mapping).begin;
}

static bool holdsOnDevice(MappingTable *table, uintptr_t pointer, uintptr_t value)
{
    Loan loan = prepareLoan(table);
    const Hint *holder = borrowEntry(&loan, pointer, sizeof value);
    bool holds = holder && memcmp((const void *)(pointer + holder->offset), &value, sizeof value) == 0;
    closeLoan(&loan);
    return holds;
}

/* `holder` is null if the directive does not count the pointer's entry. */
static NOINLINE bool followAttachment(Sightings *sightings, size_t at, Mapping *holder, bool isCounted)
{
    const GccList *list = sightings->list;
    uintptr_t value = pointerAt(list, at), section = value + list->sizes[at];
    const Mapping *pointee = findCounted(sightings, (Range){section, section + 1});
    if (!pointee)
        return false;
    value += offsetOfEntry(pointee);
    if (!isCounted)
        return holdsOnDevice(&sightings->target->table, addressAt(list, at), value);
    if (!holder || !joinAttachment(holder, addressAt(list, at), value))
        return false;
    sightings->counts[sightings->countCount++] = (Count){attachmentItem(addressAt(list, at)), true, holder, 0};
    return true;
}

/* One that is absent needs nothing, unless it is the base of a new section, which that one's entry has to remember. */
static ALWAYS_INLINE bool isIdleAuxiliary(Sightings *sightings, size_t at)
{
    const GccList *list = sightings->list;
    bool mayBeBase = meaningAt(list, at).role != ROLE_DESCRIPTOR && list->sizes[at] && sightings->absentCount;
    return !mayBeBase && isPlainlyAbsent(sightings, auxiliaryAt(list, at));
}

ALWAYS_INLINE bool followAuxiliaries(Sightings *sightings, bool countsAttachments)
{
    const GccList *list = sightings->list;
    if (sightings->countCount + sightings->absentCount == list->count)
        return true;
    for (size_t at = 0; at < list->count; at++) {
        Role role = meaningAt(list, at).role;
        if (role == ROLE_DATA || role == ROLE_STRUCT)
            continue;
        if (!isAuxiliary(role))
            return false;
        Range host = auxiliaryAt(list, at);
        Mapping *holder =
            role == ROLE_POINTER || containsRange(sightings->gap, host) ? NULL : findCounted(sightings, host);
        if (!holder && isIdleAuxiliary(sightings, at))
            continue;
        bool isFollowed = role == ROLE_ATTACH
                              ? list->addresses[at] && followAttachment(sightings, at, holder, countsAttachments)
                              : holder && hasSameBounds(host, offsetOfEntry(holder));
        if (!isFollowed)
            return false;
    }
    return true;
}

/* Storage on the stack is for arrays that come and go. A hint for an absent one shows that it has done so. */
static bool enterWorkArrays(const Sightings *sightings, uint64_t version)
{
    for (const MapItem *item = sightings->absent; item < sightings->absent + sightings->absentCount; item++)
        if (hintFor(currentThread, item->begin)->address != item->begin)
            return false;
    return !options.lockMapped &&
           mapUnindexed(&sightings->target->table, version, sightings->absent, sightings->absentCount, NULL);
}

static bool exitWorkArrays(const Sightings *sightings)
{
    MapItem items[RECOUNT_LIMIT];
    for (size_t at = 0; at < sightings->countCount; at++)
        items[at] = sightings->counts[at].item;
    return exitUnindexed(&sightings->target->table, items, sightings->countCount);
}

static ALWAYS_INLINE bool recountPresent(const Sightings *sightings, bool raises)
{
    const GccList *list = sightings->list;
    const Count *end = sightings->counts + sightings->countCount;
    for (const Count *count = sightings->counts; count < end; count++)
        if ((count->item.flags & MAP_DELETE) || (list->kinds[count->item.use] & KIND_FORCED))
            return false;
    for (const Count *count = sightings->counts; count < end; count++) {
        if (!recountEntry(count->mapping, count->generation, false, raises))
            return false;
        list->addresses[count->item.use] = NULL;
    }
    return true;
}

static ALWAYS_INLINE bool enterOrExit(const Directive *directive, Target *target)
{
    const GccList *list = &directive->list;
    uint64_t version = LOAD(target->table.byBegin.version);
    Count counts[RECOUNT_LIMIT];
    Sightings sightings;
    if (!sightGccData(&sightings, target, list, counts, 0))
        return false;
    bool raises = directive->site.kind == CONSTRUCT_ENTER_DATA;
    for (size_t at = 0; sightings.countCount + sightings.absentCount < list->count && at < list->count; at++) {
        Role role = meaningAt(list, at).role;
        /* An exit does nothing with descriptors and their pointers. */
        bool hasNoPart = role == ROLE_DETACH ? isIdleAuxiliary(&sightings, at)
                                             : isAuxiliary(role) && (!raises || isIdleAuxiliary(&sightings, at));
        if (role != ROLE_DATA && !hasNoPart)
            return false;
    }
    bool createsEntries = raises && sightings.absentCount;
    /* A data region takes its unindexed entries away whatever their counts, so those must not change here. */
    if (!createsEntries && !LOAD(target->table.unindexedCount))
        return recountPresent(&sightings, raises);
    if (directive->traits.isAsync || hasAsyncWork(&target->device))
        return false;
    return raises ? !sightings.countCount && enterWorkArrays(&sightings, version) : exitWorkArrays(&sightings);
}

bool recountGccList(const Directive *directive, Target *target)
{
    /* Notes hold further counts. */
    if (!mayRecount(target, &directive->list) || LOAD(target->table.notes.root) ||
        countDownPause(directive->site.callSite))
        return false;
    bool isDone = enterOrExit(directive, target);
    if (!isDone)
        pauseShortcut(directive->site.callSite);
    return isDone;
}
