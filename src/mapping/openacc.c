#include "mapping/openacc.h"

#include "device/transfer.h"
#include "mapping/unlisted.h"

#include <string.h>

/* The construct's own count stays, so the entry neither comes nor goes by this. */
static void changeDynamicCount(Mapping *mapping, bool raises)
{
    EntryState state, changed;
    do {
        changed = state = loadState(mapping);
        if (raises ? state.dynamic == UINT32_MAX : state.dynamic <= 1)
            return;
        changed.dynamic += raises ? 1 : -1U;
    } while (!swapState(mapping, state, changed));
}

static void countFurtherItems(Construct *construct, bool raises)
{
    if (construct->kind == CONSTRUCT_TARGET || construct->gcc.isStructured)
        return;
    FOR_EACH (item, construct->items) {
        Use *use = useOf(construct, item);
        if (!use->mapping || (item->flags & (MAP_LOOKUP | MAP_SPANS_MEMBERS | MAP_PART)))
            continue;
        if (use->flags & USE_NAMED)
            changeDynamicCount(use->mapping, raises);
        use->flags |= USE_NAMED;
    }
}

/* The caller holds the holder's lock. Null if the pointer is not attached. */
static AttachedPointer *recordOf(const Use *holder, const AttachItem *attach)
{
    bool isNew;
    EntryDetails *entry = detailsOf(holder->mapping);
    return entry ? findAttachment(entry, attach->pointer, false, &isNew) : NULL;
}

/* Null unless the attachment is counted, and the pointer is in an entry. */
static const Use *countingHolderOf(const Construct *construct, const AttachItem *attach)
{
    const Use *holder = useOf(construct, &construct->items.at[attach->holder]);
    bool holds =
        holder->mapping && containsRange(holder->host, (Range){attach->pointer, attach->pointer + sizeof(void *)});
    return attach->rule >= ATTACH_COUNTED && holds ? holder : NULL;
}

void raiseOpenAccCounts(Construct *construct)
{
    countFurtherItems(construct, true);
    FOR_EACH (attach, construct->attaches) {
        const Use *holder = countingHolderOf(construct, attach);
        if (!holder)
            continue;
        lock(attachmentLock(holder->mapping));
        AttachedPointer *record = recordOf(holder, attach);
        if (record)
            record->count++;
        unlock(attachmentLock(holder->mapping));
    }
}

/* Returns whether that was the pointer's last attachment. */
static bool lowerAttachmentCount(const Use *holder, const AttachItem *attach)
{
    lock(attachmentLock(holder->mapping));
    AttachedPointer *record = recordOf(holder, attach);
    bool isLast = record && (attach->rule == DETACH_FULLY || record->count == 1);
    if (isLast)
        removeAttachment(detailsOf(holder->mapping), record);
    else if (record && record->count)
        record->count--;
    unlock(attachmentLock(holder->mapping));
    return isLast;
}

void lowerOpenAccCounts(Construct *construct)
{
    countFurtherItems(construct, false);
    FOR_EACH (attach, construct->attaches) {
        const Use *holder = countingHolderOf(construct, attach);
        if (!holder || !lowerAttachmentCount(holder, attach))
            continue;
        uintptr_t value, device = attach->pointer + holder->offset;
        memcpy(&value, (const void *)attach->pointer, sizeof value);
        submitPointer(construct->queue, device, value, holder->host.end + holder->offset);
        EMIT(.kind = EVENT_DETACH, .construct = construct, .device = construct->table->device, .host = attach->pointer,
             .deviceAddress = device, .size = sizeof value, .value = value);
    }
}

bool isWhollyPresent(const MappingTable *table, Range host)
{
    revealUnlistedItems(table);
    Sighting seen;
    host.end = maxSize(host.end, host.begin + 1);
    return lookupMapping(table, host, &seen) == MATCH_INSIDE && isPresentIn(seen.state);
}

uintptr_t findHostAddress(MappingTable *table, uintptr_t device)
{
    revealUnlistedItems(table);
    FOR_EACH_HIT (hit, &table->byBegin) {
        EntryView view;
        if (viewEntry(entryOf(hit), &view) && view.seen.state.phase > PHASE_CREATING &&
            device - view.device < view.seen.host.end - view.seen.host.begin)
            return view.seen.host.begin + (device - view.device);
    }
    return 0;
}
