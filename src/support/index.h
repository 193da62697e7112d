/* An ordered map from addresses to records: a B+ tree that readers search without a lock and without
 * writing to memory. Writers must exclude each other. All zeros is an empty index. */
#ifndef FERRY_SUPPORT_INDEX_H
#define FERRY_SUPPORT_INDEX_H

#include "support/memory.h"

typedef struct IndexNode IndexNode;

typedef struct {
    uint64_t version; /* odd while a writer is at work */
    IndexNode *root;
    unsigned height; /* levels above the leaves */
    Slab nodes;
} Index;

/* The value is null if there is no such key. */
typedef struct {
    uintptr_t key;
    void *value;
} IndexHit;

IndexHit findAtOrBelow(const Index *index, uintptr_t key);
IndexHit findAbove(const Index *index, uintptr_t key);

static inline void *findExactly(const Index *index, uintptr_t key)
{
    IndexHit hit = findAtOrBelow(index, key);
    return hit.key == key ? hit.value : NULL;
}

/* The key is new, and neither zero nor UINTPTR_MAX. */
void insertKey(Index *index, uintptr_t key, void *value);
/* The key is in the index. */
void removeKey(Index *index, uintptr_t key);
void destroyIndex(Index *index);

#define FOR_EACH_HIT(hit, index) for (IndexHit hit = findAbove(index, 0); hit.value; hit = findAbove(index, hit.key))

#endif
