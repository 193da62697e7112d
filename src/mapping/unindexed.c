#include "mapping/unindexed.h"

#include "mapping/unlisted.h"

#include <string.h>

/* Lookups read the entries one by one. Beside the copies of a larger item, the full way costs little. */
enum { ENTRY_LIMIT = 32 };
#define ITEM_SIZE_LIMIT (32 * KIB)
#define STORAGE_BYTES (512 * KIB)

typedef struct {
    Range host;
    Mapping *mapping;
    size_t usedBefore;
    bool copiesBack;
    bool isStructured; /* a data region made it, and only that region's end may take it off the stack */
} Unindexed;

/* Only the process's only offloading thread adds and removes entries, with a loan open; see openLoanAlone. It also
 * holds the table's lock, for which only a fork can be waiting, so that a child never finds the stack half changed. */
static struct {
    MappingTable *table;   /* the first to ask keeps the stack; its unindexedCount counts `entries` */
    unsigned indexedCount; /* entries in the index that still have their storage here; atomic */
    size_t used;           /* of `storage` */
    Unindexed entries[ENTRY_LIMIT];
    _Alignas(MAX_ALIGNMENT) char storage[STORAGE_BYTES];
} stack;

/* A counterpart keeps at least as much of its host address's alignment as on the full way. */
static size_t alignmentFor(const MapItem *item)
{
    return item->size <= KEPT_ALIGNMENT && !(item->flags & MAP_OVERALIGNED) ? KEPT_ALIGNMENT : MAX_ALIGNMENT;
}

static bool haveRoom(const MappingTable *table, const MapItem *items, size_t count)
{
    size_t bytes = 0;
    for (const MapItem *item = items; item < items + count; item++) {
        if (item->size > ITEM_SIZE_LIMIT || (intptr_t)item->begin <= 0 || tagOf(item->begin))
            return false;
        bytes += item->size + alignmentFor(item);
    }
    return table->unindexedCount + count <= ENTRY_LIMIT && stack.used + bytes <= STORAGE_BYTES;
}

static ALWAYS_INLINE Mapping *pushEntry(const Loan *loan, Unindexed *entry, const MapItem *item, bool isStructured)
{
    Range host = {item->begin, item->begin + item->size};
    size_t start = stack.used + ((host.begin - stack.used) & (alignmentFor(item) - 1));
    uintptr_t device = (uintptr_t)stack.storage + start;
    if (item->flags & MAP_TO)
        memcpy((void *)device, (const void *)host.begin, item->size);
    Mapping *mapping = takeRecord(&loan->table->entries, sizeof *mapping);
    const EntryState ready = {.phase = PHASE_READY, .lending = LENDING_ALLOWED};
    EntryState state = {.counts = IS_KEPT + (item->flags & MAP_HOLD ? ONE_HOLD : ONE_DYNAMIC),
                        .life = ready.life + loadState(mapping).generation};
    writeDetails(mapping, &(EntryDetails){host, host.begin, device, NULL, NULL}, false, NULL);
    storeState(mapping, state);
    *entry = (Unindexed){host, mapping, stack.used, item->flags & MAP_FROM, isStructured};
    stack.used = start + item->size;
    *hintFor(loan->thread, host.begin) =
        (Hint){host.begin, loan->table, mapping, state.life, item->size, device - host.begin, 1};
    return mapping;
}

bool mapUnindexed(MappingTable *table, uint64_t version, const MapItem *items, size_t count, Mapping **entries)
{
    Loan loan = prepareLoan(table);
    bool isMapped = openLoanAlone(&loan) && LOAD(table->byBegin.version) == version &&
                    (!stack.table || stack.table == table) && mayAllocateAside(table);
    if (isMapped && table->unindexedCount + LOAD(stack.indexedCount) == 0)
        stack.used = 0;
    isMapped = isMapped && haveRoom(table, items, count);
    if (isMapped) {
        lockIfThreaded(&table->lock);
        stack.table = table;
        for (size_t at = 0; at < count; at++) {
            Mapping *mapping =
                pushEntry(&loan, &stack.entries[table->unindexedCount + at], &items[at], entries != NULL);
            if (entries)
                entries[at] = mapping;
        }
        STORE(table->unindexedCount, table->unindexedCount + count);
        unlockIfThreaded(&table->lock);
    }
    closeLoan(&loan);
    return isMapped;
}

