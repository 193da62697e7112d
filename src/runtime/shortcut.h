/* Runs a construct whose items are all on a loan; see mapping/present.h. */
#ifndef FERRY_RUNTIME_SHORTCUT_H
#define FERRY_RUNTIME_SHORTCUT_H

#include "mapping/present.h"
#include "runtime/execute.h"
#include "runtime/module.h"

static ALWAYS_INLINE bool mayTryShortcut(const Target *target, size_t itemCount)
{
    return LOAD(target->allowsLoans) && mayBorrow(itemCount);
}

/* A directive is known by its kernel, or by the address of its call. */
static ALWAYS_INLINE uint64_t *pauseOf(const void *directive)
{
    return &currentThread->shortcutPauses[hashAddress((uintptr_t)directive, PAUSE_BITS)];
}

/* A directive that has had to go the full way usually does so again, as for an array that it maps itself. */
static inline void pauseShortcut(const void *directive)
{
    enum { EXECUTIONS = 15 };
    *pauseOf(directive) = withTag((uintptr_t)directive, EXECUTIONS);
}

/* Returns whether the directive's shortcut is paused. */
static ALWAYS_INLINE bool countDownPause(const void *directive)
{
    uint64_t *pause = pauseOf(directive);
    if (LIKELY(tagOf(*pause) == 0 || withoutTag(*pause) != (uintptr_t)directive))
        return false;
    *pause -= withTag(0, 1);
    return true;
}

/* The loan is running. `narrated` is null unless there are readers of events, and then it holds the decoded items. */
static ALWAYS_INLINE Status launchOnLoan(Target *target, const Kernel *kernel, const Region *region, uint64_t *words,
                                         size_t wordCount, Construct *narrated)
{
    PreparedLaunch prepared;
    TRY(prepareLaunch(region, kernel, words, wordCount, &prepared));
    if (UNLIKELY(narrated)) {
        narrated->kernelName = kernel->name;
        beginWork(narrated);
        narrateEntry(narrated, words);
    }
    return launchPrepared(&target->device.queues.immediate, &prepared, narrated);
}

/* These take a construct with the decoded items. */

/* After launchOnLoan with a narrated construct, if the loan was repaid. */
COLD void finishNarratedRegion(Construct *construct);
/* Another thread began to unmap one of the region's entries, and counted them all for it. This releases them as any
 * region does. `isNarrated` says whether launchOnLoan had the construct. */
COLD void finishRecalledRegion(Construct *construct, bool isNarrated);
COLD void narrateFinishedUpdate(Construct *construct);

#endif
