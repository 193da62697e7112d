/* Reads a list straight into a loan, without a construct; see mapping/present.h. These give up at any item that
 * decodeMaps would do more with than pass it on. */
#ifndef FERRY_ABI_SHORTCUT_H
#define FERRY_ABI_SHORTCUT_H

#include "abi/dialects.h"
#include "abi/maps.h"
#include "dialect/fortran.h"
#include "mapping/unlisted.h"
#include "runtime/shortcut.h"

static ALWAYS_INLINE bool hasMapper(const MapList *list)
{
    for (int32_t at = 0; UNLIKELY(list->mappers) && at < list->count; at++)
        if (list->mappers[at])
            return true;
    return false;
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

/* An unlisted item is new storage, so a pointer in it or to it would have to be attached. */
static NOINLINE bool attachesUnlisted(const MapList *list, const Loan *loan, bool mayBeFortran)
{
    for (int32_t at = 0; at < list->count; at++) {
        uintptr_t pointer = (uintptr_t)list->bases[at], target = beginOf(list, at);
        bool attaches =
            (list->types[at] & TYPE_ATTACH) || (mayBeFortran && (list->types[at] & TYPE_POINTER_AND_OBJECT));
        if (attaches && (overlapsUnlistedItem(loan, (Range){pointer, pointer + 1}) ||
                         overlapsUnlistedItem(loan, (Range){target, target + 1})))
            return true;
    }
    return false;
}

/* For an item that is not present. The call gets copies, so that the caller's stay in registers. */
static ALWAYS_INLINE bool mapAbsentArgument(Loan *loan, const ListItem *item, uintptr_t *offset)
{
    if (!(item->type & TYPE_ARGUMENT))
        return false;
    Loan loanCopy = *loan;
    MapItem object = rangeItemOf(item);
    uintptr_t ownOffset = 0;
    bool isMapped = mapUnlisted(&loanCopy, &object, &ownOffset);
    *loan = loanCopy;
    *offset = ownOffset;
    return isMapped;
}

/* A private copy is new storage too. */
static ALWAYS_INLINE bool attachesInPrivates(const MapList *list, const Privates *privates)
{
    for (int32_t at = 0; at < list->count; at++)
        if ((list->types[at] & TYPE_ATTACH) &&
            (uintptr_t)list->bases[at] - privates->bounds.begin < privates->bounds.end - privates->bounds.begin)
            return true;
    return false;
}

/* Returns the end of the arguments that it has appended, or null if it gave up. */
static ALWAYS_INLINE uint64_t *borrowEachItem(Loan *loan, const MapList *list, ListDialect dialect, Privates *privates,
                                              uint64_t *argument)
{
    for (int32_t at = 0; at < list->count; at++) {
        int64_t type = list->types[at];
        if (type & TYPE_ATTACH) {
            /* Nothing is new, so only a pointer that is always attached has work to do. */
            if (UNLIKELY(attachRuleOf(type) != ATTACH_IF_NEW || (type & TYPE_PRIVATE)))
                return NULL;
            continue;
        }
        ListItem item = listItemAt(list, at);
        uintptr_t offset = 0;
        if (dialect.isFortran && isWholeVariable(list, at)) {
            if (UNLIKELY(dialect.hasTellingNames) && isFirstprivateVariable(list, at))
                return NULL;
            at += ITEMS_OF_VARIABLE - 1;
            ListItem data = listItemAt(list, at);
            MapItem object = rangeItemOf(&data);
            if (!borrowDescribed(loan, privates, descriptorOf(list, at), &object, &offset))
                return NULL;
        } else if (UNLIKELY(item.type & (TYPE_POINTER_AND_OBJECT | TYPE_NULL_IF_ABSENT | TYPE_RETURNED))) {
            if (!isCapture(item.type) || !attachCapture(loan, privates, item.base, capturedAddress(&item)))
                return NULL;
        } else if (!(item.type & TYPE_LITERAL)) {
            MapItem object = rangeItemOf(&item);
            if (dialect.isFortran && dialect.hasTellingNames)
                return NULL;
            bool isBorrowed = borrowItem(loan, privates, &object, &offset);
            if (UNLIKELY(!isBorrowed) && !mapAbsentArgument(loan, &item, &offset))
                return NULL;
        }
        *argument = item.base + offset;
        argument += (item.type & TYPE_ARGUMENT) != 0;
    }
    return argument;
}

/* Apart, so that the loop for C keeps its registers. In a region, only Fortran has names that matter. */
static NOINLINE uint64_t *borrowFortranItems(Loan *loan, const MapList *list, Privates *privates, uint64_t *argument)
{
    ListDialect dialect = findListDialect(list);
    Loan ownLoan = *loan;
    MapList ownList = *list;
    argument = borrowEachItem(&ownLoan, &ownList, dialect, privates, argument);
    *loan = ownLoan;
    return argument;
}

static ALWAYS_INLINE uint64_t *borrowArguments(Loan *loan, const MapList *list, bool mayBeFortran, Privates *privates,
                                               uint64_t *argument)
{
    if (hasMapper(list))
        return NULL;
    /* The calls that are not inlined get copies, so that the caller's stay in registers. */
    if (UNLIKELY(isLargeIndex(&loan->table->byBegin))) {
        MapList listCopy = *list;
        prefetchEntries(loan->table, &listCopy);
    }
    clearPrivates(privates);
    if (mayBeFortran && list->count > 0) {
        Loan loanCopy = *loan;
        MapList listCopy = *list;
        argument = borrowFortranItems(&loanCopy, &listCopy, privates, argument);
        *loan = loanCopy;
    } else {
        argument = borrowEachItem(loan, list, (ListDialect){0}, privates, argument);
    }
    if (UNLIKELY(loan->unlistedCount)) {
        Loan loanCopy = *loan;
        MapList listCopy = *list;
        if (attachesUnlisted(&listCopy, &loanCopy, mayBeFortran))
            return NULL;
    }
    return UNLIKELY(privates->last.end) && attachesInPrivates(list, privates) ? NULL : argument;
}

/* False if it gave up, perhaps after some copies, which do no harm when they are repeated. */
static ALWAYS_INLINE bool updateListOnLoan(Target *target, const MapList *list)
{
    if (!mayTryShortcut(target, (uint32_t)list->count) || list->count == 0 || hasMapper(list))
        return false;
    ListDialect dialect = findListDialect(list);
    if (UNLIKELY(!dialect.releases || dialect.hasTellingNames))
        return false;
    Loan loan = prepareLoan(&target->table);
    int32_t at = 0;
    for (; at < list->count; at++) {
        ListItem item = listItemAt(list, at);
        int64_t motion = item.type & ~(int64_t)TYPE_PRESENT;
        if (motion != TYPE_TO && motion != TYPE_FROM)
            break;
        MapItem object = rangeItemOf(&item);
        if (!updateOnLoan(&loan, &object))
            break;
    }
    closeLoan(&loan);
    return at == list->count;
}

#endif
