/* An update or an exit that names more than one entry holds acts on each mapped part. */
#include "mapping/diagnose.h"
#include "mapping/notes.h"
#include "mapping/rules.h"

/* The parent's members follow it. */
static void noteMembersOf(Construct *construct, const MapItem *parent)
{
    const Use *use = useOf(construct, parent);
    const MapItem *end = parent + 1;
    size_t namedBytes = 0;
    for (; end < construct->items.at + construct->items.count && !(end->flags & MAP_SPANS_MEMBERS); end++)
        namedBytes += end->use == parent->use && !(end->flags & MAP_LOOKUP) ? end->size : 0;
    if (namedBytes >= parent->size || use->host.end - use->host.begin != parent->size)
        return;
    MappingTable *table = construct->table;
    lock(&table->lock);
    EntryNotes *notes = notesOf(table, use->mapping, loadState(use->mapping).generation);
    *PUSH(notes->members) = (Range){use->host.begin, use->host.begin}; /* there may be only attached pointers */
    for (const MapItem *member = parent + 1; member < end; member++)
        if (member->use == parent->use && member->size && !(member->flags & MAP_LOOKUP))
            *PUSH(notes->members) = rangeOf(member);
    unlock(&table->lock);
}

void noteMappedMembers(Construct *construct)
{
    FOR_EACH (item, construct->items)
        if ((item->flags & MAP_SPANS_MEMBERS) && (useOf(construct, item)->flags & USE_CREATED))
            noteMembersOf(construct, item);
}

static size_t addPart(Construct *construct, const MapItem *whole, Range part, uint32_t flags)
{
    part = (Range){maxSize(part.begin, whole->begin), minSize(part.end, whole->begin + whole->size)};
    if (part.begin >= part.end)
        return 0;
    addItem(construct, part.begin, part.end - part.begin, whole->base, whole->name, flags | MAP_PART);
    return part.end - part.begin;
}

/* The storage between a struct's mapped members holds no value, so it is not copied. Returns the bytes that are. */
static size_t addPartsOfEntry(Construct *construct, const MapItem *whole, const Sighting *seen)
{
    MappingTable *table = construct->table;
    uint32_t flags = whole->flags & ~(uint32_t)MAP_COUNTED_APART;
    size_t bytes = 0;
    bool hasMembers = false;
    if (mayHaveNotes(table, seen->mapping)) {
        lock(&table->lock);
        const EntryNotes *notes = findExactly(&table->notes, (uintptr_t)seen->mapping);
        hasMembers = notes->generation == seen->state.generation && notes->members.count > 0;
        for (size_t at = 0; hasMembers && at < notes->members.count; at++)
            bytes += addPart(construct, whole, notes->members.at[at], flags);
        unlock(&table->lock);
    }
    if (!hasMembers)
        return addPart(construct, whole, seen->host, flags);
    addPart(construct, whole, seen->host, flags & ~(uint32_t)(MAP_TO | MAP_FROM));
    return bytes;
}

void splitIntoMappedParts(Construct *construct, size_t position)
{
    MapItem whole = construct->items.at[position];
    whole.name = shownNameOf(construct, &construct->items.at[position]);
    size_t mappedBytes = 0;
    Sighting seen, lowest = {0};
    for (Range rest = rangeOf(&whole); rest.begin < rest.end; rest.end = seen.host.begin) {
        if (lookupMapping(construct->table, rest, &seen) == MATCH_ABSENT)
            break;
        mappedBytes += addPartsOfEntry(construct, &whole, &seen);
        lowest = seen;
    }
    /* The parts stand for it from here on. */
    construct->items.at[position].flags = MAP_LOOKUP;
    if (lowest.mapping && mappedBytes < whole.size)
        warnPartlyMapped(construct, &whole, &lowest, mappedBytes);
}
