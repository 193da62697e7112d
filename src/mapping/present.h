/* The shortcut for a construct on a CPU device whose items are all present. OpenMP's rules then ask for nothing but a
 * count that goes up and down again, so a loan (see loan.h) replaces the construct's record and all its steps.
 * Each function returns false for an item that needs more, and the construct then goes the full way. */
#ifndef FERRY_MAPPING_PRESENT_H
#define FERRY_MAPPING_PRESENT_H

#include "mapping/loan.h"

#include <string.h>

/* A thread that wants to unmap has to wait while such a copy runs. */
#define LENT_COPY_LIMIT (64 * KIB)

static ALWAYS_INLINE bool mayBorrow(const MappingTable *table, size_t itemCount)
{
    /* A thread has one loan at a time, and a kernel may call host code that offloads. */
    return table->device->info.hostAddressable && mayTakeShortcut(NEEDS_EVERY_STEP) && itemCount <= LOAN_LIMIT &&
           loanPhaseOf(LOAD(thisThread()->loanStatus)) == LOAN_NONE;
}

/* Small firstprivate items, such as a lambda's closure, live on the launching thread's stack. */
typedef struct {
    size_t used;      /* of `bytes`; the next three are set only once this is not zero */
    Range bounds;     /* of them all, on the host */
    Range last;       /* the host range of the latest */
    uintptr_t offset; /* from that to its copy */
    char bytes[8 * KEPT_ALIGNMENT];
} Privates;

static ALWAYS_INLINE bool copyPrivate(Privates *privates, const MapItem *item)
{
    uintptr_t unused = (uintptr_t)privates->bytes + privates->used;
    uintptr_t copy = unused + (item->begin - unused) % KEPT_ALIGNMENT;
    if (item->size - 1 >= KEPT_ALIGNMENT || !item->begin ||
        copy + item->size > (uintptr_t)privates->bytes + sizeof privates->bytes)
        return false;
    if (isCopiedOnEntry(item->flags, true))
        memcpy((void *)copy, (const void *)item->begin, item->size);
    privates->last = rangeOf(item);
    privates->bounds = privates->used ? unionOf(privates->bounds, privates->last) : privates->last;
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
    const Mapping *mapping = (ptrdiff_t)item->size >= 0 ? borrowEntry(loan, rangeOf(item)) : NULL;
    *offset = LIKELY(mapping) ? offsetOf(mapping) : 0;
    bool isNullPointer = !item->begin && !item->size && !(item->flags & MAP_PRESENT);
    return LIKELY(mapping) || isNullPointer;
}

/* For a field of the latest private item. Its variable is only looked up, so that entry stays off the loan. */
static ALWAYS_INLINE bool attachCapture(Loan *loan, const Privates *privates, uintptr_t field, uintptr_t variable)
{
    if (!privates->used || !containsRange(privates->last, (Range){field, field + sizeof variable}))
        return false;
    size_t count = loan->count;
    const Mapping *mapping = borrowEntry(loan, (Range){variable, variable + 1});
    loan->count = count;
    if (mapping) {
        variable += offsetOf(mapping);
        memcpy((void *)(field + privates->offset), &variable, sizeof variable);
    }
    return mapping || !variable;
}

static ALWAYS_INLINE bool updateOnLoan(Loan *loan, const MapItem *item)
{
    const Mapping *mapping = item->size - 1 < LENT_COPY_LIMIT ? borrowEntry(loan, rangeOf(item)) : NULL;
    if (!mapping || LOAD(mapping->attachments))
        return false;
    char *host = (char *)item->begin;
    char *device = (char *)(item->begin + offsetOf(mapping));
    memmove(item->flags & MAP_TO ? device : host, item->flags & MAP_TO ? host : device, item->size);
    return true;
}

/* These tell the readers of events what a shortcut has done, in the events that the full way would have sent. The
 * construct holds the decoded items, and only describes. `arguments` are the ones that the kernel is given. */
COLD void narrateEntry(Construct *construct, const uint64_t *arguments);
COLD void narrateExit(const Construct *construct);
COLD void narrateUpdate(Construct *construct);

#endif
