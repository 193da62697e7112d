/* The end of a data region names nothing, so each thread has a stack of what its regions have to undo. */
#include "gcc/allocatables.h"
#include "gcc/directives.h"
#include "gcc/objects.h"
#include "gcc/shortcut.h"
#include "mapping/linked.h"
#include "mapping/recount.h"
#include "mapping/unindexed.h"
#include "runtime/hostcode.h"

/* Comparing more items with each other would cost more than the shortcut saves. */
enum { RECOUNT_LIMIT = 64 };

typedef struct {
    MapItem item;
    bool detaches; /* the item is a pointer that the region has attached */
    /* Its entry, if the region took the shortcut; otherwise null. */
    Mapping *mapping;
    uint32_t generation;
} Undoing;

typedef struct DataRegion {
    struct DataRegion *outer;
    Target *target;
    const char *place;
    const void *callSite; /* of its beginning */
    GccTraits traits;
    size_t count;
    size_t createdCount; /* the last so many began as unindexed entries */
    Undoing undoings[];
} DataRegion;

static THREAD_LOCAL DataRegion *innermostRegion;

static bool hasHoldCount(const DataRegion *region)
{
    return region->traits.convention == FERRY_CALL_GCC_OPENACC;
}

static DataRegion *createRegion(const Directive *directive, Target *target, size_t room)
{
    DataRegion *region = resizeArray(NULL, sizeof *region + room * sizeof(Undoing), 1);
    *region =
        (DataRegion){innermostRegion, target, directive->site.place, directive->site.callSite, directive->traits, 0, 0};
    return region;
}

static NOINLINE DataRegion *beginFully(const Directive *directive, Target *target)
{
    noteDeclaredInRegion(&directive->list);
    Construct *construct =
        decodeDirective(directive, target, directive->traits.convention == FERRY_CALL_GCC_OPENACC ? MAP_HOLD : 0);
    DataRegion *region = createRegion(directive, target, construct->items.count + construct->attaches.count);
    region->place = construct->place;
    region->callSite = construct->callSite;
    FOR_EACH (item, construct->items) {
        if (item->flags & MAP_LOOKUP)
            continue;
        region->undoings[region->count] = (Undoing){.item = *item};
        region->undoings[region->count++].item.flags &= ~(uint32_t)MAP_PRESENT;
    }
    FOR_EACH (attach, construct->attaches)
        if (attach->rule == ATTACH_COUNTED)
            region->undoings[region->count++] = (Undoing){
                .item = {attach->pointer, sizeof(void *), attach->pointer, NULL, MAP_LOOKUP | MAP_AUXILIARY, 0},
                .detaches = true};
    executeData(construct, directive->list.addresses);
    return region;
}

/* The items that have no entry yet. */
typedef struct {
    Range gap;    /* holds no entry */
    Range bounds; /* of the items */
    size_t count;
    MapItem items[RECOUNT_LIMIT];
} Absentees;

static ALWAYS_INLINE bool overlapsAbsentee(const Absentees *absent, Range host)
{
    for (size_t at = 0; rangesOverlap(absent->bounds, host) && at < absent->count; at++)
        if (rangesOverlap(rangeOf(&absent->items[at]), host))
            return true;
    return false;
}

static ALWAYS_INLINE bool isAbsent(const MappingTable *table, Range host, Range *gap)
{
    Sighting seen;
    if (!containsRange(*gap, host) && lookupMapping(table, host, &seen) == MATCH_ABSENT)
        *gap = seen.host;
    return containsRange(*gap, host) && !findLinkedRange(table, host);
}

/* The first mention of a static variable may tell that device code names it; see noteUnlistedVariable. */
static ALWAYS_INLINE bool isPlainlyAbsent(const Target *target, Range host, Absentees *absent)
{
    return isAbsent(&target->table, host, &absent->gap) && !overlapsAbsentee(absent, host) &&
           !(UNLIKELY(hasUnlistedVariables(target)) && liesInStatics(host.begin));
}

static ALWAYS_INLINE bool sightData(DataRegion *region, MapItem item, Absentees *absent)
{
    Range host = {item.begin, item.begin + item.size};
    Sighting seen;
    if ((item.flags & MAP_ACTS_WHEN_PRESENT) || host.end <= host.begin)
        return false;
    bool mustBePresent = item.flags & MAP_PRESENT;
    item.flags = (item.flags & ~(uint32_t)MAP_PRESENT) | (hasHoldCount(region) ? MAP_HOLD : 0);
    if (!containsRange(absent->gap, host) && sightReadyEntry(&region->target->table, host, &seen)) {
        for (size_t earlier = 0; earlier < region->count; earlier++)
            if (region->undoings[earlier].mapping == seen.mapping)
                return false;
        region->undoings[region->count++] = (Undoing){item, false, seen.mapping, seen.state.generation};
        return true;
    }
    if (mustBePresent || !isPlainlyAbsent(region->target, host, absent))
        return false;
    if ((item.flags & MAP_FROM) && UNLIKELY(liesInConstants(item.begin)))
        item.flags &= ~(uint32_t)MAP_FROM;
    absent->bounds = unionOf(absent->bounds, host);
    absent->items[absent->count++] = item;
    return true;
}

