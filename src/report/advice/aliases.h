/* Whether the host's code in an enclosure may touch a mapped variable, by its own name or by another. */
#ifndef FERRY_REPORT_ALIASES_H
#define FERRY_REPORT_ALIASES_H

#include "report/advice/walk.h"

/* Storage that constructs inside the enclosure mapped. */
typedef struct {
    Texts keys; /* several, if the enclosure swaps them */
    Range host;
} Storage;

typedef VECTOR(const Storage *) Storages;

/* The use that does most to it, or null. `mapped` is all the storage of the enclosure, whose addresses are known. */
const HostUse *findHostUse(const Walk *walk, const Storage *storage, const Storages *mapped);

/* Whether one is the other, or a member of it. */
bool areKeysNested(const char *first, const char *second);

/* Whether a C or C++ variable is an array, or is declared with new storage. */
bool isAlwaysAllocated(const Walk *walk, const char *key);

/* Whether a C or C++ expression gives new storage. */
bool isAllocation(const Token *begin, const Token *end);
/* Whether the key, which may be null, could stand for the storage or a part of it. */
bool mayBeNameOf(const Walk *walk, const char *key, const Storage *storage);

#endif
