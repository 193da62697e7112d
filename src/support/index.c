#include "support/index.h"

#include <sched.h>

enum { SPINS_BEFORE_YIELD = 64, LEAST_SHARED_ROOM = 3 };

uint64_t awaitIndexWriter(const Index *index)
{
    for (unsigned spins = 0;; spins++) {
        uint64_t version = LOAD(index->version);
        if (version % 2 == 0)
            return version;
        if (spins < SPINS_BEFORE_YIELD)
            __builtin_ia32_pause();
        else
            sched_yield();
    }
}

void prefetchKeys(const Index *index, const uintptr_t *keys, size_t count)
{
    uint64_t version = LOAD(index->version);
    const void *reached[PREFETCH_LIMIT];
    for (size_t at = 0; at < count; at++)
        reached[at] = LOAD(index->root);
    for (unsigned levels = LOAD(index->height) + 1; levels > 0 && version % 2 == 0 && LOAD(index->version) == version;
         levels--) {
        for (size_t at = 0; at < count; at++) {
            const IndexNode *node = reached[at];
            reached[at] = LOAD(node->slots[maxSize(countAtOrBelow(node, minSize(keys[at], NO_KEY - 1)), 1) - 1]);
            for (size_t line = 0; line < (levels > 1 ? sizeof *node : CACHE_LINE); line += CACHE_LINE)
                __builtin_prefetch((const char *)withoutTag((uintptr_t)reached[at]) + line);
        }
    }
}

IndexHit findAtOrBelow(const Index *index, uintptr_t key)
{
    return searchIndex(index, key, NULL);
}

IndexHit findAbove(const Index *index, uintptr_t key)
{
    for (;;) {
        uintptr_t next;
        searchIndex(index, key, &next);
        if (next == NO_KEY)
            return (IndexHit){0, NULL};
        void *value = findExactly(index, next);
        if (value)
            return (IndexHit){next, value};
    }
}

static IndexNode *newNode(Index *index)
{
    IndexNode *node = takeRecord(&index->nodes, sizeof *node);
    for (size_t at = 0; at < FANOUT; at++)
        STORE(node->keys[at], NO_KEY);
    node->count = 0;
    return node;
}

static void setSlot(IndexNode *node, size_t position, uintptr_t key, void *value)
{
    STORE(node->keys[position], key);
    STORE(node->slots[position], value);
}

static void insertSlot(IndexNode *node, size_t position, uintptr_t key, void *value)
{
    for (size_t at = node->count++; at > position; at--)
        setSlot(node, at, node->keys[at - 1], node->slots[at - 1]);
    setSlot(node, position, key, value);
}

static void removeSlot(IndexNode *node, size_t position)
{
    size_t count = --node->count;
    for (size_t at = position; at < count; at++)
        setSlot(node, at, node->keys[at + 1], node->slots[at + 1]);
    STORE(node->keys[count], NO_KEY);
}

/* Returns the new right half. Splitting near the insertion point keeps nodes full under ascending
 * and descending addresses, which is what allocators produce. */
static IndexNode *splitAndInsert(Index *index, IndexNode *left, size_t position, uintptr_t key, void *value)
{
    size_t kept = position >= FANOUT - 2 ? FANOUT - 2 : position <= 2 ? 2 : FANOUT / 2;
    IndexNode *right = newNode(index);
    for (size_t at = kept; at < FANOUT; at++) {
        setSlot(right, right->count++, left->keys[at], left->slots[at]);
        STORE(left->keys[at], NO_KEY);
    }
    left->count = kept;
    if (position < kept || position <= 2)
        insertSlot(left, position, key, value);
    else
        insertSlot(right, position - kept, key, value);
    return right;
}

static NOINLINE void descend(Index *index, uintptr_t key)
{
    IndexNode *node = index->root;
    Range range = {0, NO_KEY};
    for (unsigned level = index->height; level > 0; level--) {
        size_t position = maxSize(countAtOrBelow(node, key), 1);
        index->path[level] = (IndexStep){node, position};
        range.begin = position > 1 ? node->keys[position - 1] : range.begin;
        range.end = position < node->count ? node->keys[position] : range.end;
        node = node->slots[position - 1];
    }
    index->path[0].node = node;
    index->pathRange = range;
}

static ALWAYS_INLINE const IndexStep *findPath(Index *index, uintptr_t key)
{
    if (key < index->pathRange.begin || key >= index->pathRange.end)
        descend(index, key);
    index->path[0].position = countAtOrBelow(index->path[0].node, key);
    return index->path;
}

static void refreshSmallestKeys(const Index *index, const IndexStep *path, unsigned level, uintptr_t smallest)
{
    while (++level <= index->height) {
        STORE(path[level].node->keys[path[level].position - 1], smallest);
        if (path[level].position > 1)
            break;
    }
}