/* False unless each item that matters has a ready entry to itself, or can get one. A descriptor or pointer that is
 * absent has no part in a data region. */
static bool sightItems(DataRegion *region, const GccList *list, Absentees *absent)
{
    size_t dataCount = 0;
    for (size_t at = 0; at < list->count; at++) {
        Meaning meaning = meaningAt(list, at);
        uintptr_t begin = addressAt(list, at);
        if (meaning.role != ROLE_DATA)
            continue;
        if (!sightData(region,
                       (MapItem){begin, list->sizes[at], begin, NULL, meaning.flags | alignmentFlagAt(list, at), 0},
                       absent))
            return false;
        dataCount++;
    }
    for (size_t at = 0; dataCount < list->count && at < list->count; at++) {
        Role role = meaningAt(list, at).role;
        bool isPointer = role == ROLE_POINTER || role == ROLE_ATTACH;
        Range host = {addressAt(list, at), addressAt(list, at) + (isPointer ? sizeof(void *) : list->sizes[at])};
        if (role != ROLE_DATA &&
            !((isPointer || role == ROLE_DESCRIPTOR) && isPlainlyAbsent(region->target, host, absent)))
            return false;
    }
    return true;
}

static bool mapAbsentees(DataRegion *region, const Absentees *absent, uint64_t version)
{
    Mapping *entries[RECOUNT_LIMIT];
    if (options.lockMapped || !mapUnindexed(&region->target->table, version, absent->items, absent->count, entries))
        return false;
    for (size_t at = 0; at < absent->count; at++)
        region->undoings[region->count++] =
            (Undoing){absent->items[at], false, entries[at], loadState(entries[at]).generation};
    region->createdCount = absent->count;
    return true;
}

/* Returns how many of the first `count` entries it has changed. */
static size_t recountEntries(const DataRegion *region, size_t count, bool raises)
{
    size_t at = 0;
    for (const Undoing *undoing = region->undoings; at < count && undoing->mapping; at++, undoing++)
        if (!recountEntry(undoing->mapping, undoing->generation, hasHoldCount(region), raises))
            break;
    return at;
}

static DataRegion *beginOnTarget(const Directive *directive, Target *target)
{
    followAllocations(directive, target);
    followAsyncWork(&directive->traits, target);
    if (!mayTryGccShortcut(target, &directive->list) || directive->list.count > RECOUNT_LIMIT)
        return beginFully(directive, target);
    uint64_t version = LOAD(target->table.byBegin.version);
    Absentees absent;
    absent.gap = (Range){0, 0};
    absent.bounds = (Range){UINTPTR_MAX, 0};
    absent.count = 0;
    DataRegion *region = createRegion(directive, target, directive->list.count);
    bool isSighted = sightItems(region, &directive->list, &absent);
    size_t raised = isSighted ? recountEntries(region, region->count, true) : 0;
    if (LIKELY(isSighted && raised == region->count) && (!absent.count || mapAbsentees(region, &absent, version)))
        return region;
    /* Once the full way has counted the entries, none can go by losing the shortcut's count. */
    DataRegion *full = beginFully(directive, target);
    recountEntries(region, raised, false);
    free(region);
    return full;
}

static NOINLINE void endFully(const DataRegion *region, size_t first, const void *callSite)
{
    Construct *construct =
        openConstruct(&(Site){CONSTRUCT_EXIT_DATA, false, region->place, callSite, NULL}, region->target);
    construct->gcc = region->traits;
    const Directive beginning = {{.kind = CONSTRUCT_ENTER_DATA, .callSite = region->callSite}, region->traits, {0}};
    construct->gccDirective = &beginning;
    for (const Undoing *undoing = region->undoings + first; undoing < region->undoings + region->count; undoing++) {
        const MapItem *item = &undoing->item;
        uint32_t dropped = undoing->mapping && liesInConstants(item->begin) ? MAP_FROM : 0;
        uint32_t position = addItem(construct, item->begin, item->size, item->base, item->name, item->flags & ~dropped);
        if (undoing->detaches)
            *PUSH(construct->attaches) = (AttachItem){item->begin, 0, position, position, DETACH_ONCE};
        if (OBSERVING && !(item->flags & (MAP_AUXILIARY | MAP_SPANS_MEMBERS)))
            *PUSH(construct->clauses) = *item;
    }
    executeData(construct, NULL);
}

void beginDataRegion(const Directive *directive, Target *target)
{
    innermostRegion = target ? beginOnTarget(directive, target) : createRegion(directive, NULL, 0);
}

void endDataRegion(const void *callSite)
{
    DataRegion *region = innermostRegion;
    if (!region) {
        fail(FERRY_FAILED, "a data region ends on a thread that has begun none");
        exitWithFailure();
    }
    innermostRegion = region->outer;
    if (region->target) {
        followAsyncWork(&region->traits, region->target);
        if (region->createdCount && !OBSERVING &&
            unmapUnindexed(&region->target->table, region->undoings[region->count - 1].mapping, region->createdCount))
            region->count -= region->createdCount;
        size_t lowered = recountEntries(region, region->count, false);
        if (lowered < region->count || OBSERVING)
            endFully(region, lowered, callSite);
    }
    free(region);
}
