#include "mapping/table.h"

#include "mapping/attachments.h"
#include "mapping/descriptors.h"
#include "mapping/linked.h"
#include "mapping/unlisted.h"

enum { SPINS_BEFORE_SLEEP = 100 };

/* A vanished thread's half-made and half-removed entries would be waited on for ever, and those that only
 * its regions held would stay for ever, and hide the child's own data. */
static void repairAfterFork(Lock *guard)
{
    MappingTable *table = CONTAINER_OF(guard, MappingTable, lock);
    table->waiters = 0;
    if (isOnlyOffloadingThread())
        return;
    FOR_EACH_HIT (hit, &table->byBegin) {
        Mapping *mapping = entryOf(hit);
        EntryState state = mapping->state;
        if (state.phase != PHASE_READY || !(state.isKept || isPermanent(state))) {
            removeKey(&table->byBegin, hit.key);
            mapping->state.phase = PHASE_UNLINKED;
            releaseIfOnceUnlisted(deviceAddressOf(mapping));
        }
    }
}

void initTable(MappingTable *table, Device *device)
{
    table->device = device;
    initLock(&table->lock, RANK_LEAF, repairAfterFork);
}

bool viewEntry(Mapping *mapping, EntryView *view)
{
    bool isLinked = sight(mapping, &view->seen);
    EntryDetails details = readDetails(mapping);
    view->hostBase = details.hostBase;
    view->device = details.device;
    view->name = details.name;
    return isLinked && loadState(mapping).generation == view->seen.state.generation;
}

static ALWAYS_INLINE Match searchEntries(const MappingTable *table, Range host, Sighting *seen)
{
    for (;;) {
        /* Entries never overlap, so the last one that begins before the range's end decides. */
        uintptr_t next;
        IndexHit hit = searchIndex(&table->byBegin, host.end - 1, &next);
        /* In a large table, reading an entry that does not match would cost a trip to memory. */
        uintptr_t end = hit.value ? hit.key + tagOf((uintptr_t)hit.value) : 0;
        if (end > host.begin || UNLIKELY(tagOf((uintptr_t)hit.value) == LARGEST_TAG)) {
            if (UNLIKELY(!sight(entryOf(hit), seen) || seen->host.begin != hit.key))
                continue;
            end = seen->host.end;
            if (end > host.begin)
                return containsRange(seen->host, host) ? MATCH_INSIDE : MATCH_PARTIAL;
        }
        seen->host = (Range){end, next};
        return MATCH_ABSENT;
    }
}

/* An entry that has left the stack meanwhile is in the index, or gone. */
static NOINLINE Match searchUnindexedFirst(const MappingTable *table, Range host, Sighting *seen)
{
    Range gap = {0, UINTPTR_MAX};
    Mapping *mapping = findUnindexed(host, &gap);
    if (mapping && sight(mapping, seen) && rangesOverlap(seen->host, host))
        return containsRange(seen->host, host) ? MATCH_INSIDE : MATCH_PARTIAL;
    Match match = searchEntries(table, host, seen);
    if (match == MATCH_ABSENT)
        seen->host = (Range){maxSize(seen->host.begin, gap.begin), minSize(seen->host.end, gap.end)};
    return match;
}

Match lookupMapping(const MappingTable *table, Range host, Sighting *seen)
{
    return UNLIKELY(LOAD(table->unindexedCount)) ? searchUnindexedFirst(table, host, seen)
                                                 : searchEntries(table, host, seen);
}

bool lookupExtended(const MappingTable *table, uintptr_t address, Sighting *seen)
{
    Mapping *neighbours[] = {entryOf(findAbove(&table->byBegin, address)),
                             entryOf(findAtOrBelow(&table->byBegin, address))};
    for (size_t at = 0; at < COUNT_OF(neighbours); at++) {
        EntryView view;
        if (!neighbours[at] || !viewEntry(neighbours[at], &view) || !isPresentIn(view.seen.state))
            continue;
        Range extended = {minSize(view.hostBase, view.seen.host.begin), maxSize(view.hostBase + 1, view.seen.host.end)};
        if (extended.begin <= address && address < extended.end) {
            *seen = view.seen;
            return true;
        }
    }
    return false;
}

ALWAYS_INLINE void indexMapping(MappingTable *table, Mapping *mapping)
{
    Range host = hostRangeOf(mapping);
    insertKey(&table->byBegin, host.begin,
              (void *)withTag((uintptr_t)mapping, minSize(host.end - host.begin, LARGEST_TAG)));
}

Mapping *insertMapping(MappingTable *table, Range host, uintptr_t hostBase, uintptr_t device, const char *name,
                       EntryState state)
{
    Mapping *mapping = takeRecord(&table->entries, sizeof *mapping);
    state.generation = loadState(mapping).generation;
    writeDetails(mapping, &(EntryDetails){host, hostBase, device, name, NULL}, false, &table->details);
    storeState(mapping, state);
    indexMapping(table, mapping);
    return mapping;
}

static NOINLINE void addDetails(MappingTable *table, Mapping *mapping)
{
    lock(&table->lock);
    if (!detailsOf(mapping)) {
        EntryDetails details = readDetails(mapping);
        writeDetails(mapping, &details, true, &table->details);
    }
    unlock(&table->lock);
}

EntryDetails *requireDetails(MappingTable *table, Mapping *mapping)
{
    if (UNLIKELY(!detailsOf(mapping)))
        addDetails(table, mapping);
    return detailsOf(mapping);
}

void setDeviceAddress(MappingTable *table, Mapping *mapping, uintptr_t device)
{
    if (detailsOf(mapping) || UNLIKELY(tagOf(device)))
        STORE(requireDetails(table, mapping)->device, device);
    else
        STORE(mapping->counterpart, withTag(device, tagOf(mapping->counterpart)));
}

