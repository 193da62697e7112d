/* Host variables whose counterparts have a fixed place, because the device's code names them directly. They are mapped
 * and counted like any other; only their storage does not come from the pool. */
#ifndef FERRY_MAPPING_LINKED_H
#define FERRY_MAPPING_LINKED_H

#include "mapping/construct.h"

typedef struct LinkedRange {
    Range host;
    uintptr_t offset; /* device address minus host address */
    const struct LinkedRange *next;
} LinkedRange;

/* For good. */
void addLinkedRange(MappingTable *table, Range host, uintptr_t offset);

/* Null if none holds the range. */
static inline const LinkedRange *findLinkedRange(const MappingTable *table, Range host)
{
    const LinkedRange *linked = LOAD(table->linked);
    while (UNLIKELY(linked) && !containsRange(linked->host, host))
        linked = linked->next;
    return linked;
}

/* Answers those of the construct's requests that are for such variables. */
void grantLinkedStorage(Construct *construct);
/* Leaves only the pieces that are the pool's, and returns their number. */
size_t dropLinkedStorage(const MappingTable *table, Storage *pieces, size_t count);

/* On a GPU, GCC's code reaches a `link` variable through a pointer instead, which is set whenever it is mapped. */
typedef struct LinkPointer {
    Range host;
    uintptr_t pointer; /* on the device */
    const struct LinkPointer *next;
} LinkPointer;

void addLinkPointer(MappingTable *table, Range host, uintptr_t pointer);
/* For the storage that the construct has allocated. */
void sendLinkPointers(const Construct *construct);

#endif
