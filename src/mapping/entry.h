/* One entry of a mapping table: a host range and its counterpart on the device.
 *
 * Counts, phase and generation form one 16-byte word that changes by compare-and-swap, so using
 * present data takes no lock. Entries are recycled and never freed: a thread may read a stale one,
 * and the generation makes its swap fail. */
#ifndef FERRY_MAPPING_ENTRY_H
#define FERRY_MAPPING_ENTRY_H

#include "support/memory.h"
#include "support/sanitizer.h"

#include <sys/single_threaded.h>

typedef enum {
    PHASE_UNLINKED,  /* not in the table; it keeps its storage while it is pinned */
    PHASE_DYING,     /* its last releaser is copying it back, and a new mapping of the range must wait */
    PHASE_CREATING,  /* others may count it, but must wait before they use it */
    PHASE_UPLOADING, /* usable by work that is queued after its creator's uploads */
    PHASE_READY,
} Phase;

typedef enum {
    ORIGIN_MAPPED,
    ORIGIN_MAPPED_AND_LOCKED, /* its host range is page-locked until it goes */
    /* The rest is storage that Ferry does not own, or no longer does. It is never counted away. */
    ORIGIN_ASSOCIATED,
    ORIGIN_GLOBAL,
} Origin;

/* See loan.h. */
typedef enum { LENDING_NEVER, LENDING_ALLOWED, LENDING_RECALLED } Lending;

enum { QUEUE_ID_BITS = 13 };
/* Recalled loans and removers add pins without asking, in the room above this. */
enum { PIN_LIMIT = 30000 };

typedef union {
    struct {
        uint32_t dynamic; /* stays at its maximum instead of wrapping */
        uint16_t hold;
        uint16_t pins : 15;  /* constructs at work on it now; they keep its storage alive, not its presence */
        uint16_t isKept : 1; /* a data directive has mapped it, and not only regions */
        uint32_t generation;
        uint32_t phase : 3;
        uint32_t origin : 2;
        uint32_t lending : 2;
        uint32_t padding : 12;            /* of its Storage */
        uint32_t queueId : QUEUE_ID_BITS; /* in PHASE_UPLOADING */
    };
    struct {
        uint64_t counts;
        uint64_t life;
    };
} EntryState;

/* Adding these to `counts` is quicker than changing a field. */
#define ONE_DYNAMIC ((uint64_t)1)
#define ONE_HOLD ((uint64_t)1 << 32)
#define ONE_PIN ((uint64_t)1 << 48)
#define IS_KEPT ((uint64_t)1 << 63)

/* All that an entry may have to say besides its state. Like entries, these are recycled and never freed. */
typedef struct {
    Range host;
    uintptr_t hostBase; /* of the array or struct that it is a part of */
    uintptr_t device;   /* set before the entry leaves PHASE_CREATING */
    const char *name;
    struct Attachments *attachments; /* null until a pointer in it is attached */
} EntryDetails;

/* Where a program has very many mappings, nearly all are small, whole and without pointers. Two tagged words describe
 * such an entry. Any other has LARGEST_TAG on `counterpart`, which then leads to its details. */
typedef struct Mapping {
    _Alignas(32) EntryState state;
    uint64_t host;        /* its first address, tagged with its size; LARGEST_TAG if only the details have them */
    uint64_t counterpart; /* the device address, tagged with the number of its name (see entry.c) */
} Mapping;

/* Null for an entry without. A reader that has no pin checks the generation after it has read any of these. */
static ALWAYS_INLINE EntryDetails *detailsOf(const Mapping *mapping)
{
    uint64_t counterpart = LOAD(mapping->counterpart);
    return tagOf(counterpart) == LARGEST_TAG ? (EntryDetails *)withoutTag(counterpart) : NULL;
}

static ALWAYS_INLINE Range hostRangeOf(const Mapping *mapping)
{
    uint64_t host = LOAD(mapping->host);
    const EntryDetails *details = tagOf(host) == LARGEST_TAG ? detailsOf(mapping) : NULL;
    return details ? (Range){LOAD(details->host.begin), LOAD(details->host.end)}
                   : (Range){withoutTag(host), withoutTag(host) + tagOf(host)};
}

static ALWAYS_INLINE uintptr_t deviceAddressOf(const Mapping *mapping)
{
    uint64_t counterpart = LOAD(mapping->counterpart);
    return tagOf(counterpart) == LARGEST_TAG ? LOAD(((EntryDetails *)withoutTag(counterpart))->device)
                                             : withoutTag(counterpart);
}

static ALWAYS_INLINE struct Attachments *attachmentsOf(const Mapping *mapping)
{
    const EntryDetails *details = detailsOf(mapping);
    return details ? LOAD(details->attachments) : NULL;
}

EntryDetails readDetails(const Mapping *mapping);
/* For a new entry, or for one that has no details yet. They go into a record from the slab if they do not fit the
 * entry, or if `needsRecord`, as for attachments. */
void writeDetails(Mapping *mapping, const EntryDetails *given, bool needsRecord, Slab *slab);

/* The halves may be of different moments, and then a swap from them fails. */
static inline EntryState loadState(const Mapping *mapping)
{
    EntryState state;
    state.life = LOAD(mapping->state.life);
    state.counts = LOAD(mapping->state.counts);
    return state;
}

/* Only while no other thread's swap can succeed. */
static inline void storeState(Mapping *mapping, EntryState state)
{
    STORE(mapping->state.counts, state.counts);
    STORE(mapping->state.life, state.life);
}

static inline bool swapState(Mapping *mapping, EntryState from, EntryState to)
{
    if (__libc_single_threaded) {
        bool isCurrent = mapping->state.counts == from.counts && mapping->state.life == from.life;
        if (LIKELY(isCurrent))
            storeState(mapping, to);
        return isCurrent;
    }
    /* Sequentially consistent, as every locked instruction is. Not the builtin, which the thread sanitizer replaces
     * with something that plain stores can split. */
    bool isSwapped;
    ANNOUNCE_RELEASE(&mapping->state.counts);
    __asm__ volatile("lock cmpxchg16b %1"
                     : "=@ccz"(isSwapped), "+m"(mapping->state), "+a"(from.counts), "+d"(from.life)
                     : "b"(to.counts), "c"(to.life)
                     : "memory");
    ANNOUNCE_ACQUIRE(&mapping->state.counts);
    return isSwapped;
}

static inline bool isPresentIn(EntryState state)
{
    return state.phase >= PHASE_CREATING;
}

static inline bool isPermanent(EntryState state)
{
    return state.origin >= ORIGIN_ASSOCIATED;
}

#endif
