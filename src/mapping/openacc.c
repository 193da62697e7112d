#include "mapping/openacc.h"

#include "device/transfer.h"
#include "mapping/copy.h"
#include "mapping/notes.h"
#include "mapping/recount.h"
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

static bool isCounted(const Construct *construct, const MapItem *item)
{
    return useOf(construct, item)->mapping && !(item->flags & (MAP_LOOKUP | MAP_SPANS_MEMBERS | MAP_PART));
}

/* The caller holds the table's lock. Null unless the range is in a member that has its own count. */
static CountedMember *findMember(MappingTable *table, const Mapping *mapping, Range host)
{
    FOR_EACH (member, notesOf(table, mapping, loadState(mapping).generation)->countedMembers)
        if (containsRange(member->host, host))
            return member;
    return NULL;
}

static COLD void noteCountedMembers(Construct *construct, const MapItem *span)
{
    const Mapping *mapping = useOf(construct, span)->mapping;
    lock(&construct->table->lock);
    EntryNotes *notes = notesOf(construct->table, mapping, loadState(mapping).generation);
    FOR_EACH (item, construct->items)
        if (item->use == span->use && isCounted(construct, item) &&
            !findMember(construct->table, mapping, rangeOf(item)))
            *PUSH(notes->countedMembers) = (CountedMember){rangeOf(item), 0};
    unlock(&construct->table->lock);
}

/* Changes the count of the item's member, if it has one. Returns by how much the entry's is to change. */
static COLD uint32_t countMember(Construct *construct, MapItem *item, bool raises)
{
    Use *use = useOf(construct, item);
    lock(&construct->table->lock);
    CountedMember *member = findMember(construct->table, use->mapping, rangeOf(item));
    uint32_t before = member ? member->dynamic : 0;
    uint32_t change = !member || raises ? 1 : item->flags & MAP_DELETE ? before : before > 0;
    if (member)
        member->dynamic = raises ? before + change : before - change;
    unlock(&construct->table->lock);
    if (!member)
        return change;
    bool isHeld = loadState(use->mapping).hold > 0;
    if (raises && before == 0 && !isHeld && (item->flags & MAP_TO) && !(use->flags & USE_CREATED))
        copyItem(construct, item, true);
    if (!raises && before == 0)
        item->flags &= ~(uint32_t)MAP_FROM;
    if (!raises && before == change && !isHeld) {
        item->flags |= MAP_ALWAYS;
        construct->itemFlags |= MAP_ALWAYS;
    }
    use->flags &= (uint16_t)~USE_DELETE;
    return change;
}

/* The rules for all constructs make the first change to each entry's count, and this makes the others. */
static void countEachItem(Construct *construct, bool raises)
{
    if (construct->kind == CONSTRUCT_TARGET || construct->gcc.isStructured)
        return;
    FOR_EACH (item, construct->items) {
        Use *use = useOf(construct, item);
        if (UNLIKELY(item->flags & MAP_SPANS_MEMBERS) && (use->flags & USE_CREATED) &&
            containsRange(rangeOf(item), use->host))
            noteCountedMembers(construct, item);
        if (!isCounted(construct, item))
            continue;
        uint32_t change =
            UNLIKELY(mayHaveNotes(construct->table, use->mapping)) ? countMember(construct, item, raises) : 1;
        for (; change > 0; change--) {
            if (use->flags & USE_NAMED)
                changeDynamicCount(use->mapping, raises);
            use->flags |= USE_NAMED;
        }
        use->flags = (uint16_t)(use->flags & USE_NAMED ? use->flags | USE_DYNAMIC : use->flags & ~USE_DYNAMIC);
    }
}

/* The caller holds the holder's lock. Null if the pointer is not attached. */
static AttachedPointer *recordOf(const Mapping *holder, uintptr_t pointer)
{
    bool isNew;
    EntryDetails *entry = detailsOf(holder);
    return entry ? findAttachment(entry, pointer, false, &isNew) : NULL;
}

bool joinAttachment(const Mapping *holder, uintptr_t pointer, uintptr_t value)
{
    lockIfThreaded(attachmentLock(holder));
    AttachedPointer *record = recordOf(holder, pointer);
    bool isAttached = record && record->value == value;
    if (isAttached)
        record->count++;
    unlockIfThreaded(attachmentLock(holder));
    return isAttached;
}

bool leaveAttachment(const Mapping *holder, uintptr_t pointer)
{
    lockIfThreaded(attachmentLock(holder));
    AttachedPointer *record = recordOf(holder, pointer);
    bool staysAttached = record && record->count > 1;
    if (staysAttached)
        record->count--;
    unlockIfThreaded(attachmentLock(holder));
    return staysAttached;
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
    countEachItem(construct, true);
}

/* Returns whether that was the pointer's last attachment. It then gets `value` under the lock, so that this cannot
 * overwrite what another thread attaches next. */
static bool lowerAttachmentCount(Queue *queue, const Use *holder, const AttachItem *attach, uintptr_t *value)
{
    lock(attachmentLock(holder->mapping));
    AttachedPointer *record = recordOf(holder->mapping, attach->pointer);
    bool isLast = record && (attach->rule == DETACH_FULLY || record->count == 1);
    if (isLast) {
        removeAttachment(detailsOf(holder->mapping), record);
        memcpy(value, (const void *)attach->pointer, sizeof *value);
        submitPointer(queue, attach->pointer + holder->offset, *value, holder->host.end + holder->offset);
    } else if (record && record->count) {
        record->count--;
    }
    unlock(attachmentLock(holder->mapping));
    return isLast;
}

void lowerOpenAccCounts(Construct *construct)
{
    countEachItem(construct, false);
    FOR_EACH (attach, construct->attaches) {
        const Use *holder = countingHolderOf(construct, attach);
        uintptr_t value;
        if (!holder || !lowerAttachmentCount(construct->queue, holder, attach, &value))
            continue;
        EMIT(.kind = EVENT_DETACH, .construct = construct, .device = construct->table->device, .host = attach->pointer,
             .deviceAddress = attach->pointer + holder->offset, .size = sizeof value, .value = value);
    }
}

bool isWhollyPresent(MappingTable *table, Range host)
{
    revealUnlistedItems(table);
    Sighting seen;
    host.end = maxSize(host.end, host.begin + 1);
    if (lookupMapping(table, host, &seen) != MATCH_INSIDE || !isPresentIn(seen.state))
        return false;
    if (LIKELY(!mayHaveNotes(table, seen.mapping)) || seen.state.hold)
        return true;
    lock(&table->lock);
    const CountedMember *member = findMember(table, seen.mapping, host);
    bool isPresent = !member || member->dynamic > 0;
    unlock(&table->lock);
    return isPresent;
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
