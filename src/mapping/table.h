/* A device's mapping table. Lookups take no lock and write nothing. */
#ifndef FERRY_MAPPING_TABLE_H
#define FERRY_MAPPING_TABLE_H

#include "device/device.h"
#include "mapping/entry.h"

typedef struct MappingTable {
    _Alignas(CACHE_LINE) Device *device;
    bool isUnified;                         /* under unified_shared_memory, absent items stay in host memory */
    bool countsAttachments;                 /* OpenACC has attached a pointer, and may detach it; atomic */
    const struct LinkedRange *linked;       /* see linked.h */
    const struct LinkPointer *linkPointers; /* the same */
    size_t unindexedCount;                  /* see unindexed.h; atomic */
    _Alignas(CACHE_LINE) Index byBegin;     /* each entry is tagged with its size, as far as that fits */
    /* Guards changes to the indexes and the slabs. Never held across a driver call, nor a copy but in unindexed.c. */
    _Alignas(CACHE_LINE) Lock lock;
    Slab entries;
    Slab details;
    Index notes;       /* by an entry's address; see notes.h */
    Index descriptors; /* by host address; see descriptors.h */
    size_t descriptorCount;
    unsigned waiters; /* threads waiting for an entry to change phase; atomic */
} MappingTable;

typedef enum { MATCH_ABSENT, MATCH_INSIDE, MATCH_PARTIAL } Match;

/* An entry as it was at one moment. It may be dying. */
typedef struct {
    Mapping *mapping;
    EntryState state;
    Range host;
} Sighting;

/* The same with the fields that messages and queries need. */
typedef struct {
    Sighting seen;
    uintptr_t hostBase;
    uintptr_t device;
    const char *name;
} EntryView;

void initTable(MappingTable *table, Device *device);

static inline Mapping *entryOf(IndexHit hit)
{
    return (Mapping *)withoutTag((uintptr_t)hit.value);
}

/* False if the entry is not in the table. */
static inline bool sight(Mapping *mapping, Sighting *seen)
{
    seen->mapping = mapping;
    seen->state = loadState(mapping);
    seen->host = hostRangeOf(mapping);
    return seen->state.phase != PHASE_UNLINKED && loadState(mapping).generation == seen->state.generation;
}

bool viewEntry(Mapping *mapping, EntryView *view);

/* How a range that is not empty meets the table. If it is absent, seen->host is the whole gap around it. */
Match lookupMapping(const MappingTable *table, Range host, Sighting *seen);
/* Finds a present neighbour whose array or struct the address points into, outside the mapped section. */
bool lookupExtended(const MappingTable *table, uintptr_t address, Sighting *seen);

/* The caller holds the lock, and the range is absent. */
Mapping *insertMapping(MappingTable *table, Range host, uintptr_t hostBase, uintptr_t device, const char *name,
                       EntryState state);

/* The same, for an entry that is complete but for that. */
void indexMapping(MappingTable *table, Mapping *mapping);

/* These two are for an entry that the caller has pinned, and take the lock if need be. */
EntryDetails *requireDetails(MappingTable *table, Mapping *mapping);
/* Only its creator, before it is published. */
void setDeviceAddress(MappingTable *table, Mapping *mapping, uintptr_t device);

/* Storage and attachments that have left the table, to be freed with the lock dropped. */
typedef struct {
    VECTOR(Storage) storage;
    VECTOR(struct Attachments *) attachments;
} PendingFrees;

/* The caller has made the entry dying, and has copied it back. Gives up its page lock, and its storage
 * unless others have pins, so that a new mapping of the range never competes with the old one. */
Status releaseBeforeRemoval(MappingTable *table, Mapping *mapping);
/* The caller holds the lock, and a pin on an entry that it has made dying. Removes both. The storage
 * goes to `pendingFrees`, or stays until another construct drops the last pin. */
void deallocTgtPtr(MappingTable *table, Mapping *mapping, PendingFrees *pendingFrees);
/* The caller has dropped the last pin of an unlinked entry. */
void disposeUnlinked(MappingTable *table, Mapping *mapping, PendingFrees *pendingFrees);
Status runPendingFrees(MappingTable *table, PendingFrees *pendingFrees);
void destroyPendingFrees(PendingFrees *pendingFrees);

/* Returns the entry's state once it is past PHASE_CREATING, or another entry. */
EntryState awaitCreation(MappingTable *table, const Mapping *mapping, uint32_t generation);
/* After entries have left PHASE_CREATING. */
void wakeWaiters(MappingTable *table);
/* After entries have been removed under lockIfThreaded. */
void unlockAndWake(MappingTable *table);
/* The caller holds the lock. Returns when some entry has been removed, if not sooner. */
void awaitTableChange(MappingTable *table);

/* Entries over storage that the program or an image owns. Repeating an association is no error. */
Status associatePtr(MappingTable *table, Range host, uintptr_t device, Origin origin, const char *name);
Status disassociatePtr(MappingTable *table, uintptr_t host, Origin origin);

bool isMapped(const MappingTable *table, uintptr_t host);
/* Zero if the address is not mapped. */
uintptr_t findDeviceAddress(MappingTable *table, uintptr_t host);

#endif
