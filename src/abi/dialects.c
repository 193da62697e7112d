#include "abi/dialects.h"

#include "image/library.h"
#include "support/index.h"
#include "support/lock.h"

uint64_t recentLists[1 << RECENT_LIST_BITS];
DEFINE_LOCK(listLock, RANK_LEAF, NULL); /* guards changes to the next */
static Index knownLists;                /* each value is the bits of a ListDialect */

static void noteRecent(uintptr_t key, ListDialect dialect)
{
    STORE(recentLists[hashAddress(key, RECENT_LIST_BITS)], key << DIALECT_BITS | dialect.bits);
}

static COLD ListDialect learnListDialect(const MapList *list, uintptr_t key)
{
    Dialect library;
    Status status = findDialect((const void *)key, &library);
    if (status != FERRY_OK && status != FERRY_NOT_FOUND)
        return (ListDialect){0};
    ListDialect dialect = readListDialect(list, library);
    /* A list outside every library may be on the stack, and mean something else next time. */
    if (status == FERRY_NOT_FOUND)
        return dialect;
    lock(&listLock);
    if (!findExactly(&knownLists, key))
        insertKey(&knownLists, key, (void *)(uintptr_t)dialect.bits);
    unlock(&listLock);
    noteRecent(key, dialect);
    return dialect;
}

ListDialect searchListDialect(const MapList *list, uintptr_t key)
{
    ListDialect dialect = {.bits = (uint16_t)(uintptr_t)findExactly(&knownLists, key)};
    if (UNLIKELY(!dialect.bits))
        return learnListDialect(list, key);
    noteRecent(key, dialect);
    return dialect;
}

void forgetListDialects(Range extent)
{
    lock(&listLock);
    for (IndexHit hit; (hit = findAbove(&knownLists, extent.begin)).value && hit.key < extent.end;) {
        removeKey(&knownLists, hit.key);
        STORE(recentLists[hashAddress(hit.key, RECENT_LIST_BITS)], 0);
    }
    unlock(&listLock);
}
