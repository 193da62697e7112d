/* The short way for a construct on a CPU device whose items are all plain and present: nothing is
 * decoded, counted or locked. At anything else these give up, and the construct goes the usual way. */
#ifndef FERRY_ABI_PRESENT_H
#define FERRY_ABI_PRESENT_H

#include "abi/maps.h"
#include "mapping/loan.h"
#include "runtime/target.h"

#include <string.h>

/* A loan is open during the copy, and others may be waiting for that to end. */
#define LENT_COPY_LIMIT (64 * KIB)

static ALWAYS_INLINE bool mayBorrow(const Target *target, const MapList *list)
{
    /* A thread has one loan at a time, and a kernel may call host code that offloads. */
    return target->device.info.hostAddressable && !OBSERVING && !list->mappers && (uint32_t)list->count <= LOAN_LIMIT &&
           loanPhaseOf(LOAD(thisThread()->loanStatus)) == LOAN_NONE;
}

/* Small firstprivate items, such as a lambda's closure, live on the launching thread's stack. */
typedef struct {
    size_t used;
    Range last;       /* the host range of the latest */
    uintptr_t offset; /* from that to its copy */
    char bytes[8 * KEPT_ALIGNMENT];
} Privates;

static ALWAYS_INLINE bool copyPrivate(Privates *privates, uintptr_t begin, size_t size, int64_t type)
{
    uintptr_t unused = (uintptr_t)privates->bytes + privates->used;
    uintptr_t copy = unused + (begin - unused) % KEPT_ALIGNMENT;
    if (size > KEPT_ALIGNMENT || !begin || copy + size > (uintptr_t)privates->bytes + sizeof privates->bytes)
        return false;
    if (type & MAP_TO)
        memcpy((void *)copy, (const void *)begin, size);
    privates->used = copy + size - (uintptr_t)privates->bytes;
    privates->last = (Range){begin, begin + size};
    privates->offset = copy - begin;
    return true;
}

/* A capture is only translated, so its entry stays off the loan. */
static ALWAYS_INLINE bool patchCapture(Loan *loan, const Privates *privates, uintptr_t field, uintptr_t variable)
{
    if (!privates->used || !containsRange(privates->last, (Range){field, field + sizeof variable}))
        return false;
    variable = capturedAddress(field, variable);
    size_t count = loan->count;
    const Mapping *mapping = borrowEntry(loan, (Range){variable, variable + 1});
    loan->count = count;
    if (mapping) {
        variable += mapping->device - mapping->host.begin;
        memcpy((void *)(field + privates->offset), &variable, sizeof variable);
    }
    return mapping || !variable;
}

/* For the items that the thread has not met lately. This serves the usual way too. */
static NOINLINE void prefetchEntries(const MappingTable *table, const MapList *list)
{
    uintptr_t keys[PREFETCH_LIMIT];
    size_t count = 0;
    for (int32_t at = 0; at < list->count && count < PREFETCH_LIMIT; at++) {
        keys[count] = (uintptr_t)list->begins[at];
        count += !(list->types[at] & (TYPE_LITERAL | TYPE_ATTACH)) &&
                 hintFor(currentThread, keys[count])->address != keys[count];
    }
    if (count > 1)
        prefetchKeys(&table->byBegin, keys, count);
}

/* Returns the end of the arguments that it has appended, or null if it gave up. */
static ALWAYS_INLINE uint64_t *borrowArguments(Loan *loan, const MapList *list, Privates *privates, uint64_t *argument)
{
    if (UNLIKELY(isLargeIndex(&loan->table->byBegin))) {
        MapList copy = *list; /* so that the caller's stays in registers */
        prefetchEntries(loan->table, &copy);
    }
    privates->used = 0;
    int64_t unusual = MAP_ALWAYS | MAP_DELETE | MAP_FIRSTPRIVATE | MAP_HOLD | TYPE_POINTER_AND_OBJECT |
                      TYPE_NULL_IF_ABSENT | (options.attachesAlways ? TYPE_ATTACH : 0);
    for (int32_t at = 0; at < list->count; at++) {
        int64_t type = list->types[at];
        uintptr_t value = (uintptr_t)list->bases[at];
        uintptr_t begin = (uintptr_t)list->begins[at];
        if (UNLIKELY(type & unusual)) {
            if ((type & (unusual | TYPE_ATTACH)) == MAP_FIRSTPRIVATE &&
                copyPrivate(privates, begin, (size_t)list->sizes[at], type))
                value += privates->offset;
            else if (!(type & TYPE_LITERAL) || !(type & TYPE_POINTER_AND_OBJECT) ||
                     !patchCapture(loan, privates, value, begin))
                return NULL;
        } else if (!(type & (TYPE_LITERAL | TYPE_ATTACH))) { /* nothing is new, so nothing is attached */
            int64_t size = list->sizes[at];
            const Mapping *mapping =
                size >= 0 ? borrowEntry(loan, (Range){begin, begin + maxSize((size_t)size, 1)}) : NULL;
            if (LIKELY(mapping))
                value += mapping->device - mapping->host.begin;
            else if (begin || size || (type & MAP_PRESENT))
                return NULL;
        }
        *argument = value;
        argument += (type & TYPE_ARGUMENT) != 0;
    }
    return argument;
}

/* False if it gave up, perhaps after some copies, which do no harm when they are repeated. */
static ALWAYS_INLINE bool updateOnLoan(const MappingTable *table, const MapList *list)
{
    Loan loan = prepareLoan(table);
    int32_t at = 0;
    for (; at < list->count; at++) {
        int64_t type = list->types[at] & ~(int64_t)MAP_PRESENT;
        char *host = list->begins[at];
        size_t size = (size_t)list->sizes[at];
        if ((type != MAP_TO && type != MAP_FROM) || size - 1 >= LENT_COPY_LIMIT)
            break;
        const Mapping *mapping = borrowEntry(&loan, (Range){(uintptr_t)host, (uintptr_t)host + size});
        if (!mapping || LOAD(mapping->attachments))
            break;
        char *device = (char *)(mapping->device + ((uintptr_t)host - mapping->host.begin));
        memmove(type == MAP_TO ? device : host, type == MAP_TO ? host : device, size);
    }
    closeLoan(&loan);
    return at == list->count;
}

#endif
