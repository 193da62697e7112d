/* What happens at the end of a construct, and in target update. */
#include "mapping/copy.h"
#include "mapping/descriptors.h"
#include "mapping/events.h"
#include "mapping/itemcounts.h"
#include "mapping/loan.h"
#include "mapping/openacc.h"
#include "mapping/rules.h"
#include "mapping/uses.h"

#include <string.h>

static ALWAYS_INLINE EntryState withLoweredCounts(EntryState state, uint32_t useFlags)
{
    if (UNLIKELY(useFlags & (USE_DELETE | USE_HOLD))) {
        state.hold -= (useFlags & USE_HOLD) && state.hold;
        state.dynamic = useFlags & USE_DELETE ? 0 : state.dynamic;
    }
    state.counts -= (useFlags & USE_DYNAMIC) && state.dynamic ? ONE_DYNAMIC : 0;
    if (state.counts % ONE_PIN == 0 && isPresentIn(state) && !isPermanent(state))
        state.phase = PHASE_DYING;
    return state;
}

static ALWAYS_INLINE void noteLowered(Construct *construct, Use *use, EntryState before, EntryState after)
{
    if (after.phase == PHASE_DYING && before.phase != PHASE_DYING) {
        bool releasesEarly =
            after.origin == ORIGIN_MAPPED_AND_LOCKED || use->host.end - use->host.begin > ARENA_ITEM_LIMIT;
        uint32_t flags = UNLIKELY(releasesEarly) ? USE_DYING | USE_RELEASES_EARLY : USE_DYING;
        use->flags |= flags;
        construct->useFlags |= flags;
    }
    if (OBSERVING_ITEMS)
        emitEntryEvent(construct, EVENT_MAP_RELEASE, use, after);
}

static void claimIfUnshared(Construct *construct, Use *use)
{
    EntryState state = loadState(use->mapping);
    EntryState lowered = withLoweredCounts(state, use->flags);
    if (use->flags & USE_CREATED) { /* it may die without ever having been published */
        lowered.origin = originOf(use);
        lowered.padding = use->padding;
    }
    if (state.pins == 1 && state.lending == LENDING_NEVER && isPresentIn(state) && lowered.phase == PHASE_DYING &&
        swapState(use->mapping, state, lowered))
        noteLowered(construct, use, state, lowered);
}

/* An entry that no other construct uses can be made dying while the kernel still runs. Its copy back is then queued
 * behind the kernel, and one wait serves both. */
static NOINLINE void claimUnsharedEntries(Construct *construct)
{
    FOR_EACH (use, construct->uses)
        if (use->mapping && (use->flags & USE_FROM))
            claimIfUnshared(construct, use);
}

/* An `async` region ends before its uploads have run. Another thread that has found one of its new entries, as happens
 * with a scalar that both only read, would not wait for them. */
static NOINLINE Status finishSharedUploads(Construct *construct)
{
    bool isShared = false;
    FOR_EACH (use, construct->uses) {
        if (!use->mapping || (use->flags & (USE_CREATED | USE_DYING)) != USE_CREATED)
            continue;
        claimIfUnshared(construct, use);
        isShared |= !(use->flags & USE_DYING);
    }
    return isShared ? waitForQueue(construct->queue) : FERRY_OK;
}

/* Each construct lowers a count only after its own device work has finished or joined the backlog, so whoever reaches
 * zero may copy back. Returns whether the construct still pins an entry that another thread has deleted. */
static ALWAYS_INLINE bool lowerCounts(Construct *construct)
{
    bool hasPinsLeft = false;
    FOR_EACH (use, construct->uses) {
        if (!use->mapping || (use->flags & USE_DYING))
            continue;
        EntryState state;
        EntryState lowered;
        for (;;) {
            state = loadState(use->mapping);
            lowered = withLoweredCounts(state, use->flags);
            lowered.counts -= isPresentIn(lowered) ? ONE_PIN : 0;
            if (UNLIKELY(state.lending != LENDING_NEVER) && lowered.phase != state.phase)
                recallLoans(construct);
            else if (LIKELY(swapState(use->mapping, state, lowered)))
                break;
        }
        noteLowered(construct, use, state, lowered);
        if (isPresentIn(lowered))
            use->mapping = NULL;
        else if (!(use->flags & USE_DYING))
            hasPinsLeft = true; /* another thread has deleted it */
    }
    return hasPinsLeft;
}

/* The first pass makes the copies that are due whatever happens, and the second those of entries that died
 * since. It repeats an `always` copy, because another region may have written and left in between. */
static NOINLINE void retrieveItems(Construct *construct, bool isFirstPass)
{
    FOR_EACH (item, construct->items) {
        if (!(item->flags & MAP_FROM) || (item->flags & MAP_RETRIEVED))
            continue;
        bool isFinal = (useOf(construct, item)->flags & (USE_DYING | USE_UNLISTED)) != 0;
        if (isFinal || (isFirstPass && (item->flags & MAP_ALWAYS)))
            copyItem(construct, item, false);
        item->flags |= isFinal ? MAP_RETRIEVED : 0;
    }
}

/* Unlisted storage keeps no list of its attached pointers, so the copy back has brought their device values to the
 * host. The process has one thread, so nothing has seen them. */
