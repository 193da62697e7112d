/* Small absent items of a region on a loan (see loan.h), such as the variable of a reduction. While only one thread
 * offloads, nobody else can ask for them, so they get storage here and no entry. Whoever else comes to a table while
 * the kernel runs, be it a second thread or a call from the kernel, first gives them their entries and recalls the
 * loan. */
#ifndef FERRY_MAPPING_UNLISTED_H
#define FERRY_MAPPING_UNLISTED_H

#include "mapping/unindexed.h"
#include "observe/event.h"

/* If true, no other thread can use a table until the loan is closed or set running. This thread stores its status and
 * then loads the count; a new one does the reverse, so one sees the other. */
static ALWAYS_INLINE bool openLoanAlone(Loan *loan)
{
    openLoan(loan);
    return __atomic_load_n(&offloadThreads.count, __ATOMIC_SEQ_CST) == 1;
}

/* For storage that is not the pool's. It counts as an allocation, since those pace the sweeps of idle memory, and
 * leaves the one that sweeps to the full way. */
static ALWAYS_INLINE bool mayAllocateAside(const MappingTable *table)
{
    Pool *pool = &table->device->pool;
    if (OBSERVING || LOAD(table->isUnified) || isSweepNext(pool))
        return false;
    countAllocation(pool);
    return true;
}

/* False if the item has to go the full way. `offset` gets the device address minus the host address. */
bool mapUnlisted(Loan *loan, const MapItem *item, uintptr_t *offset);
bool overlapsUnlistedItem(const Loan *loan, Range host);

/* Like repayLoan, for a loan with such items. It copies them back, unless it was recalled. */
bool repayWithUnlisted(Loan loan);

COLD void listOwnItems(OffloadThread *thread);

/* Comes before a thread reads a table. A thread that is new lists the items when it registers, and counts as offloading
 * for the rest of its life. */
static inline void revealUnlistedItems(const MappingTable *table)
{
    if (!table->device->info.hostAddressable)
        return;
    if (UNLIKELY(LOAD(thisThread()->unlistedCount)))
        listOwnItems(currentThread);
    if (UNLIKELY(LOAD(table->unindexedCount)))
        indexEntries();
}

/* The caller holds offloadThreads.lock, and is `first` or has just become the second offloading thread. */
void listItemsOf(OffloadThread *first);
/* For an entry that is going. False if its storage is the pool's. */
bool releaseIfOnceUnlisted(uintptr_t storage);

#endif
