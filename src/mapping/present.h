/* The shortcut for a construct on a CPU device whose items are all present. OpenMP's rules then ask for nothing but a
 * count that goes up and down again, so a loan (see loan.h) replaces the construct's record and all its steps.
 * A few small items may be absent; see unlisted.h.
 * Each function returns false for an item that needs more, and the construct then goes the full way. */
#ifndef FERRY_MAPPING_PRESENT_H
#define FERRY_MAPPING_PRESENT_H

#include "mapping/loan.h"

#include <string.h>

/* A thread that wants to unmap has to wait while such a copy runs. */
#define LENT_COPY_LIMIT (64 * KIB)

static ALWAYS_INLINE bool mayBorrow(size_t itemCount)
{
    /* A thread has one loan at a time, and a kernel may call host code that offloads. */
    return !READERS_NEED(NEEDS_EVERY_STEP) && itemCount <= LOAN_LIMIT &&
           loanPhaseOf(LOAD(thisThread()->loanStatus)) == LOAN_NONE;
}

/* Small items that last only as long as the region, such as a lambda's closure or a dummy argument's descriptor, live
 * on the launching thread's stack. */
typedef struct {
    size_t used; /* of `bytes` */
    Range gap;   /* holds no entry */
    /* The next three describe the firstprivate items. */
    Range bounds;     /* of them all, on the host */
    Range last;       /* the host range of the latest */
    uintptr_t offset; /* from that to its copy */
    _Alignas(uintptr_t) char bytes[16 * KEPT_ALIGNMENT];
} Privates;

static ALWAYS_INLINE void clearPrivates(Privates *privates)
{
    privates->used = privates->offset = 0;
    privates->gap = (Range){0, 0};
    privates->last = (Range){0, 0};
}

static ALWAYS_INLINE bool copyPrivate(Privates *privates, const MapItem *item)
{
    uintptr_t unused = (uintptr_t)privates->bytes + privates->used;
    uintptr_t copy = unused + (item->begin - unused) % KEPT_ALIGNMENT;
    if (item->size - 1 >= KEPT_ALIGNMENT || !item->begin ||
        copy + item->size > (uintptr_t)privates->bytes + sizeof privates->bytes)
        return false;
    if (isCopiedOnEntry(item->flags, true))
        memcpy((void *)copy, (const void *)item->begin, item->size);
    privates->bounds = privates->last.end ? unionOf(privates->bounds, rangeOf(item)) : rangeOf(item);
    privates->last = rangeOf(item);
    privates->used = copy + item->size - (uintptr_t)privates->bytes;
    privates->offset = copy - item->begin;
    return true;
}

/* `offset` gets the device address minus the host address. */
static ALWAYS_INLINE bool borrowItem(Loan *loan, Privates *privates, const MapItem *item, uintptr_t *offset)
{
    if (UNLIKELY(item->flags & MAP_ACTS_WHEN_PRESENT)) {
        bool isCopied = (item->flags & MAP_FIRSTPRIVATE) && copyPrivate(privates, item);
        *offset = isCopied ? privates->offset : 0;
        return isCopied;
    }
    const Hint *entry = borrowEntry(loan, item->begin, item->size);
    *offset = LIKELY(entry) ? entry->offset : 0;
    return LIKELY(entry) || (!item->begin && !item->size && !(item->flags & MAP_PRESENT)); /* a null pointer */
}

/* For a field of the latest private item. The full way does not count the entry of a captured variable, so the loan
 * does not list it. */
static ALWAYS_INLINE bool attachCapture(Loan *loan, const Privates *privates, uintptr_t field, uintptr_t variable)
{
    if (!containsRange(privates->last, (Range){field, field + sizeof variable}))
        return false;
    size_t count = loan->count;
    const Hint *entry = borrowEntry(loan, variable, 0);
    loan->count = count;
    if (entry) {
        variable += entry->offset;
        memcpy((void *)(field + privates->offset), &variable, sizeof variable);
    }
    return entry || !variable;
}

/* For an item that is probably absent. `entry` gets null if it is. False if it is neither absent nor present. */
static ALWAYS_INLINE bool borrowIfPresent(Loan *loan, Privates *privates, Range host, const Hint **entry)
{
    *entry = NULL;
    if (containsRange(privates->gap, host))
        return true;
    *entry = borrowEntry(loan, host.begin, host.end - host.begin);
    if (*entry)
        return true;
    Sighting seen;
    if (lookupMapping(loan->table, host, &seen) != MATCH_ABSENT)
        return false;
    privates->gap = seen.host;
    return true;
}

