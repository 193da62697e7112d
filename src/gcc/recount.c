#include "gcc/recount.h"

#include "gcc/objects.h"
#include "gcc/shortcut.h"
#include "mapping/linked.h"
#include "mapping/recount.h"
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
    if ((flags & MAP_ACTS_WHEN_PRESENT) || host.end <= host.begin)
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
        if (!holder && isPlainlyAbsent(sightings, host)) {
            /* It may be the base of a new section, which the section's entry has to remember. */
            if (role != ROLE_DESCRIPTOR && list->sizes[at] && sightings->absentCount)
                return false;
        } else if (role == ROLE_ATTACH
                       ? !list->addresses[at] || !followAttachment(sightings, at, holder, countsAttachments)
                       : !holder || !hasSameBounds(host, offsetOfEntry(holder))) {
            return false;
        }
    }
    return true;
}

static ALWAYS_INLINE bool recountItems(const Directive *directive, Target *target)
{
    const GccList *list = &directive->list;
    Count counts[RECOUNT_LIMIT];
    Sightings sightings;
    bool raises = directive->site.kind == CONSTRUCT_ENTER_DATA;
    if (!sightGccData(&sightings, target, list, counts, 0) || (raises && sightings.absentCount))
        return false;
    for (size_t at = 0; at < list->count; at++) {
        Role role = meaningAt(list, at).role;
        /* An exit does nothing with descriptors and their pointers. */
        bool hasNoPart = isAuxiliary(role) && (!raises || isPlainlyAbsent(&sightings, auxiliaryAt(list, at)));
        if (role == ROLE_DATA ? list->kinds[at] & KIND_FORCED : !hasNoPart)
            return false;
    }
    for (const Count *count = counts; count < counts + sightings.countCount; count++) {
        if (!recountEntry(count->mapping, count->generation, false, raises))
            return false;
        list->addresses[count->item.use] = NULL;
    }
    return true;
}

bool recountGccList(const Directive *directive, Target *target)
{
    const MappingTable *table = &target->table;
    /* Notes hold further counts. */
    if (!mayRecount(target, &directive->list) || LOAD(table->unindexedCount) || LOAD(table->notes.root) ||
        countDownPause(directive->site.callSite))
        return false;
    bool isDone = recountItems(directive, target);
    if (!isDone)
        pauseShortcut(directive->site.callSite);
    return isDone;
}
