/* Small absent items of a region on a loan (see loan.h), such as the variable of a reduction. While only one thread
 * offloads, nobody else can ask for them, so they get storage here and no entry. A second thread that arrives while the
 * kernel runs gives them their entries, and recalls the loan, before it looks at any table. */
#ifndef FERRY_MAPPING_UNLISTED_H
#define FERRY_MAPPING_UNLISTED_H

#include "mapping/loan.h"

/* False if the item has to go the full way. `offset` gets the device address minus the host address. */
bool mapUnlisted(Loan *loan, const MapItem *item, uintptr_t *offset);
bool isInUnlistedItem(const Loan *loan, uintptr_t address);

/* Like repayLoan, for a loan with such items. It copies them back, unless it was recalled. */
bool repayWithUnlisted(Loan loan);

/* For a thread that is about to read a table outside any construct. */
static inline void revealUnlistedItems(void)
{
    thisThread();
}

/* The caller holds offloadThreads.lock, and has just become the second offloading thread. */
void listItemsOf(OffloadThread *first);
/* For an entry that is going. False if its storage is the pool's. */
bool releaseIfOnceUnlisted(uintptr_t storage);

#endif
