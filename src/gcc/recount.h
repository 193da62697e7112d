/* Reads the list of a data directive on the CPU device without a construct; see mapping/recount.h. */
#ifndef FERRY_GCC_RECOUNT_H
#define FERRY_GCC_RECOUNT_H

#include "gcc/directives.h"

/* Comparing more items with each other would cost more than the shortcut saves. */
enum { RECOUNT_LIMIT = 64 };

/* One count that a directive changes. */
typedef struct {
    MapItem item;
    bool isAttachment; /* the item is a pointer, and the count is of its attachments */
    /* The entry that holds the item, if the shortcut has found it; otherwise null. */
    Mapping *mapping;
    uint32_t generation;
} Count;

static inline MapItem attachmentItem(uintptr_t pointer)
{
    return (MapItem){pointer, sizeof pointer, pointer, NULL, MAP_LOOKUP | MAP_AUXILIARY, 0};
}

typedef struct {
    Target *target;
    const GccList *list;
    Count *counts; /* has room for one for each item; an item's `use` is its position in the list */
    size_t countCount;
    Range gap;          /* holds no entry */
    Range absentBounds; /* of the next */
    MapItem absent[RECOUNT_LIMIT];
    size_t absentCount;
} Sightings;

bool mayRecount(const Target *target, const GccList *list);
/* Changes nothing. False unless each item of data has a ready entry to itself, or could get one. */
bool sightGccData(Sightings *sightings, Target *target, const GccList *list, Count *counts, uint32_t extraFlags);
/* After the counts so far have been raised. False unless the descriptors and pointers need nothing but, where
 * `countsAttachments`, counts of their own. Those are raised and added even then. */
bool followAuxiliaries(Sightings *sightings, bool countsAttachments);

/* For enter data and exit data. False if the full way has more to do; what is done has then left the list. */
bool recountGccList(const Directive *directive, Target *target);

#endif
