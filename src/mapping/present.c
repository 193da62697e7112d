#include "mapping/present.h"

#include "mapping/copy.h"
#include "mapping/events.h"
#include "mapping/uses.h"

/* Gives each present item a use, but takes no pin. Another thread may have deleted an entry meanwhile. */
static void findUses(Construct *construct)
{
    FOR_EACH (item, construct->items) {
        Sighting seen;
        if (item->flags & (MAP_FIRSTPRIVATE | MAP_IF_CREATING))
            continue;
        if (!item->begin || lookupMapping(construct->table, rangeOf(item), &seen) != MATCH_INSIDE)
            continue;
        FOR_EACH (use, construct->uses)
            if (use->mapping == seen.mapping)
                item->use = (uint32_t)(use - construct->uses.at);
        if (!item->use)
            item->use = addUse(construct, seen.mapping, seen.host, 0, item);
        useOf(construct, item)->offset = deviceAddressOf(seen.mapping) - seen.host.begin;
        useOf(construct, item)->flags |= useFlagsOf(item);
    }
}

static void narrateCopy(const Construct *construct, const MapItem *item)
{
    Rows rows = {item->begin, item->begin + useOf(construct, item)->offset, item->size, 1, 0, 0};
    Event span = beginCopySpan(construct, item, &rows, item->flags & MAP_TO);
    endSpan(&span);
}

/* What is not present lies on the stack, and only the kernel's argument tells where. */
static void findUsesOnStack(Construct *construct, const uint64_t *arguments)
{
    FOR_EACH (translation, construct->translations) {
        MapItem *item = &construct->items.at[translation->item];
        if (item->use || !item->size)
            continue;
        bool isPrivate = (item->flags & MAP_FIRSTPRIVATE) != 0;
        uint32_t flags = isPrivate ? USE_PRIVATE : USE_PRIVATE | USE_UNLISTED | useFlagsOf(item);
        item->use = addUse(construct, NULL, rangeOf(item), flags, item);
        useOf(construct, item)->offset = arguments[translation->slot] - translation->hostBase;
        FOR_EACH (member, construct->items)
            if (!isPrivate && containsRange(rangeOf(item), rangeOf(member)))
                member->use = item->use;
    }
}

void narrateEntry(Construct *construct, const uint64_t *arguments)
{
    findUses(construct);
    findUsesOnStack(construct, arguments);
    emitEntries(construct, true);
    FOR_EACH (item, construct->items)
        if (item->use && item->size && isCopiedOnEntry(item->flags, useOf(construct, item)->flags & USE_PRIVATE))
            narrateCopy(construct, item);
    FOR_EACH (attach, construct->attaches)
        if ((useOf(construct, &construct->items.at[attach->holder])->flags & USE_PRIVATE) &&
            construct->items.at[attach->pointee].use)
            emitAttachment(construct, attach);
}

void narrateExit(const Construct *construct)
{
    FOR_EACH (use, construct->uses)
        if (use->mapping)
            emitEntryEvent(construct, EVENT_MAP_RELEASE, use, loadState(use->mapping));
    emitUnlistedReleases(construct);
    emitRemovals(construct);
}

void narrateUpdate(Construct *construct)
{
    findUses(construct);
    emitResolution(construct);
    FOR_EACH (item, construct->items)
        if (item->use)
            narrateCopy(construct, item);
}
