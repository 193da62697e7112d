/* Ties a construct's items to entries of the table. */
#ifndef FERRY_MAPPING_USES_H
#define FERRY_MAPPING_USES_H

#include "mapping/construct.h"

typedef enum {
    FOUND_PRESENT, /* the item has its use */
    FOUND_NOTHING,
    FOUND_DYING,
    FOUND_PARTIAL,
    FOUND_SATURATED, /* the entry has as many holds or pins as it can count */
} Finding;

typedef enum {
    RETAIN_PINNED,
    RETAIN_COUNTED, /* also raises the count that the item belongs to, unless the construct has done so */
    RETAIN_POINTER, /* the same, or failing that pins an entry whose array the item points into */
} Retention;

/* Finds the item's entry and pins it. Takes no lock, and waits for nothing. */
Finding retainEntry(Construct *construct, MapItem *item, Retention retention, Sighting *seen);

/* Returns the position of a new use. */
uint32_t addUse(Construct *construct, Mapping *mapping, Range host, uint32_t flags, const MapItem *firstItem);
/* What an item asks of its entry. */
uint32_t useFlagsOf(const MapItem *item);

/* Makes the construct's later work follow the creation of every entry that it found half-made. */
Status awaitUses(Construct *construct);

/* Drops the remaining pins. */
Status unpinUses(Construct *construct);

#endif
