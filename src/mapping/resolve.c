/* Resolves all of a construct's items against the table. Present items take no lock. Absent ones are
 * created together, in one hold of the lock, and get their storage after it is dropped. */
#include "device/transfer.h"
#include "mapping/diagnose.h"
#include "mapping/events.h"
#include "mapping/linked.h"
#include "mapping/rules.h"

/* Arrays this large start on a boundary that suits wide loads, even if the host's copy does not. */
#define WIDE_LOAD_MINIMUM (4 * KIB)
/* In a list this short, sorting the items inside an absent one costs less than looking them up later. */
enum { FEW_ITEMS = 32 };

/* clang and flang pass no alignment, so whatever the item and its base have on the host is kept. */
static ALWAYS_INLINE size_t hostAlignment(const MapItem *item)
{
    size_t alignment = maxSize(maxSize(item->begin & -item->begin, item->base & -item->base), GRANULE);
    if (LIKELY(alignment <= KEPT_ALIGNMENT))
        return alignment;
    if (item->flags & MAP_OVERALIGNED)
        return minSize(alignment, MAX_ALIGNMENT);
    size_t lead = item->begin - item->base < MAX_ALIGNMENT ? item->begin - item->base : 0;
    return minSize(alignment, maxSize(powerOfTwoAtLeast(minSize(lead + item->size, MAX_ALIGNMENT)), KEPT_ALIGNMENT));
}

static ALWAYS_INLINE void requestStorage(Construct *construct, uint32_t use, Range host, size_t alignment)
{
    size_t size = host.end - host.begin;
    *PUSH(construct->requests) = (StorageRequest){
        .storage.size = size,
        .alignment = (uint32_t)(size >= WIDE_LOAD_MINIMUM ? maxSize(alignment, KEPT_ALIGNMENT) : alignment),
        .remainder = (uint32_t)(host.begin & (alignment - 1)),
        .owner = use};
}

/* Addresses with the top bit set belong to the kernel, and such sizes are negative. */
static bool hasBadRange(const MapItem *item)
{
    return (intptr_t)(item->begin | item->size | (item->begin + item->size)) < 0;
}

static bool mayCreate(const MapItem *item)
{
    return item->size && !(item->flags & (MAP_LOOKUP | MAP_FIRSTPRIVATE));
}

/* In unified memory, everything is present. */
static bool breaksPresent(const Construct *construct, const MapItem *item, Finding finding)
{
    return (item->flags & MAP_PRESENT) && (finding == FOUND_PARTIAL || !LOAD(construct->table->isUnified));
}

static bool isFatal(const Construct *construct, const MapItem *item, Finding finding)
{
    return finding == FOUND_SATURATED || breaksPresent(construct, item, finding) ||
           (finding == FOUND_PARTIAL && mayCreate(item));
}

/* What the search without the lock has learnt so far. */
typedef struct {
    uint64_t version; /* of the index, when the search began */
    Range gap;        /* holds no entry */
    /* An absent item that is sure to get an entry. The items inside it need no search until that exists. */
    Range largestAbsent;
    bool hasSeenDying;
} Search;

/* An item that cannot be mapped. Its message is written once the table's lock is free. */
typedef struct {
    const MapItem *item; /* null if there is none */
    Finding finding;
    Sighting seen;
} Obstacle;

static ALWAYS_INLINE Status noteAbsent(Construct *construct, MapItem *item, Search *search)
{
    if (UNLIKELY(!item->begin))
        return item->flags & (MAP_TO | MAP_FROM) ? failBadRange(construct, item) : FERRY_OK;
    *PUSH(construct->absent) = (SortKey){item->begin, (size_t)(item - construct->items.at)};
    if (construct->items.count > FEW_ITEMS && item->size > search->largestAbsent.end - search->largestAbsent.begin &&
        !(item->flags & MAP_IMPLICIT) && !LOAD(construct->table->isUnified) && options.shortcuts)
        search->largestAbsent = rangeOf(item);
    return FERRY_OK;
}

static void addItemFlag(Construct *construct, MapItem *item, uint32_t flag)
{
    item->flags |= flag;
    construct->itemFlags |= flag;
}

