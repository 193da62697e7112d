#include "abi/dialects.h"

#include "image/library.h"

uint64_t knownLists[1 << KNOWN_LIST_BITS];

Status learnListDialect(const MapList *list, ListDialect *dialect)
{
    uintptr_t key = keyOfList(list);
    Dialect library;
    Status status = findDialect((const void *)key, &library);
    if (status != FERRY_OK && status != FERRY_NOT_FOUND)
        return status;
    *dialect = readListDialect(list, library);
    /* A list outside every library may be on the stack, and mean something else next time. */
    if (status == FERRY_OK)
        STORE(knownLists[hashAddress(key, KNOWN_LIST_BITS)], key << DIALECT_BITS | dialect->bits);
    return FERRY_OK;
}

void forgetListDialects(void)
{
    for (size_t at = 0; at < COUNT_OF(knownLists); at++)
        __atomic_store_n(&knownLists[at], 0, __ATOMIC_RELAXED);
}