static Storage storageOf(const Mapping *mapping, EntryState state)
{
    Range host = hostRangeOf(mapping);
    return (Storage){deviceAddressOf(mapping), host.end - host.begin, state.padding};
}

static Status releaseStorage(const MappingTable *table, Storage *pieces, size_t count)
{
    if (UNLIKELY(LOAD(table->linked)))
        count = dropLinkedStorage(table, pieces, count);
    return releaseMappedStorage(table->device, pieces, count);
}

Status releaseBeforeRemoval(MappingTable *table, Mapping *mapping)
{
    EntryState state = loadState(mapping);
    if (state.origin == ORIGIN_MAPPED_AND_LOCKED)
        TRY(unlockHostRange(table->device, hostRangeOf(mapping).begin));
    if (state.pins > 1)
        return FERRY_OK;
    Storage storage = storageOf(mapping, state);
    state.origin = ORIGIN_ASSOCIATED;
    storeState(mapping, state);
    return releaseStorage(table, &storage, 1);
}

/* The caller holds the lock, and nobody else uses the entry. */
static void recycleEntry(MappingTable *table, Mapping *mapping, EntryState state, PendingFrees *pendingFrees)
{
    bool isFromPool = !isPermanent(state) && !releaseIfOnceUnlisted(deviceAddressOf(mapping));
    if (isFromPool)
        *PUSH(pendingFrees->storage) = storageOf(mapping, state);
    EntryDetails *details = detailsOf(mapping);
    if (details && details->attachments)
        *PUSH(pendingFrees->attachments) = details->attachments;
    if (details)
        recycleRecord(&table->details, details);
    storeState(mapping, (EntryState){.generation = state.generation + 1, .phase = PHASE_UNLINKED});
    recycleRecord(&table->entries, mapping);
}

void deallocTgtPtr(MappingTable *table, Mapping *mapping, PendingFrees *pendingFrees)
{
    removeKey(&table->byBegin, hostRangeOf(mapping).begin);
    if (UNLIKELY(table->descriptorCount))
        dropDescriptorsIn(table, hostRangeOf(mapping));
    EntryState state = loadState(mapping);
    for (; UNLIKELY(state.pins > 1); state = loadState(mapping)) {
        EntryState unlinked = state;
        unlinked.phase = PHASE_UNLINKED;
        unlinked.pins--;
        if (swapState(mapping, state, unlinked))
            return;
    }
    recycleEntry(table, mapping, state, pendingFrees);
}

void disposeUnlinked(MappingTable *table, Mapping *mapping, PendingFrees *pendingFrees)
{
    lock(&table->lock);
    recycleEntry(table, mapping, loadState(mapping), pendingFrees);
    unlock(&table->lock);
}

Status runPendingFrees(MappingTable *table, PendingFrees *pendingFrees)
{
    FOR_EACH (attachments, pendingFrees->attachments)
        freeAttachments(*attachments);
    size_t count = pendingFrees->storage.count;
    pendingFrees->attachments.count = pendingFrees->storage.count = 0;
    return count ? releaseStorage(table, pendingFrees->storage.at, count) : FERRY_OK;
}

void destroyPendingFrees(PendingFrees *pendingFrees)
{
    free(pendingFrees->storage.at);
    free((void *)pendingFrees->attachments.at);
}

static bool isBeingCreated(EntryState state, uint32_t generation)
{
    return state.phase == PHASE_CREATING && state.generation == generation;
}

EntryState awaitCreation(MappingTable *table, const Mapping *mapping, uint32_t generation)
{
    EntryState state;
    for (unsigned spins = 0; spins < SPINS_BEFORE_SLEEP; spins++, __builtin_ia32_pause())
        if (!isBeingCreated(state = loadState(mapping), generation))
            return state;
    lock(&table->lock);
    FETCH_ADD(table->waiters, 1);
    while (isBeingCreated(state = loadState(mapping), generation))
        awaitChange(&table->lock);
    FETCH_ADD(table->waiters, -1);
    unlock(&table->lock);
    return state;
}

/* The addition is a full barrier, so a waiter has either seen the change or is seen here. */
void wakeWaiters(MappingTable *table)
{
    if (!__libc_single_threaded && UNLIKELY(FETCH_ADD(table->waiters, 0))) {
        lock(&table->lock);
        unlock(&table->lock);
        announceChange(&table->lock);
    }
}

void unlockAndWake(MappingTable *table)
{
    bool hasWaiters = LOAD(table->waiters);
    unlockIfThreaded(&table->lock);
    if (UNLIKELY(hasWaiters))
        announceChange(&table->lock);
}

void awaitTableChange(MappingTable *table)
{
    FETCH_ADD(table->waiters, 1);
    awaitChange(&table->lock);
    FETCH_ADD(table->waiters, -1);
}

bool isMapped(const MappingTable *table, uintptr_t host)
{
    revealUnlistedItems(table);
    Sighting seen;
    return lookupMapping(table, (Range){host, host + 1}, &seen) == MATCH_INSIDE && isPresentIn(seen.state);
}

uintptr_t findDeviceAddress(MappingTable *table, uintptr_t host)
{
    revealUnlistedItems(table);
    for (;;) {
        Sighting seen;
        if (lookupMapping(table, (Range){host, host + 1}, &seen) != MATCH_INSIDE || !isPresentIn(seen.state))
            return 0;
        awaitCreation(table, seen.mapping, seen.state.generation);
        uintptr_t device = deviceAddressOf(seen.mapping);
        if (loadState(seen.mapping).generation == seen.state.generation)
            return device + (host - seen.host.begin);
    }
}