static void restorePointers(const Construct *construct)
{
    FOR_EACH (attach, construct->attaches)
        if ((useOf(construct, &construct->items.at[attach->holder])->flags & USE_UNLISTED) &&
            construct->items.at[attach->pointee].use &&
            memcmp((const void *)attach->pointer, &attach->value, sizeof attach->value) != 0)
            memcpy((void *)attach->pointer, &attach->value, sizeof attach->value);
}

static NOINLINE Status removeEntries(Construct *construct)
{
    MappingTable *table = construct->table;
    if (OBSERVING)
        emitRemovals(construct);
    /* The copies of an `async` construct may still be using the memory that is about to be unlocked. */
    if (UNLIKELY(options.lockMapped) && construct->queue->isNumbered && (construct->useFlags & USE_RELEASES_EARLY))
        TRY(waitForQueue(construct->queue));
    if (UNLIKELY(construct->useFlags & USE_RELEASES_EARLY))
        FOR_EACH (use, construct->uses)
            if (use->flags & USE_RELEASES_EARLY)
                TRY(releaseBeforeRemoval(table, use->mapping));
    if (construct->useFlags & USE_DYING) {
        lockIfThreaded(&table->lock);
        /* Backwards, because an index loses its highest keys most cheaply. */
        for (Use *use = construct->uses.at + construct->uses.count; use-- > construct->uses.at + 1;) {
            if (use->flags & USE_DYING) {
                deallocTgtPtr(table, use->mapping, &construct->pendingFrees);
                use->mapping = NULL;
            }
        }
        unlockAndWake(table);
    }
    if (construct->useFlags & USE_PRIVATE)
        FOR_EACH (request, construct->requests)
            if (construct->uses.at[request->owner].flags & USE_PRIVATE)
                *PUSH(construct->pendingFrees.storage) = request->storage;
    return runPendingFrees(table, &construct->pendingFrees);
}

static ALWAYS_INLINE Status releaseUses(Construct *construct)
{
    bool hasPinsLeft = lowerCounts(construct);
    if (OBSERVING_ITEMS)
        emitUnlistedReleases(construct);
    if ((construct->useFlags & (USE_DYING | USE_UNLISTED)) && (construct->itemFlags & MAP_FROM)) {
        retrieveItems(construct, false);
        if (construct->useFlags & USE_UNLISTED)
            restorePointers(construct);
        if (construct->queue->downloads.count)
            TRY(finishQueue(construct->queue));
    }
    if (construct->useFlags & (USE_DYING | USE_PRIVATE))
        TRY(removeEntries(construct));
    return UNLIKELY(hasPinsLeft) ? unpinUses(construct) : FERRY_OK;
}

static bool copiesBackAlways(const Construct *construct)
{
    if (construct->itemFlags & MAP_ALWAYS)
        FOR_EACH (item, construct->items)
            if ((item->flags & MAP_ALWAYS) && (item->flags & MAP_FROM))
                return true;
    return false;
}

static ALWAYS_INLINE Status retrieveEarly(Construct *construct, bool mayClaim)
{
    if (construct->itemFlags & MAP_FROM) {
        /* Waiting for the kernel first lets an `always` item be copied once, instead of now and again when it dies. */
        bool hasAlways = copiesBackAlways(construct);
        if (hasAlways && !mayClaim)
            TRY(finishQueue(construct->queue));
        if (hasAlways || (mayClaim && !construct->queue->isImmediate))
            claimUnsharedEntries(construct);
        if (hasAlways || (construct->useFlags & USE_DYING))
            retrieveItems(construct, true);
    }
    return finishOrDefer(construct->queue);
}

Status leaveRegion(Construct *construct)
{
    if (UNLIKELY(isOpenAcc(construct)))
        lowerOpenAccCounts(construct);
    /* With other threads about, entries stay present while the kernel runs, for them to join. */
    TRY(retrieveEarly(construct, !construct->queue->isImmediate && isOnlyOffloadingThread()));
    if (UNLIKELY(construct->queue->isNumbered) && construct->queue->isBusy)
        TRY(finishSharedUploads(construct));
    settleUploads(construct);
    return releaseUses(construct);
}

Status exitData(Construct *construct)
{
    TRY(findTargetPointers(construct));
    compareWithItemCounts(construct);
    if (UNLIKELY(isOpenAcc(construct)))
        lowerOpenAccCounts(construct);
    TRY(retrieveEarly(construct, true));
    return releaseUses(construct);
}

Status updateData(Construct *construct)
{
    TRY(findTargetPointers(construct));
    FOR_EACH (item, construct->items) {
        if (!item->use || !(item->flags & (MAP_TO | MAP_FROM)))
            continue;
        if (item->flags & MAP_TO)
            noteOtherUpload(construct->table, item);
        if (UNLIKELY((item->flags & (MAP_STRIDED | MAP_PART)) == MAP_STRIDED))
            TRY(copyStridedItem(construct, item, item->flags & MAP_TO));
        else
            copyItem(construct, item, item->flags & MAP_TO);
    }
    TRY(finishOrDefer(construct->queue));
    return unpinUses(construct);
}
