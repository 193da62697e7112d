/* The end of a data region names nothing, so each thread has a stack of what its regions have to undo. */
#include "gcc/allocatables.h"
#include "gcc/directives.h"
#include "gcc/objects.h"
#include "gcc/recount.h"
#include "gcc/shortcut.h"
#include "mapping/recount.h"
#include "mapping/unindexed.h"

typedef struct DataRegion {
    struct DataRegion *outer;
    Target *target;
    const char *place;
    const void *callSite; /* of its beginning */
    GccTraits traits;
    size_t count;
    size_t createdCount; /* the last so many began as unindexed entries */
    Count counts[];
} DataRegion;

static THREAD_LOCAL DataRegion *innermostRegion;

static bool hasHoldCount(const DataRegion *region)
{
    return region->traits.convention == FERRY_CALL_GCC_OPENACC;
}

static DataRegion *createRegion(const Directive *directive, Target *target, size_t room)
{
    DataRegion *region = resizeArray(NULL, sizeof *region + room * sizeof(Count), 1);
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
        region->counts[region->count] = (Count){.item = *item};
        region->counts[region->count++].item.flags &= ~(uint32_t)MAP_PRESENT;
    }
    FOR_EACH (attach, construct->attaches)
        if (attach->rule == ATTACH_COUNTED)
            region->counts[region->count++] = (Count){.item = attachmentItem(attach->pointer), .isAttachment = true};
    executeData(construct, directive->list.addresses);
    return region;
}

static bool mapAbsentItems(DataRegion *region, const Sightings *sightings, uint64_t version)
{
    Mapping *entries[RECOUNT_LIMIT];
    if (options.lockMapped ||
        !mapUnindexed(&region->target->table, version, sightings->absent, sightings->absentCount, entries))
        return false;
    for (size_t at = 0; at < sightings->absentCount; at++)
        region->counts[region->count++] =
            (Count){sightings->absent[at], false, entries[at], loadState(entries[at]).generation};
    region->createdCount = sightings->absentCount;
    return true;
}

/* Takes the shortcut's counts away from the last on, since a pointer's holder has to outlast its attachment. Those
 * that the full way has to see to stay in the region. */
static ALWAYS_INLINE void lowerCounts(DataRegion *region)
{
    for (; region->count; region->count--) {
        const Count *last = &region->counts[region->count - 1];
        if (!last->mapping || !(UNLIKELY(last->isAttachment)
                                    ? leaveAttachment(last->mapping, last->item.begin)
                                    : recountEntry(last->mapping, last->generation, hasHoldCount(region), false)))
            return;
    }
}

/* If false, the region has the counts that were raised so far. */
static ALWAYS_INLINE bool beginByRecount(DataRegion *region, const GccList *list)
{
    uint64_t version = LOAD(region->target->table.byBegin.version);
    bool isHold = hasHoldCount(region);
    Sightings sightings;
    if (!sightGccData(&sightings, region->target, list, region->counts, isHold ? MAP_HOLD : 0))
        return false;
    for (const Count *next = region->counts; region->count < sightings.countCount; next++, region->count++)
        if (!recountEntry(next->mapping, next->generation, isHold, true))
            return false;
    bool areFollowed = followAuxiliaries(&sightings, isHold);
    region->count = sightings.countCount;
    return areFollowed && (!sightings.absentCount || mapAbsentItems(region, &sightings, version));
}

static DataRegion *beginOnTarget(const Directive *directive, Target *target)
{
    followAllocations(directive, target);
    followAsyncWork(&directive->traits, target);
    if (!mayRecount(target, &directive->list))
        return beginFully(directive, target);
    DataRegion *region = createRegion(directive, target, directive->list.count);
    if (LIKELY(translateGccListOnLoan(target, &directive->list) || beginByRecount(region, &directive->list)))
        return region;
    /* Once the full way has counted the entries, none can go by losing the shortcut's count. */
    DataRegion *full = beginFully(directive, target);
    lowerCounts(region);
    free(region);
    return full;
}

static NOINLINE void endFully(const DataRegion *region, const void *callSite)
{
    Construct *construct =
        openConstruct(&(Site){CONSTRUCT_EXIT_DATA, false, region->place, callSite, NULL}, region->target);
    construct->gcc = region->traits;
    const Directive beginning = {{.kind = CONSTRUCT_ENTER_DATA, .callSite = region->callSite}, region->traits, {0}};
    construct->gccDirective = &beginning;
    for (const Count *count = region->counts; count < region->counts + region->count; count++) {
        const MapItem *item = &count->item;
        uint32_t dropped = count->mapping && liesInConstants(item->begin) ? MAP_FROM : 0;
        uint32_t position = addItem(construct, item->begin, item->size, item->base, item->name, item->flags & ~dropped);
        if (count->isAttachment)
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
            unmapUnindexed(&region->target->table, region->counts[region->count - 1].mapping, region->createdCount))
            region->count -= region->createdCount;
        lowerCounts(region);
        if (region->count || OBSERVING)
            endFully(region, callSite);
    }
    free(region);
}
