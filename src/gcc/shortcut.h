/* Reads GCC's list straight into a loan, without a construct; see mapping/present.h. These give up at any item that
 * decodeGccList would do more with than pass it on. */
#ifndef FERRY_GCC_SHORTCUT_H
#define FERRY_GCC_SHORTCUT_H

#include "gcc/list.h"
#include "runtime/shortcut.h"

/* An attachment borrows two entries. */
static inline bool mayTryGccShortcut(const Target *target, const GccList *list)
{
    return mayTryShortcut(target, 2 * list->count) && !OBSERVING;
}

/* Fills in the kernel's words. */
bool borrowGccList(Loan *loan, const GccList *list, Privates *privates, uint64_t *words);

/* borrowGccList reads scalars, descriptors and attached pointers as they are now. This says whether a copy on one of
 * OpenACC's queues has yet to change any of them. */
bool awaitsCopyIntoGccList(Target *target, const GccList *list);

/* For a kernel that runs later. Returns the block that the words then point into, for the caller to free. */
void *movePrivatesToHeap(const GccList *list, const Privates *privates, uint64_t *words);

/* False if it gave up, perhaps after some copies, which do no harm when they are repeated. */
bool updateGccListOnLoan(Target *target, const GccList *list);
/* For host_data and its like, after mayTryGccShortcut. False, with nothing done, if the list asks for more. */
bool translateGccListOnLoan(Target *target, const GccList *list);

#endif
