/* Small absent items of a region on a loan (see loan.h), such as the variable of a reduction. While only one thread
 * offloads, nobody else can ask for them, so they get storage here and no entry. Whoever else comes to a table while
 * the kernel runs, be it a second thread or a call from the kernel, first gives them their entries and recalls the
 * loan. */
#ifndef FERRY_MAPPING_UNLISTED_H
#define FERRY_MAPPING_UNLISTED_H

#include "mapping/loan.h"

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
    if (table->device->info.hostAddressable && UNLIKELY(LOAD(thisThread()->unlistedCount)))
        listOwnItems(currentThread);
}

/* The caller holds offloadThreads.lock, and is `first` or has just become the second offloading thread. */
void listItemsOf(OffloadThread *first);
/* For an entry that is going. False if its storage is the pool's. */
bool releaseIfOnceUnlisted(uintptr_t storage);

#endif
