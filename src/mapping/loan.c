#include "mapping/loan.h"

#include "mapping/uses.h"

#include <sched.h>

bool renewHint(Hint *hint, const MappingTable *table, uintptr_t address)
{
    Sighting seen;
    if (address == UINTPTR_MAX || lookupMapping(table, (Range){address, address + 1}, &seen) != MATCH_INSIDE ||
        seen.state.phase != PHASE_READY)
        return false;
    EntryState lendable = seen.state;
    lendable.lending = LENDING_ALLOWED;
    if (seen.state.lending == LENDING_RECALLED ||
        (seen.state.lending == LENDING_NEVER && !swapState(seen.mapping, seen.state, lendable)))
        return false;
    *hint = (Hint){address,
                   table,
                   seen.mapping,
                   lendable.life,
                   seen.host.end - address,
                   deviceAddressOf(seen.mapping) - seen.host.begin,
                   !isPermanent(lendable)};
    return true;
}

/* The recaller holds the lock until the counts are in place. */
void acceptRecall(const Loan *loan)
{
    lock(&offloadThreads.lock);
    closeLoan(loan);
    unlock(&offloadThreads.lock);
}

/* Returns whether the entry was in the first state. */
static bool changeLending(Mapping *mapping, Lending from, Lending to)
{
    for (;;) {
        EntryState state = loadState(mapping);
        EntryState changed = state;
        changed.lending = to;
        if (state.lending != from)
            return false;
        if (swapState(mapping, state, changed))
            return true;
    }
}

static bool holdsRecalledEntry(const OffloadThread *thread)
{
    for (size_t at = 0, count = LOAD(thread->loanCount); at < count; at++)
        if (loadState(LOAD(thread->loans[at])).lending == LENDING_RECALLED)
            return true;
    return false;
}

static bool isRepeat(const OffloadThread *thread, size_t at)
{
    size_t first = 0;
    while (thread->loans[first] != thread->loans[at])
        first++;
    return first < at;
}

/* The entries are all alive, since removing any would have recalled this loan already. */
void countLoan(const OffloadThread *borrower)
{
    for (size_t at = 0; at < borrower->loanCount; at++) {
        for (bool isCounted = isRepeat(borrower, at); !isCounted;) {
            EntryState state = loadState(borrower->loans[at]);
            EntryState raised = state;
            raised.dynamic += state.dynamic < UINT32_MAX;
            raised.pins++;
            isCounted = swapState(borrower->loans[at], state, raised);
        }
    }
}

void adoptLoan(Construct *construct)
{
    const OffloadThread *thread = thisThread();
    forgetUses(construct);
    FOR_EACH (item, construct->items)
        item->use = 0;
    for (size_t at = 0; at < thread->loanCount; at++) {
        if (isRepeat(thread, at))
            continue;
        const Mapping *mapping = thread->loans[at];
        uint32_t position =
            addUse(construct, thread->loans[at], hostRangeOf(mapping), USE_DYNAMIC, construct->items.at);
        construct->uses.at[position].offset = deviceAddressOf(mapping) - hostRangeOf(mapping).begin;
        FOR_EACH (item, construct->items) {
            if (!(item->flags & MAP_FIRSTPRIVATE) && containsRange(hostRangeOf(mapping), rangeOf(item))) {
                item->use = position;
                construct->uses.at[position].firstItem = (uint32_t)(item - construct->items.at);
            }
        }
    }
}

uint64_t awaitCompleteLoan(const OffloadThread *borrower)
{
    uint64_t status = __atomic_load_n(&borrower->loanStatus, __ATOMIC_SEQ_CST); /* pairs with openLoan */
    for (uint64_t first = status; status == first && loanPhaseOf(status) == LOAN_OPEN;
         status = LOAD(borrower->loanStatus))
        sched_yield();
    return status;
}

bool markRecalled(OffloadThread *borrower, uint64_t status)
{
    return __atomic_compare_exchange_n(&borrower->loanStatus, &status, status + LOAN_RECALLED - LOAN_RUNNING, false,
                                       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* Any later loan sees the marks on the entries, so only the present one matters. */
static void recallFrom(OffloadThread *thread)
{
    uint64_t status = awaitCompleteLoan(thread);
    if (loanPhaseOf(status) != LOAN_RUNNING || !holdsRecalledEntry(thread))
        return;
    bool isRecalled = markRecalled(thread, status);
    if (isRecalled)
        countLoan(thread);
}

void recallLoans(const Construct *construct)
{
    lock(&offloadThreads.lock);
    FOR_EACH (use, construct->uses)
        if (use->mapping && ((use->flags & USE_DELETE) || loadState(use->mapping).dynamic <= 1))
            changeLending(use->mapping, LENDING_ALLOWED, LENDING_RECALLED);
    OffloadThread *thread;
    LIST_FOREACH (thread, &offloadThreads.list, amongThreads)
        recallFrom(thread);
    FOR_EACH (use, construct->uses)
        if (use->mapping)
            changeLending(use->mapping, LENDING_RECALLED, LENDING_NEVER);
    unlock(&offloadThreads.lock);
}
