#include "mapping/present.h"

#include "mapping/copy.h"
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
        useOf(construct, item)->offset = offsetOf(seen.mapping);
        useOf(construct, item)->flags |= useFlagsOf(item);
    }
}

static void narrateCopy(const Construct *construct, const MapItem *item)
{
    Rows rows = {item->begin, item->begin + useOf(construct, item)->offset, item->size, 1, 0, 0};
    Event span = beginCopySpan(construct, item, &rows, item->flags & MAP_TO);
    endSpan(&span);
}

void narrateEntry(Construct *construct, const uint64_t *arguments)
{
    findUses(construct);
    FOR_EACH (translation, construct->translations) {
        MapItem *item = &construct->items.at[translation->item];
        if (item->flags & MAP_FIRSTPRIVATE) {
            item->use = addUse(construct, NULL, rangeOf(item), USE_PRIVATE, item);
            useOf(construct, item)->offset = arguments[translation->slot] - translation->hostBase;
        }
    }
    FOR_EACH (use, construct->uses) {
        if (use->mapping) {
            EntryState state = loadState(use->mapping);
            state.dynamic += (use->flags & USE_DYNAMIC) != 0; /* the loan stands for a count */
            emitEntryEvent(construct, EVENT_MAP_RETAIN, use, state);
        } else if (use->flags & USE_PRIVATE) {
            emitEntryEvent(construct, EVENT_PRIVATE_CREATE, use, (EntryState){0});
        }
    }
    emitResolution(construct);
    FOR_EACH (item, construct->items)
        if (item->use && isCopiedOnEntry(item->flags, (item->flags & MAP_FIRSTPRIVATE) != 0))
            narrateCopy(construct, item);
    FOR_EACH (attach, construct->attaches)
        if (attach->rule == ATTACH_ALWAYS && construct->items.at[attach->pointee].use)
            emitAttachment(construct, attach);
}

void narrateExit(const Construct *construct)
{
    FOR_EACH (use, construct->uses)
        if (use->mapping)
            emitEntryEvent(construct, EVENT_MAP_RELEASE, use, loadState(use->mapping));
    FOR_EACH (use, construct->uses)
        if (use->flags & USE_PRIVATE)
            emitEntryEvent(construct, EVENT_PRIVATE_REMOVE, use, (EntryState){0});
}

void narrateUpdate(Construct *construct)
{
    findUses(construct);
    emitResolution(construct);
    FOR_EACH (item, construct->items)
        if (item->use)
            narrateCopy(construct, item);
}
