/* Turns a compiler's list into a construct's items. */
#ifndef FERRY_ABI_MAPS_H
#define FERRY_ABI_MAPS_H

#include "dialect/maplist.h"
#include "mapping/construct.h"

/* The map type and its modifiers, which have the same bits in a MapItem as in the list. */
#define ITEM_FLAGS \
    (MAP_TO | MAP_FROM | MAP_ALWAYS | MAP_DELETE | MAP_FIRSTPRIVATE | MAP_IMPLICIT | MAP_CLOSE | MAP_PRESENT | MAP_HOLD)
_Static_assert(ITEM_FLAGS == (TYPE_TO | TYPE_FROM | TYPE_ALWAYS | TYPE_DELETE | TYPE_PRIVATE | TYPE_IMPLICIT |
                              TYPE_CLOSE | TYPE_PRESENT | TYPE_HOLD),
               "they are copied bit for bit");

/* For an item that is a range of storage, and is not TYPE_RETURNED. */
static ALWAYS_INLINE MapItem rangeItemOf(const ListItem *item)
{
    return (MapItem){item->begin, item->size, item->base, item->name, (uint32_t)item->type & ITEM_FLAGS, 0};
}

static ALWAYS_INLINE MapItem mapItemOf(const ListItem *item)
{
    MapItem object = rangeItemOf(item);
    /* use_device_ptr and use_device_addr alone map nothing. */
    if (UNLIKELY((item->type & TYPE_RETURNED) && item->size == 0))
        object.flags |= MAP_LOOKUP;
    return object;
}

/* For a TYPE_ATTACH item. */
static inline AttachRule attachRuleOf(int64_t type)
{
    return (type & TYPE_ALWAYS) || options.attachesAlways ? ATTACH_ALWAYS : ATTACH_IF_NEW;
}

/* Expands mappers. For a region, also appends the kernel's arguments. The list is not empty. */
Status decodeMaps(Construct *construct, const MapList *list);

#endif
