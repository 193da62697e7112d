/* The dialect of each directive, remembered so that a construct reads no names and searches no libraries. */
#ifndef FERRY_ABI_DIALECTS_H
#define FERRY_ABI_DIALECTS_H

#include "dialect/maplist.h"

enum { RECENT_LIST_BITS = 8, DIALECT_BITS = 8 * sizeof(ListDialect) };

/* Each word holds a list's key above its ListDialect, so that any thread can read or replace it whole. */
extern uint64_t recentLists[1 << RECENT_LIST_BITS];

NOINLINE ListDialect searchListDialect(const MapList *list, uintptr_t key);

/* The list is not empty. Fails, with no releases, if Ferry does not know the library's compiler. */
static ALWAYS_INLINE ListDialect findListDialect(const MapList *list)
{
    /* Both arrays are constants in the directive's own library. */
    uintptr_t key = list->names ? (uintptr_t)list->names : (uintptr_t)list->types;
    uint64_t recent = __atomic_load_n(&recentLists[hashAddress(key, RECENT_LIST_BITS)], __ATOMIC_RELAXED);
    if (LIKELY(recent >> DIALECT_BITS == key))
        return (ListDialect){.bits = (uint16_t)recent};
    MapList copy = *list; /* so that the caller's stays in registers */
    return searchListDialect(&copy, key);
}

/* For a library that is being closed, since another may come to lie at its addresses. */
void forgetListDialects(Range extent);

#endif