/* Counts the item's entry if it is present. Otherwise notes it as absent, or as deferred if it may
 * turn out to lie in an entry that the construct creates. */
static ALWAYS_INLINE Status getTargetPointer(Construct *construct, MapItem *item, Search *search)
{
    if (UNLIKELY(hasBadRange(item)))
        return item->size ? failBadRange(construct, item) : FERRY_OK;
    if (item->flags & (MAP_FIRSTPRIVATE | MAP_IF_CREATING))
        return FERRY_OK;
    __builtin_prefetch((const void *)item->begin); /* a copy may follow, and the search hides the wait */
    Range host = rangeOf(item);
    bool isInAbsentItem = containsRange(search->largestAbsent, host);
    if (!(isInAbsentItem || containsRange(search->gap, host)) || UNLIKELY(item->flags & MAP_PRESENT)) {
        Sighting seen;
        Finding finding = retainEntry(construct, item, RETAIN_COUNTED, &seen);
        if (LIKELY(finding == FOUND_PRESENT)) {
            if (UNLIKELY(item->flags & MAP_LOOKUP) && !(useOf(construct, item)->flags & (USE_DYNAMIC | USE_HOLD)))
                addItemFlag(construct, item, MAP_UNCOUNTED);
            return FERRY_OK;
        }
        if (isFatal(construct, item, finding))
            return failToMap(construct, item, finding, &seen);
        search->hasSeenDying |= finding == FOUND_DYING;
        if (finding == FOUND_NOTHING)
            search->gap = seen.host;
    }
    if (mayCreate(item) && !isInAbsentItem)
        return noteAbsent(construct, item, search);
    addItemFlag(construct, item, MAP_DEFERRED);
    return FERRY_OK;
}

/* Under the lock: drops the items that another thread has mapped meanwhile. A dying entry is waited
 * out before anything is created, so that its remover and this construct never wait for each other. */
static NOINLINE bool recheckAbsent(Construct *construct, Obstacle *obstacle)
{
    MappingTable *table = construct->table;
    for (bool hasSeenDying = true; hasSeenDying;) {
        size_t kept = 0;
        hasSeenDying = false;
        FOR_EACH (key, construct->absent) {
            MapItem *item = &construct->items.at[key->position];
            Sighting seen;
            Finding finding = retainEntry(construct, item, RETAIN_COUNTED, &seen);
            if (finding != FOUND_PRESENT && isFatal(construct, item, finding)) {
                *obstacle = (Obstacle){item, finding, seen};
                return false;
            }
            hasSeenDying |= finding == FOUND_DYING;
            if (finding != FOUND_PRESENT)
                construct->absent.at[kept++] = *key;
        }
        construct->absent.count = kept;
        if (hasSeenDying)
            awaitTableChange(table);
    }
    return true;
}

/* Makes one entry for the absent items from `first` on that overlap each other. Returns the next item. */
static ALWAYS_INLINE const SortKey *createEntry(Construct *construct, const SortKey *first, const SortKey *last,
                                                bool isListed)
{
    MapItem *leader = &construct->items.at[first->position];
    Range host = rangeOf(leader);
    uint32_t position = (uint32_t)construct->uses.count;
    uint32_t itemFlags = 0;
    uint32_t flags = 0;
    size_t alignment = 0;
    const SortKey *key = first;
    for (; key < last && key->address < host.end; key++) {
        MapItem *item = &construct->items.at[key->position];
        host.end = maxSize(host.end, item->begin + item->size);
        alignment = maxSize(alignment, hostAlignment(item));
        itemFlags |= item->flags;
        flags |= useFlagsOf(item);
        item->use = position;
    }
    if (isListed && UNLIKELY(LOAD(construct->table->isUnified)) && !(itemFlags & MAP_CLOSE)) {
        addUse(construct, NULL, host, USE_IN_PLACE, leader);
        return key;
    }
    requestStorage(construct, position, host, alignment);
    if (!isListed) {
        addUse(construct, NULL, host, flags | USE_PRIVATE | USE_UNLISTED, leader);
        return key;
    }
    EntryState state = {.dynamic = (flags & USE_DYNAMIC) != 0,
                        .hold = (flags & USE_HOLD) != 0,
                        .pins = 1,
                        .isKept = construct->kind == CONSTRUCT_ENTER_DATA,
                        .phase = PHASE_CREATING};
    Mapping *mapping = insertMapping(construct->table, host, baseOf(leader), 0, nameOfItem(construct, leader), state);
    addUse(construct, mapping, host, flags | USE_CREATED, leader);
    return key;
}

