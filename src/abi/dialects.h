/* The dialect of each directive, remembered so that a construct reads no names and searches no libraries. */
#ifndef FERRY_ABI_DIALECTS_H
#define FERRY_ABI_DIALECTS_H

#include "dialect/maplist.h"

enum { KNOWN_LIST_BITS = 10, DIALECT_BITS = 8 * sizeof(ListDialect) };

/* Each word holds a list's key above its ListDialect, so that any thread can read or replace it whole. */
extern uint64_t knownLists[1 << KNOWN_LIST_BITS];

/* Both arrays are constants in the directive's own library. */
static inline uintptr_t keyOfList(const MapList *list)
{
    return list->names ? (uintptr_t)list->names : (uintptr_t)list->types;
}

/* The list is not empty. False if it has not been met lately. */
static ALWAYS_INLINE bool recallListDialect(const MapList *list, ListDialect *dialect)
{
    uintptr_t key = keyOfList(list);
    uint64_t known = __atomic_load_n(&knownLists[hashAddress(key, KNOWN_LIST_BITS)], __ATOMIC_RELAXED);
    dialect->bits = (uint16_t)known;
    return LIKELY(known >> DIALECT_BITS == key);
}

/* Fails if Ferry does not know the library's compiler. */
COLD Status learnListDialect(const MapList *list, ListDialect *dialect);

/* When a library is closed, since another may come to lie at its addresses. */
void forgetListDialects(void);

#endif