static ALWAYS_INLINE void popEntries(MappingTable *table, size_t count)
{
    lockIfThreaded(&table->lock);
    const Unindexed *end = stack.entries + table->unindexedCount, *first = end - count;
    for (const Unindexed *entry = first; entry < end; entry++) {
        if (entry->copiesBack)
            memcpy((void *)entry->host.begin, (const void *)deviceAddressOf(entry->mapping),
                   entry->host.end - entry->host.begin);
        storeState(entry->mapping, (EntryState){.generation = loadState(entry->mapping).generation + 1});
        recycleRecord(&table->entries, entry->mapping);
    }
    stack.used = first->usedBefore;
    STORE(table->unindexedCount, table->unindexedCount - count);
    unlockIfThreaded(&table->lock);
}

bool unmapUnindexed(MappingTable *table, const Mapping *last, size_t count)
{
    Loan loan = prepareLoan(table);
    if (loanPhaseOf(loan.status) != LOAN_NONE)
        return false;
    const Unindexed *top =
        openLoanAlone(&loan) && table->unindexedCount ? &stack.entries[table->unindexedCount - 1] : NULL;
    bool isOnTop = top && top->mapping == last && top->isStructured;
    if (isOnTop)
        popEntries(table, count);
    closeLoan(&loan);
    return isOnTop;
}

/* Null unless one of the latest `count` entries is exactly that range, and would go with one exit data. */
static Unindexed *findLeaving(const MappingTable *table, size_t count, Range host)
{
    Unindexed *end = stack.entries + table->unindexedCount;
    for (Unindexed *entry = end - count; entry < end; entry++)
        if (entry->host.begin == host.begin && entry->host.end == host.end)
            return !entry->isStructured && loadState(entry->mapping).counts == IS_KEPT + ONE_DYNAMIC ? entry : NULL;
    return NULL;
}

bool exitUnindexed(MappingTable *table, const MapItem *items, size_t count)
{
    Loan loan = prepareLoan(table);
    bool areOnTop = openLoanAlone(&loan) && count - 1 < table->unindexedCount;
    for (const MapItem *item = items; areOnTop && item < items + count; item++) {
        Unindexed *entry = findLeaving(table, count, rangeOf(item));
        areOnTop = entry != NULL;
        if (entry)
            entry->copiesBack = item->flags & MAP_FROM;
    }
    if (areOnTop)
        popEntries(table, count);
    closeLoan(&loan);
    return areOnTop;
}

Mapping *findUnindexed(Range host, Range *gap)
{
    const Unindexed *end = stack.entries + LOAD(stack.table->unindexedCount);
    for (const Unindexed *entry = stack.entries; entry < end; entry++) {
        if (entry->host.end <= host.begin)
            gap->begin = maxSize(gap->begin, entry->host.end);
        else if (entry->host.begin >= host.end)
            gap->end = minSize(gap->end, entry->host.begin);
        else
            return entry->mapping;
    }
    return NULL;
}

void indexEntries(void)
{
    MappingTable *table = stack.table;
    if (!table)
        return;
    lock(&table->lock);
    for (size_t at = 0; at < table->unindexedCount; at++)
        indexMapping(table, stack.entries[at].mapping);
    FETCH_ADD(stack.indexedCount, (unsigned)table->unindexedCount);
    STORE(table->unindexedCount, 0);
    unlock(&table->lock);
}

bool releaseIfOnceUnindexed(uintptr_t storage)
{
    if (storage - (uintptr_t)stack.storage >= sizeof stack.storage)
        return false;
    FETCH_ADD(stack.indexedCount, -1);
    return true;
}
