/* Reads a list straight into a loan, without a construct; see mapping/present.h. These give up at any item that
 * decodeMaps would do more with than pass it on. */
#ifndef FERRY_ABI_SHORTCUT_H
#define FERRY_ABI_SHORTCUT_H

#include "abi/dialects.h"
#include "abi/maps.h"
#include "runtime/shortcut.h"

/* A list that has not been met yet goes the full way, which learns its dialect. */
static ALWAYS_INLINE bool isPlainList(const Target *target, const MapList *list)
{
    ListDialect dialect;
    return mayTryShortcut(target, (uint32_t)list->count) && !list->mappers &&
           (list->count == 0 || (recallListDialect(list, &dialect) && !dialect.hasTellingNames));
}

/* For the items that the thread has not met lately. If the shortcut gives up, the full way gains from it too. */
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

/* A private copy is new storage, so a pointer in it would have to be attached. */
static ALWAYS_INLINE bool attachesInPrivates(const MapList *list, const Privates *privates)
{
    for (int32_t at = 0; at < list->count; at++)
        if ((list->types[at] & TYPE_ATTACH) &&
            (uintptr_t)list->bases[at] - privates->bounds.begin < privates->bounds.end - privates->bounds.begin)
            return true;
    return false;
}

/* Returns the end of the arguments that it has appended, or null if it gave up. */
static ALWAYS_INLINE uint64_t *borrowArguments(Loan *loan, const MapList *list, Privates *privates, uint64_t *argument)
{
    if (UNLIKELY(isLargeIndex(&loan->table->byBegin))) {
        MapList copy = *list; /* so that the caller's stays in registers */
        prefetchEntries(loan->table, &copy);
    }
    privates->used = 0;
    for (int32_t at = 0; at < list->count; at++) {
        ListItem item = listItemAt(list, at);
        uintptr_t offset = 0;
        if (item.type & TYPE_ATTACH) {
            /* Nothing is new, so only a pointer that is always attached has work to do. */
            if (UNLIKELY(attachRuleOf(item.type) != ATTACH_IF_NEW || (item.type & TYPE_PRIVATE)))
                return NULL;
            continue;
        }
        if (UNLIKELY(item.type & (TYPE_POINTER_AND_OBJECT | TYPE_NULL_IF_ABSENT | TYPE_RETURNED))) {
            if (!isCapture(item.type) || !attachCapture(loan, privates, item.base, capturedAddress(&item)))
                return NULL;
        } else if (!(item.type & TYPE_LITERAL)) {
            MapItem object = mapItemOf(&item);
            if (!borrowItem(loan, privates, &object, &offset))
                return NULL;
        }
        *argument = item.base + offset;
        argument += (item.type & TYPE_ARGUMENT) != 0;
    }
    return UNLIKELY(privates->used) && attachesInPrivates(list, privates) ? NULL : argument;
}

/* False if it gave up, perhaps after some copies, which do no harm when they are repeated. */
static ALWAYS_INLINE bool updateListOnLoan(const MappingTable *table, const MapList *list)
{
    Loan loan = prepareLoan(table);
    int32_t at = 0;
    for (; at < list->count; at++) {
        ListItem item = listItemAt(list, at);
        int64_t motion = item.type & ~(int64_t)TYPE_PRESENT;
        if (motion != TYPE_TO && motion != TYPE_FROM)
            break;
        MapItem object = mapItemOf(&item);
        if (!updateOnLoan(&loan, &object))
            break;
    }
    closeLoan(&loan);
    return at == list->count;
}

#endif
