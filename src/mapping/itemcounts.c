#include "mapping/itemcounts.h"

#include "mapping/diagnose.h"

/* Belongs to one record of the table's slab for good, and to one of the entries in it by the generation. */
typedef struct {
    uint32_t generation;
    int64_t difference; /* the count per item, minus the count per construct */
    const char *place;  /* of the directive that last changed it */
} CountDifference;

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

static CountDifference changeDifference(const Construct *construct, const Use *use, uint32_t generation, int64_t change)
{
    MappingTable *table = construct->table;
    lock(&table->lock);
    CountDifference *record = findExactly(&table->countDifferences, (uintptr_t)use->mapping);
    if (!record) {
        record = allocZeroed(1, sizeof *record);
        insertKey(&table->countDifferences, (uintptr_t)use->mapping, record);
    }
    if (record->generation != generation)
        *record = (CountDifference){.generation = generation};
    record->difference += change;
    record->place = change ? construct->place : record->place;
    CountDifference changed = *record;
    unlock(&table->lock);
    return changed;
}

void trackItemCounts(Construct *construct)
{
    const Index *differences = &construct->table->countDifferences;
    bool isExit = construct->kind == CONSTRUCT_EXIT_DATA;
    if (!markRepeatedUses(construct) && !(isExit && LOAD(differences->root)))
        return;
    FOR_EACH (use, construct->uses) {
        if (!use->mapping || (use->flags & (USE_DYNAMIC | USE_DELETE)) != USE_DYNAMIC)
            continue;
        EntryState state = loadState(use->mapping);
        int64_t further = countFurtherItems(construct, use);
        if (isPermanent(state) || (!further && !(isExit && findExactly(differences, (uintptr_t)use->mapping))))
            continue;
        CountDifference record = changeDifference(construct, use, state.generation, isExit ? -further : further);
        int64_t left = (int64_t)state.dynamic - 1;
        if (isExit && !state.hold && (left == 0) != (left + record.difference <= 0))
            warnCountedOnce(construct, use, left == 0, record.place);
    }
}