/* A pointer that matches nothing keeps its host value, as OpenMP 5.1 has it. */
static void resolveDeferred(Construct *construct, uint32_t dueFlags, Obstacle *obstacle)
{
    /* Lookups are repeated now that the rest is counted, or a pointer could be attached in a dead entry. */
    dueFlags |= MAP_UNCOUNTED;
    if (!(construct->itemFlags & dueFlags))
        return;
    construct->sharedUse = 0;
    FOR_EACH (item, construct->items) {
        if (!(item->flags & dueFlags) || !item->begin || hasBadRange(item))
            continue;
        Sighting seen;
        Finding finding = retainEntry(construct, item, item->size ? RETAIN_COUNTED : RETAIN_POINTER, &seen);
        if (UNLIKELY(finding == FOUND_SATURATED)) {
            *obstacle = (Obstacle){item, finding, seen};
            return;
        }
    }
}

static void createEntries(Construct *construct, const Search *search, Obstacle *obstacle)
{
    bool mayHaveChanged = search->hasSeenDying || construct->table->byBegin.version != search->version;
    if (mayHaveChanged && !recheckAbsent(construct, obstacle))
        return;
    const SortKey *last = construct->absent.at + construct->absent.count;
    for (const SortKey *key = construct->absent.at; key < last;)
        key = createEntry(construct, key, last, true);
    /* Still under the lock. A construct may wait only for entries whose creators held the lock before it. */
    resolveDeferred(construct, MAP_DEFERRED | MAP_IF_CREATING, obstacle);
}

/* In a process with one thread, nothing can look at the table while a CPU region runs, so the entries
 * that last only as long as the region need not enter it. */
static bool mayStayUnlisted(const Construct *construct)
{
    return __libc_single_threaded && construct->kind == CONSTRUCT_TARGET && construct->queue->isImmediate &&
           !construct->queue->isAsync && mayTakeShortcut(NEEDS_EVERY_STEP) &&
           !(construct->itemFlags & (MAP_DEFERRED | MAP_IF_CREATING)) && !LOAD(construct->table->isUnified);
}

static NOINLINE void mapAbsent(Construct *construct, const Search *search, Obstacle *obstacle)
{
    MappingTable *table = construct->table;
    if (UNLIKELY(LOAD(table->isUnified)) && !(construct->itemFlags & MAP_CLOSE) && !search->hasSeenDying) {
        uint32_t inPlace = addUse(construct, NULL, (Range){0, 0}, USE_IN_PLACE, construct->items.at);
        FOR_EACH (key, construct->absent)
            construct->items.at[key->position].use = inPlace;
        resolveDeferred(construct, MAP_DEFERRED | MAP_IF_CREATING, obstacle);
        return;
    }
    sortByAddress(&construct->absent);
    if (mayStayUnlisted(construct)) {
        const SortKey *last = construct->absent.at + construct->absent.count;
        for (const SortKey *key = construct->absent.at; key < last;)
            key = createEntry(construct, key, last, false);
        return;
    }
    lockIfThreaded(&table->lock);
    createEntries(construct, search, obstacle);
    unlockIfThreaded(&table->lock);
}

static bool overlapsContiguousItem(const Construct *construct, Range range)
{
    FOR_EACH (item, construct->items)
        if (item->size && !(item->flags & (MAP_STRIDED | MAP_LOOKUP | MAP_FIRSTPRIVATE)) &&
            rangesOverlap(rangeOf(item), range))
            return true;
    return false;
}

/* In the table, the bytes between an absent section's elements would count as present for other threads. So it gets
 * storage of its own, unless it has to share that of another of the region's items. */
