/* Items that clang passes with a wrong base, and whose list shows the right one. */
#ifndef FERRY_DIALECT_REPAIRS_H
#define FERRY_DIALECT_REPAIRS_H

#include "dialect/maplist.h"

/* Both are for a TYPE_POINTER_AND_OBJECT item. */

/* A struct's reference member has the struct's address as its base, instead of the reference's own. */
static inline bool mayBeReferenceMember(const MapList *list, const ListItem *item)
{
    int32_t parent = parentOf(item->type);
    return parent >= 0 && parent < list->count && item->base == (uintptr_t)list->bases[parent];
}

Status repairReferenceMember(const MapList *list, int32_t at, ListItem *item);

/* For s.p[0:n], where s is a `link` variable, clang 22 and 23 give the value of s.p as the address of a pointer
 * to attach. The true attachment follows. */
bool hasFalsePointer(const MapList *list, int32_t at);

/* Clang 19 passes map(p, p[0:n]) as the section alone, so a data directive has to map such a pointer as well. */
bool impliesItsPointer(const MapList *list, int32_t at);

/* For a TYPE_ATTACH item: whether a kernel finds its pointer in memory, instead of getting it as an argument. */
bool isPointerReadFromMemory(const MapList *list, int32_t at, bool isRegion);

#endif
