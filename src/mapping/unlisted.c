#include "mapping/unlisted.h"

#include "mapping/linked.h"

#include <string.h>

enum { ITEM_LIMIT = 32 };

/* One set is enough, since only the process's only offloading thread fills it. */
static struct {
    MappingTable *table;
    unsigned entryCount; /* entries that still have their storage here; atomic */
    Range gap;           /* holds no entry */
    Range bounds;        /* of the items */
    MapItem items[ITEM_LIMIT];
    /* Twice an item's size, so that it keeps its alignment. */
    _Alignas(KEPT_ALIGNMENT) char storage[ITEM_LIMIT][2 * KEPT_ALIGNMENT];
} unlisted;

static char *counterpartOf(size_t at)
{
    return unlisted.storage[at] + unlisted.items[at].begin % KEPT_ALIGNMENT;
}

bool overlapsUnlistedItem(const Loan *loan, Range host)
{
    if (loan->unlistedCount == 0 || !rangesOverlap(unlisted.bounds, host))
        return false;
    for (size_t at = 0; at < loan->unlistedCount; at++)
        if (rangesOverlap(rangeOf(&unlisted.items[at]), host))
            return true;
    return false;
}

static bool isSmallWholeVariable(const MapItem *item)
{
    return item->size - 1 < KEPT_ALIGNMENT && (intptr_t)item->begin > 0 && item->begin == item->base &&
           !(item->flags & ~(uint32_t)(MAP_TO | MAP_FROM | MAP_IMPLICIT));
}

/* Once for each loan. */
static NOINLINE bool beginUnlisted(Loan *loan)
{
    if (!openLoanAlone(loan) || LOAD(unlisted.entryCount) || !mayAllocateAside(loan->table))
        return false;
    unlisted.table = loan->table;
    unlisted.gap = (Range){0, 0};
    return true;
}

static NOINLINE bool findGap(const MappingTable *table, Range host)
{
    Sighting seen;
    if (lookupMapping(table, host, &seen) != MATCH_ABSENT)
        return false;
    unlisted.gap = seen.host;
    return true;
}

ALWAYS_INLINE bool mapUnlisted(Loan *loan, const MapItem *item, uintptr_t *offset)
{
    Range host = rangeOf(item);
    size_t at = loan->unlistedCount;
    if (!isSmallWholeVariable(item) || at == ITEM_LIMIT || findLinkedRange(loan->table, host) ||
        (at == 0 && !beginUnlisted(loan)))
        return false;
    if (overlapsUnlistedItem(loan, host) || (!containsRange(unlisted.gap, host) && !findGap(loan->table, host)))
        return false;
    loan->unlistedCount++;
    unlisted.bounds = at ? unionOf(unlisted.bounds, host) : host;
    unlisted.items[at] = *item;
    if (isCopiedOnEntry(item->flags, true))
        memcpy(counterpartOf(at), (const void *)item->begin, item->size);
    *offset = (uintptr_t)counterpartOf(at) - item->begin;
    return true;
}

bool repayWithUnlisted(Loan loan)
{
    /* A new thread waits while the loan is open, so it cannot map a variable that has yet to come back. */
    uint64_t reopened = nextLoanStatus(&loan) + LOAN_OPEN;
    if (!endRunningLoan(&loan, reopened))
        return false;
    for (size_t at = 0; at < loan.unlistedCount; at++)
        if (unlisted.items[at].flags & MAP_FROM)
            memcpy((void *)unlisted.items[at].begin, counterpartOf(at), unlisted.items[at].size);
    STORE(loan.thread->unlistedCount, 0);
    loan.status = reopened;
    closeLoan(&loan);
    return true;
}

void listItemsOf(OffloadThread *first)
{
    for (bool isRecalled = false; !isRecalled;) {
        uint64_t status = awaitCompleteLoan(first);
        if (loanPhaseOf(status) == LOAN_OPEN) /* it may be copying back */
            continue;
        if (loanPhaseOf(status) != LOAN_RUNNING || !LOAD(first->unlistedCount))
            return;
        isRecalled = markRecalled(first, status);
    }
    FETCH_ADD(unlisted.entryCount, (unsigned)first->unlistedCount);
    /* No other thread can register, and so count these entries, before countLoan has. */
    lock(&unlisted.table->lock);
    for (size_t at = 0; at < first->unlistedCount; at++) {
        const MapItem *item = &unlisted.items[at];
        first->loans[first->loanCount++] =
            insertMapping(unlisted.table, rangeOf(item), item->base, (uintptr_t)counterpartOf(at), item->name,
                          (EntryState){.phase = PHASE_READY});
    }
    unlock(&unlisted.table->lock);
    STORE(first->unlistedCount, 0);
    countLoan(first);
}

void listOwnItems(OffloadThread *thread)
{
    lock(&offloadThreads.lock);
    listItemsOf(thread);
    unlock(&offloadThreads.lock);
}

bool releaseIfOnceUnlisted(uintptr_t storage)
{
    if (storage - (uintptr_t)unlisted.storage >= sizeof unlisted.storage)
        return releaseIfOnceUnindexed(storage);
    FETCH_ADD(unlisted.entryCount, -1);
    return true;
}