static COLD void keepSectionsOutOfTable(Construct *construct)
{
    FOR_EACH (item, construct->items) {
        Sighting seen;
        if ((item->flags & (MAP_STRIDED | MAP_PRESENT)) == MAP_STRIDED && !LOAD(construct->table->isUnified) &&
            lookupMapping(construct->table, rangeOf(item), &seen) == MATCH_ABSENT &&
            !overlapsContiguousItem(construct, rangeOf(item)))
            addItemFlag(construct, item, MAP_FIRSTPRIVATE);
    }
}

static NOINLINE void requestPrivateStorage(Construct *construct)
{
    FOR_EACH (item, construct->items) {
        if ((item->flags & MAP_FIRSTPRIVATE) && item->size) {
            uint32_t flags = item->flags & MAP_STRIDED ? USE_PRIVATE | USE_UNLISTED | useFlagsOf(item) : USE_PRIVATE;
            item->use = addUse(construct, NULL, rangeOf(item), flags, item);
            requestStorage(construct, item->use, rangeOf(item), hostAlignment(item));
        }
    }
}

static NOINLINE Status allocate(Construct *construct)
{
    if (UNLIKELY(LOAD(construct->table->linked)))
        grantLinkedStorage(construct);
    Status status = allocStorage(construct->table->device, construct->requests.at, construct->requests.count);
    if (UNLIKELY(status != FERRY_OK))
        return failToAllocate(construct, status);
    FOR_EACH (request, construct->requests) {
        Use *use = &construct->uses.at[request->owner];
        use->offset = request->storage.address - use->host.begin;
        use->padding = (uint16_t)request->storage.padding;
        if (use->mapping)
            setDeviceAddress(construct->table, use->mapping, request->storage.address);
        if (!construct->queue->isImmediate)
            noteFreshStorage(construct->queue, occupiedBy(request->storage));
    }
    return FERRY_OK;
}

Status getTargetPointers(Construct *construct)
{
    Search search = {.version = LOAD(construct->table->byBegin.version)};
    construct->absent.count = 0;
    if (UNLIKELY(construct->itemFlags & MAP_STRIDED))
        keepSectionsOutOfTable(construct);
    FOR_EACH (item, construct->items)
        TRY(getTargetPointer(construct, item, &search));
    Obstacle obstacle;
    obstacle.item = NULL;
    if (construct->absent.count)
        mapAbsent(construct, &search, &obstacle);
    else
        resolveDeferred(construct, MAP_DEFERRED, &obstacle);
    if (UNLIKELY(obstacle.item))
        return failToMap(construct, obstacle.item, obstacle.finding, &obstacle.seen);
    if (construct->itemFlags & MAP_FIRSTPRIVATE)
        requestPrivateStorage(construct);
    if (construct->requests.count)
        TRY(allocate(construct));
    return awaitUses(construct);
}

static ALWAYS_INLINE Status getTgtPtrBegin(Construct *construct, MapItem *item)
{
    if (UNLIKELY(hasBadRange(item)))
        return item->size ? failBadRange(construct, item) : FERRY_OK;
    __builtin_prefetch((const void *)item->begin);
    Sighting seen;
    Finding finding = retainEntry(construct, item, RETAIN_PINNED, &seen);
    if (LIKELY(finding == FOUND_PRESENT))
        return FERRY_OK;
    if (finding == FOUND_SATURATED || breaksPresent(construct, item, finding))
        return failToMap(construct, item, finding, &seen);
    if (finding == FOUND_PARTIAL && !(item->flags & (MAP_SPANS_MEMBERS | MAP_LOOKUP)))
        splitIntoMappedParts(construct, (size_t)(item - construct->items.at));
    return FERRY_OK;
}

Status findTargetPointers(Construct *construct)
{
    for (size_t at = 0; at < construct->items.count; at++) /* the list may grow */
        TRY(getTgtPtrBegin(construct, &construct->items.at[at]));
    TRY(awaitUses(construct));
    if (OBSERVING_ITEMS)
        emitResolution(construct);
    return FERRY_OK;
}
