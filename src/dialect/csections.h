/* The array sections of `target update` in C and C++. Clang passes too little for some of them, and the item's name
 * supplies the rest. Where the elements still cannot be told, these functions fail and say how else to write it. */
#ifndef FERRY_DIALECT_CSECTIONS_H
#define FERRY_DIALECT_CSECTIONS_H

#include "dialect/maplist.h"
#include "support/strided.h"

/* For a list with a TYPE_NON_CONTIGUOUS item, before any of its items is read. */
Status checkNonContiguousList(const MapList *list, ListDialect dialect);
Status readNonContiguousItem(const MapList *list, int32_t at, ListDialect dialect, Section *section);
/* If the list's non-contiguous items all have one rank below 16, and their names have nothing more to tell, gives that
 * rank, so that the names need not be read again. Otherwise zero. */
unsigned findSimpleRank(const MapList *list);

/* Whether the name's last subscript has a step other than 1. */
bool namesAStep(const char *name);
/* For such an item that was passed as a contiguous range all the same. */
Status readLostStep(const ListItem *item, Section *section);

#endif