/* Moves keys from the path's full leaf to a neighbour that has room, if there is one. With splits alone, keys that
 * come in no order would leave the leaves little more than half full. */
static NOINLINE void shareWithNeighbour(Index *index)
{
    IndexNode *leaf = index->path[0].node;
    IndexNode *parent = index->path[1].node;
    size_t position = index->path[1].position - 1;
    IndexNode *left = position > 0 ? parent->slots[position - 1] : NULL;
    IndexNode *right = position + 1 < parent->count ? parent->slots[position + 1] : NULL;
    if (right && right->count <= FANOUT - LEAST_SHARED_ROOM) {
        for (size_t moves = (FANOUT - right->count) / 2; moves > 0; moves--) {
            insertSlot(right, 0, leaf->keys[leaf->count - 1], leaf->slots[leaf->count - 1]);
            removeSlot(leaf, leaf->count - 1);
        }
        STORE(parent->keys[position + 1], right->keys[0]);
    } else if (left && left->count <= FANOUT - LEAST_SHARED_ROOM) {
        for (size_t moves = (FANOUT - left->count) / 2; moves > 0; moves--) {
            insertSlot(left, left->count, leaf->keys[0], leaf->slots[0]);
            removeSlot(leaf, 0);
        }
        STORE(parent->keys[position], leaf->keys[0]);
    } else {
        return;
    }
    index->pathRange.end = 0;
}

static void addLevel(Index *index, IndexNode *right)
{
    IndexNode *root = newNode(index);
    insertSlot(root, 0, index->root->keys[0], index->root);
    insertSlot(root, 1, right->keys[0], right);
    STORE(index->root, root);
    STORE(index->height, index->height + 1);
}

/* Ends a change. The path is forgotten whenever nodes come or go. */
static ALWAYS_INLINE void publishChange(Index *index)
{
    if (UNLIKELY(index->pathRange.end == 0)) {
        IndexNode *node = index->root;
        for (unsigned level = index->height; level > 0; level--)
            node = node->slots[node->count - 1];
        STORE(index->lastLeaf, index->height ? node : NULL);
    }
    IndexNode *leaf = index->path[0].node;
    STORE(index->recentLeaf, leaf);
    uintptr_t begin = index->pathRange.begin ? leaf->keys[0] : 0; /* the first leaf answers for all below it too */
    STORE(index->recentBegin, begin);
    STORE(index->recentSpan, excessOver(index->pathRange.end, begin));
    STORE(index->version, index->version + 1);
}

void insertKey(Index *index, uintptr_t key, void *value)
{
    STORE(index->version, index->version + 1);
    if (UNLIKELY(!index->root))
        STORE(index->root, newNode(index));
    const IndexStep *path = findPath(index, key);
    /* A key at either end of a leaf is likely one of a sequence, which a split serves better. */
    if (UNLIKELY(path[0].node->count == FANOUT) && index->height > 0 && path[0].position % FANOUT != 0) {
        shareWithNeighbour(index);
        path = findPath(index, key);
    }
    if (path[0].position == 0)
        refreshSmallestKeys(index, path, 0, key);
    for (unsigned level = 0;; level++) {
        if (LIKELY(path[level].node->count < FANOUT)) {
            insertSlot(path[level].node, path[level].position, key, value);
            break;
        }
        index->pathRange.end = 0;
        IndexNode *right = splitAndInsert(index, path[level].node, path[level].position, key, value);
        if (level == index->height) {
            addLevel(index, right);
            break;
        }
        key = right->keys[0];
        value = right;
    }
    publishChange(index);
}

void removeKey(Index *index, uintptr_t key)
{
    STORE(index->version, index->version + 1);
    const IndexStep *path = findPath(index, key);
    unsigned level = 0;
    for (; level < index->height && path[level].node->count == 1; level++) {
        recycleRecord(&index->nodes, path[level].node);
        index->pathRange.end = 0;
    }
    removeSlot(path[level].node, path[level].position - 1);
    if (path[level].position == 1)
        refreshSmallestKeys(index, path, level, path[level].node->keys[0]);
    while (index->height > 0 && index->root->count == 1) {
        recycleRecord(&index->nodes, index->root);
        STORE(index->root, (IndexNode *)index->root->slots[0]);
        STORE(index->height, index->height - 1);
    }
    publishChange(index);
}

void replaceKey(Index *index, uintptr_t key, uintptr_t newKey)
{
    STORE(index->version, index->version + 1);
    const IndexStep *path = findPath(index, key);
    STORE(path[0].node->keys[path[0].position - 1], newKey);
    if (path[0].position == 1)
        refreshSmallestKeys(index, path, 0, newKey);
    publishChange(index);
}

void destroyIndex(Index *index)
{
    destroySlab(&index->nodes);
}