/* A copy of an absent item, mapped for this region alone and never copied back. Null if there is no room. */
static ALWAYS_INLINE char *copyAbsent(Privates *privates, Range host, size_t alignment)
{
    size_t size = host.end - host.begin;
    char *copy = (char *)alignUp((uintptr_t)privates->bytes + privates->used, alignment);
    privates->used = (size_t)(copy - privates->bytes) + size;
    return privates->used <= sizeof privates->bytes ? memcpy(copy, (const void *)host.begin, size) : NULL;
}

/* A descriptor is aligned words: a pointer, which is to hold `attached` on the device, and then some that are always
 * copied. `offset` gets the descriptor's. */
static ALWAYS_INLINE bool borrowDescriptor(Loan *loan, Privates *privates, Range descriptor, uintptr_t attached,
                                           uintptr_t *offset)
{
    const Hint *entry;
    if (!borrowIfPresent(loan, privates, descriptor, &entry))
        return false;
    if (entry) {
        /* Other threads may be reading the device's copy, so one that has changed is left to the full way. */
        *offset = entry->offset;
        const uintptr_t *host = (const uintptr_t *)descriptor.begin;
        const uintptr_t *device = (const uintptr_t *)(descriptor.begin + *offset);
        uintptr_t difference = device[0] ^ attached;
        for (size_t at = 1; at < (descriptor.end - descriptor.begin) / sizeof *host; at++)
            difference |= device[at] ^ host[at];
        return difference == 0;
    }
    char *copy = copyAbsent(privates, descriptor, sizeof attached);
    if (!copy)
        return false;
    memcpy(copy, &attached, sizeof attached);
    *offset = (uintptr_t)copy - descriptor.begin;
    return true;
}

/* The same together with the data that it describes. */
static ALWAYS_INLINE bool borrowDescribed(Loan *loan, Privates *privates, Range descriptor, const MapItem *data,
                                          uintptr_t *offset)
{
    if ((data->flags & MAP_ACTS_WHEN_PRESENT) || !borrowItem(loan, privates, data, offset))
        return false;
    return borrowDescriptor(loan, privates, descriptor, *(const uintptr_t *)descriptor.begin + *offset, offset);
}

static ALWAYS_INLINE void copyOnLoan(Range host, uintptr_t offset, bool isUpload)
{
    char *device = (char *)(host.begin + offset);
    memmove(isUpload ? device : (char *)host.begin, isUpload ? (char *)host.begin : device, host.end - host.begin);
}

static ALWAYS_INLINE bool updateOnLoan(Loan *loan, const MapItem *item)
{
    const Hint *entry = item->size - 1 < LENT_COPY_LIMIT ? borrowEntry(loan, item->begin, item->size) : NULL;
    if (!entry)
        return false;
    const Mapping *mapping = entry->mapping;
    Range rest = {item->begin, item->begin + item->size};
    uint64_t attachedWords = attachedWordsOf(mapping);
    if (UNLIKELY(attachedWords & OTHER_ATTACHMENTS))
        return false;
    for (; attachedWords; attachedWords &= attachedWords - 1) {
        uintptr_t pointer = hostRangeOf(mapping).begin + (size_t)__builtin_ctzll(attachedWords) * sizeof(void *);
        if (pointer > rest.begin && rest.begin < rest.end)
            copyOnLoan((Range){rest.begin, minSize(pointer, rest.end)}, entry->offset, item->flags & MAP_TO);
        rest.begin = maxSize(rest.begin, pointer + sizeof(void *));
    }
    if (rest.begin < rest.end)
        copyOnLoan(rest, entry->offset, item->flags & MAP_TO);
    return true;
}

/* These tell the readers of events what a shortcut has done, in the events that the full way would have sent. The
 * construct holds the decoded items, and only describes. `arguments` are the ones that the kernel is given. */
COLD void narrateEntry(Construct *construct, const uint64_t *arguments);
COLD void narrateExit(const Construct *construct);
COLD void narrateUpdate(Construct *construct);

#endif
