/* What each offloading thread keeps for itself. */
#ifndef FERRY_MAPPING_THREAD_H
#define FERRY_MAPPING_THREAD_H

#include "mapping/table.h"

enum { HINT_BITS = 9, PAUSE_BITS = 8, LOAN_LIMIT = 512 };

/* The entry in which the thread last found an address. It is checked before use. */
typedef struct {
    uintptr_t address;
    const MappingTable *table;
    Mapping *mapping;
    uint64_t life; /* the entry's when it could be lent (see loan.h), or else NEVER_LENT */
    /* The rest holds as long as the entry has that life. */
    size_t bytesLeft; /* bytes from the address to the entry's end */
    uintptr_t offset; /* device address minus host address */
    size_t isCounted; /* 0 for a permanent entry, and otherwise 1 */
} Hint;

#define NEVER_LENT UINT64_MAX

typedef struct OffloadThread {
    uint64_t loanStatus; /* a LoanPhase, under a count of loans; atomic */
    size_t loanCount;
    size_t unlistedCount; /* of its running loan; see unlisted.h; atomic */
    Mapping *loans[LOAN_LIMIT];
    struct Construct *spareConstruct;
    LIST_ENTRY(OffloadThread) amongThreads;
    uint64_t shortcutPauses[1 << PAUSE_BITS]; /* directives, each tagged with how often it will try no shortcut */
    Hint aggregateHint; /* for the pointers of an array of structs, which each come up only once */
    Hint hints[1 << HINT_BITS];
} OffloadThread;

typedef struct {
    Lock lock; /* guards the list, and is held while loans are recalled */
    LIST_HEAD(, OffloadThread) list;
    unsigned count;
} OffloadThreads;

extern OffloadThreads offloadThreads;
extern THREAD_LOCAL OffloadThread *currentThread;

COLD OffloadThread *registerThread(void);

static inline OffloadThread *thisThread(void)
{
    return LIKELY(currentThread) ? currentThread : registerThread();
}

static inline Hint *hintFor(OffloadThread *thread, uintptr_t address)
{
    return &thread->hints[hashAddress(address, HINT_BITS)];
}

/* Whether the hint's entry is still in the table, and holds the range. */
static ALWAYS_INLINE bool followHint(const Hint *hint, const MappingTable *table, Range host, Sighting *seen)
{
    return hint->table == table && sight(hint->mapping, seen) && containsRange(seen->host, host);
}

static inline void noteHint(Hint *hint, const MappingTable *table, uintptr_t address, Mapping *mapping)
{
    hint->address = address;
    hint->table = table;
    hint->mapping = mapping;
    hint->life = NEVER_LENT;
}

/* No other living thread has run a construct. */
static inline bool isOnlyOffloadingThread(void)
{
    return LOAD(offloadThreads.count) == (currentThread != NULL);
}

#endif
