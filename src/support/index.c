#include "support/index.h"

#include <sched.h>

enum { FANOUT = 15, MAX_HEIGHT = 32, SPINS_BEFORE_YIELD = 64 };
#define NO_KEY UINTPTR_MAX

/* Four cache lines. An inner node's key is the smallest key under that child, and unused keys are
 * NO_KEY. A node goes when it is empty; merging sparse ones would free nothing, as slabs never shrink. */
struct IndexNode {
    uintptr_t keys[FANOUT];
    size_t count;
    void *slots[FANOUT + 1];
};

typedef struct {
    IndexNode *node;
    size_t position;
} Step;

/* Branch-free, so that the cache lines load together and nothing is mispredicted. */
static ALWAYS_INLINE size_t countAtOrBelow(const IndexNode *node, uintptr_t key)
{
    size_t quarters = (LOAD(node->keys[3]) <= key) + (LOAD(node->keys[7]) <= key) + (LOAD(node->keys[11]) <= key);
    const uintptr_t *keys = &node->keys[quarters * 4];
    return quarters * 4 + (LOAD(keys[0]) <= key) + (LOAD(keys[1]) <= key) + (LOAD(keys[2]) <= key);
}

static COLD uint64_t awaitWriter(const Index *index)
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

/* False if a writer interfered. A pointer is followed only after the version has vouched for it. */
static ALWAYS_INLINE bool trySearch(const Index *index, uintptr_t key, bool wantsAbove, IndexHit *hit)
{
    uint64_t version = LOAD(index->version);
    if (UNLIKELY(version % 2))
        version = awaitWriter(index);
    void *slot = LOAD(index->root);
    unsigned levels = LOAD(index->height) + 1;
    uintptr_t below = 0;
    uintptr_t above = NO_KEY;
    for (; levels > 0 && slot; levels--) {
        if (UNLIKELY(LOAD(index->version) != version))
            return false;
        const IndexNode *node = slot;
        __builtin_prefetch((const void *)&node->slots[0]);
        __builtin_prefetch((const void *)&node->slots[8]);
        size_t count = countAtOrBelow(node, key);
        if (wantsAbove && count < FANOUT)
            above = minSize(above, LOAD(node->keys[count]));
        if (count == 0) {
            slot = NULL;
        } else {
            below = LOAD(node->keys[count - 1]);
            slot = LOAD(node->slots[count - 1]);
        }
    }
    *hit = (IndexHit){wantsAbove ? above : below, slot};
    return LOAD(index->version) == version;
}

IndexHit findAtOrBelow(const Index *index, uintptr_t key)
{
    IndexHit hit;
    while (UNLIKELY(!trySearch(index, minSize(key, NO_KEY - 1), false, &hit)))
        continue;
    return hit;
}

IndexHit findAbove(const Index *index, uintptr_t key)
{
    for (;;) {
        IndexHit next;
        if (!trySearch(index, minSize(key, NO_KEY - 1), true, &next))
            continue;
        if (next.key == NO_KEY)
            return (IndexHit){0, NULL};
        next.value = findExactly(index, next.key);
        if (next.value)
            return next;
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

/* Fills path[0], the leaf, up to path[height]. Each position counts the keys at or below `key`. */
static void descend(const Index *index, uintptr_t key, Step *path)
{
    IndexNode *node = index->root;
    for (unsigned level = index->height; level > 0; level--) {
        size_t position = maxSize(countAtOrBelow(node, key), 1);
        path[level] = (Step){node, position};
        node = node->slots[position - 1];
    }
    path[0] = (Step){node, countAtOrBelow(node, key)};
}

static void refreshSmallestKeys(const Index *index, const Step *path, unsigned level, uintptr_t smallest)
{
    while (++level <= index->height) {
        STORE(path[level].node->keys[path[level].position - 1], smallest);
        if (path[level].position > 1)
            break;
    }
}

static void addLevel(Index *index, IndexNode *right)
{
    IndexNode *root = newNode(index);
    insertSlot(root, 0, index->root->keys[0], index->root);
    insertSlot(root, 1, right->keys[0], right);
    STORE(index->root, root);
    STORE(index->height, index->height + 1);
}

void insertKey(Index *index, uintptr_t key, void *value)
{
    STORE(index->version, index->version + 1);
    if (UNLIKELY(!index->root))
        STORE(index->root, newNode(index));
    Step path[MAX_HEIGHT];
    descend(index, key, path);
    if (path[0].position == 0)
        refreshSmallestKeys(index, path, 0, key);
    for (unsigned level = 0;; level++) {
        if (LIKELY(path[level].node->count < FANOUT)) {
            insertSlot(path[level].node, path[level].position, key, value);
            break;
        }
        IndexNode *right = splitAndInsert(index, path[level].node, path[level].position, key, value);
        if (level == index->height) {
            addLevel(index, right);
            break;
        }
        key = right->keys[0];
        value = right;
    }
    STORE(index->version, index->version + 1);
}

void removeKey(Index *index, uintptr_t key)
{
    STORE(index->version, index->version + 1);
    Step path[MAX_HEIGHT];
    descend(index, key, path);
    unsigned level = 0;
    for (; level < index->height && path[level].node->count == 1; level++)
        recycleRecord(&index->nodes, path[level].node);
    removeSlot(path[level].node, path[level].position - 1);
    if (path[level].position == 1)
        refreshSmallestKeys(index, path, level, path[level].node->keys[0]);
    while (index->height > 0 && index->root->count == 1) {
        recycleRecord(&index->nodes, index->root);
        STORE(index->root, (IndexNode *)index->root->slots[0]);
        STORE(index->height, index->height - 1);
    }
    STORE(index->version, index->version + 1);
}

void destroyIndex(Index *index)
{
    destroySlab(&index->nodes);
}
