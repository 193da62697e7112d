/* An ordered map from addresses to records: a B+ tree that readers search without a lock and without
 * writing to memory. Writers must exclude each other. All zeros is an empty index. */
#ifndef FERRY_SUPPORT_INDEX_H
#define FERRY_SUPPORT_INDEX_H

#include "support/memory.h"

enum { FANOUT = 15, MAX_HEIGHT = 32 };
#define NO_KEY UINTPTR_MAX

/* Four cache lines. An inner node's key is the smallest key under that child, and unused keys are
 * NO_KEY. A node goes when it is empty; merging sparse ones would free nothing, as slabs never shrink. */
typedef struct {
    uintptr_t keys[FANOUT];
    size_t count;
    void *slots[FANOUT + 1];
} IndexNode;

typedef struct {
    IndexNode *node;
    size_t position; /* counts the keys at or below the one that was sought */
} IndexStep;

typedef struct {
    uint64_t version; /* odd while a writer is at work */
    IndexNode *root;
    IndexNode *lastLeaf; /* null unless there are several. Stack addresses, which are sought most, all lead here. */
    /* The leaf that was changed last, where a program that works through its data searches next. It serves the keys
     * from recentBegin on, up to that plus recentSpan. */
    IndexNode *recentLeaf;
    uintptr_t recentBegin;
    size_t recentSpan;
    unsigned height; /* levels above the leaves */
    /* The rest is the writers'. */
    _Alignas(CACHE_LINE) Slab nodes;
    /* The way to the last leaf that was changed, from that leaf up. It serves all keys in the range, so
     * neighbouring changes need no search. */
    Range pathRange;
    IndexStep path[MAX_HEIGHT];
} Index;

/* The value is null if there is no such key. It may have a tag, which tells a searcher something without its record. */
typedef struct {
    uintptr_t key;
    void *value;
} IndexHit;

/* Branch-free, so that nothing is mispredicted. */
static ALWAYS_INLINE size_t countAtOrBelow(const IndexNode *node, uintptr_t key)
{
    size_t quarters =
        (size_t)(LOAD(node->keys[3]) <= key) + (LOAD(node->keys[7]) <= key) + (LOAD(node->keys[11]) <= key);
    const uintptr_t *keys = &node->keys[quarters * 4];
    return quarters * 4 + (LOAD(keys[0]) <= key) + (LOAD(keys[1]) <= key) + (LOAD(keys[2]) <= key);
}

/* Returns the version after it. */
COLD uint64_t awaitIndexWriter(const Index *index);

/* Finds the greatest key at or below `key`. Unless `above` is null, it gets the next one, or NO_KEY. */
static ALWAYS_INLINE IndexHit searchIndex(const Index *index, uintptr_t key, uintptr_t *above)
{
    key = minSize(key, NO_KEY - 1);
    for (uint64_t version = LOAD(index->version);; version = awaitIndexWriter(index)) {
        IndexHit hit = {0, LOAD(index->root)};
        unsigned levels = LOAD(index->height) + 1;
        uintptr_t next = NO_KEY;
        IndexNode *lastLeaf = LOAD(index->lastLeaf);
        if (lastLeaf && key >= LOAD(lastLeaf->keys[0])) {
            hit.value = lastLeaf;
            levels = 1;
        } else if (key - LOAD(index->recentBegin) < LOAD(index->recentSpan)) {
            hit.value = LOAD(index->recentLeaf);
            levels = 1;
            next = LOAD(index->recentBegin) + LOAD(index->recentSpan);
        }
        /* A pointer is followed only after the version has vouched for it. */
        for (; LIKELY(version % 2 == 0 && LOAD(index->version) == version); levels--) {
            if (levels == 0 || !hit.value) {
                if (above)
                    *above = next;
                return hit;
            }
            const IndexNode *node = hit.value;
            __builtin_prefetch((const void *)&node->slots[0]);
            __builtin_prefetch((const void *)&node->slots[8]);
            size_t count = countAtOrBelow(node, key);
            if (above && count < FANOUT)
                next = minSize(next, LOAD(node->keys[count]));
            hit = count ? (IndexHit){LOAD(node->keys[count - 1]), LOAD(node->slots[count - 1])} : (IndexHit){0, NULL};
        }
    }
}

enum { PREFETCH_LIMIT = 16 };

/* Brings the ways to the keys, and their values, into the cache. In a large index each search waits for
 * memory several times, and here the waits of all of them overlap. At most PREFETCH_LIMIT keys. */
void prefetchKeys(const Index *index, const uintptr_t *keys, size_t count);

static inline bool isEmptyIndex(const Index *index)
{
    return !index->root || index->root->count == 0;
}

/* Small ones stay in the cache. */
static inline bool isLargeIndex(const Index *index)
{
    return LOAD(index->height) >= 3;
}

IndexHit findAtOrBelow(const Index *index, uintptr_t key);
IndexHit findAbove(const Index *index, uintptr_t key);

static ALWAYS_INLINE void *findExactly(const Index *index, uintptr_t key)
{
    IndexHit hit = searchIndex(index, key, NULL);
    return hit.key == key ? hit.value : NULL;
}

/* The key is new, and neither zero nor UINTPTR_MAX. */
void insertKey(Index *index, uintptr_t key, void *value);
/* The key is in the index. */
void removeKey(Index *index, uintptr_t key);
/* The new key is higher, but below the next. */
void replaceKey(Index *index, uintptr_t key, uintptr_t newKey);
void destroyIndex(Index *index);

#define FOR_EACH_HIT(hit, index) for (IndexHit hit = findAbove(index, 0); hit.value; hit = findAbove(index, hit.key))

#endif
