#include "mapping/itemcounts.h"

#include "mapping/diagnose.h"
#include "mapping/notes.h"

/* Returns whether several items name any one entry. */
static bool markRepeatedUses(Construct *construct)
{
    uint32_t seen = 0;
    FOR_EACH (item, construct->items) {
        if (!item->use || (item->flags & (MAP_COUNTED_APART | MAP_HOLD)) != MAP_COUNTED_APART)
            continue;
        Use *use = useOf(construct, item);
        use->flags |= use->flags & USE_NAMED ? USE_NAMED_AGAIN : USE_NAMED;
        seen |= use->flags;
    }
    return (seen & USE_NAMED_AGAIN) != 0;
}

static int64_t countFurtherItems(const Construct *construct, const Use *use)
{
    int64_t count = -1;
    if (!(use->flags & USE_NAMED_AGAIN))
        return 0;
    FOR_EACH (item, construct->items)
        count += useOf(construct, item) == use && (item->flags & (MAP_COUNTED_APART | MAP_HOLD)) == MAP_COUNTED_APART;
    return count;
}

void trackItemCounts(Construct *construct)
{
    MappingTable *table = construct->table;
    bool isExit = construct->kind == CONSTRUCT_EXIT_DATA;
    if (!markRepeatedUses(construct) && !(isExit && LOAD(table->notes.root)))
        return;
    FOR_EACH (use, construct->uses) {
        if (!use->mapping || (use->flags & (USE_DYNAMIC | USE_DELETE)) != USE_DYNAMIC)
            continue;
        EntryState state = loadState(use->mapping);
        int64_t further = countFurtherItems(construct, use);
        if (isPermanent(state) || (!further && !(isExit && mayHaveNotes(table, use->mapping))))
            continue;
        lock(&table->lock);
        EntryNotes *notes = notesOf(table, use->mapping, state.generation);
        notes->countDifference += isExit ? -further : further;
        notes->countPlace = further ? construct->place : notes->countPlace;
        EntryNotes noted = *notes;
        unlock(&table->lock);
        int64_t left = (int64_t)state.dynamic - 1;
        if (isExit && !state.hold && (left == 0) != (left + noted.countDifference <= 0))
            warnCountedOnce(construct, use, left == 0, noted.countPlace);
    }
}
