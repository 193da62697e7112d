#include "mapping/events.h"

#include "mapping/diagnose.h"

void emitEntryEvent(const Construct *construct, EventKind kind, const Use *use, EntryState state)
{
    if (construct->items.at[use->firstItem].flags & MAP_INTERNAL)
        return;
    emit(&(Event){.kind = kind,
                  .construct = construct,
                  .device = construct->table->device,
                  .host = use->host.begin,
                  .deviceAddress = use->host.begin + use->offset,
                  .size = use->host.end - use->host.begin,
                  .name = shownNameOf(construct, &construct->items.at[use->firstItem]),
                  .value = baseOf(&construct->items.at[use->firstItem]),
                  .counts = {state.dynamic, state.hold, isPermanent(state)}});
}

void emitAttachment(const Construct *construct, const AttachItem *attach)
{
    const MapItem *pointee = &construct->items.at[attach->pointee];
    if (pointee->flags & MAP_INTERNAL)
        return;
    emit(&(Event){.kind = EVENT_ATTACH,
                  .construct = construct,
                  .device = construct->table->device,
                  .host = attach->pointer,
                  .deviceAddress = attach->pointer + useOf(construct, &construct->items.at[attach->holder])->offset,
                  .size = sizeof(void *),
                  .value = attach->value + useOf(construct, pointee)->offset,
                  .name = pointee->name});
}

void emitResolution(const Construct *construct)
{
    FOR_EACH (item, construct->items)
        if (!item->use && item->begin && !(item->flags & MAP_LOOKUP))
            emit(&(Event){.kind = EVENT_MAP_ABSENT,
                          .construct = construct,
                          .device = construct->table->device,
                          .host = item->begin,
                          .size = item->size,
                          .name = shownNameOf(construct, item)});
    emit(&(Event){.kind = EVENT_ITEMS_RESOLVED, .construct = construct, .device = construct->table->device});
}

void emitEntries(const Construct *construct, bool isOnLoan)
{
    FOR_EACH (use, construct->uses) {
        EntryState counts = {.dynamic = (use->flags & USE_DYNAMIC) != 0, .hold = (use->flags & USE_HOLD) != 0};
        if (use->flags & USE_UNLISTED) {
            emitEntryEvent(construct, EVENT_MAP_CREATE, use, counts);
        } else if (use->flags & USE_PRIVATE) {
            emitEntryEvent(construct, EVENT_PRIVATE_CREATE, use, (EntryState){0});
        } else if (use->mapping && ((use->flags & USE_CREATED) || OBSERVING_ITEMS)) {
            EntryState state = loadState(use->mapping);
            state.dynamic += isOnLoan ? counts.dynamic : 0;
            emitEntryEvent(construct, use->flags & USE_CREATED ? EVENT_MAP_CREATE : EVENT_MAP_RETAIN, use, state);
        }
    }
    if (OBSERVING_ITEMS)
        emitResolution(construct);
}

void emitRemovals(const Construct *construct)
{
    FOR_EACH (use, construct->uses)
        if (use->flags & (USE_DYING | USE_PRIVATE))
            emitEntryEvent(construct, use->flags & (USE_DYING | USE_UNLISTED) ? EVENT_MAP_REMOVE : EVENT_PRIVATE_REMOVE,
                           use, (EntryState){0});
}

void emitUnlistedReleases(const Construct *construct)
{
    FOR_EACH (use, construct->uses)
        if (use->flags & USE_UNLISTED)
            emitEntryEvent(construct, EVENT_MAP_RELEASE, use, (EntryState){0});
}
