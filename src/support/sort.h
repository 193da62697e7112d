/* Sorting by address. A construct's addresses come in a few ascending runs, or are few, and there
 * qsort would cost more than the rest of the construct. */
#ifndef FERRY_SUPPORT_SORT_H
#define FERRY_SUPPORT_SORT_H

#include "support/memory.h"

typedef struct {
    uintptr_t address;
    size_t position; /* in the caller's array */
} SortKey;

typedef VECTOR(SortKey) SortKeys;

/* Stable, and linear for sorted input. */
void sortByAddress(SortKeys *keys);

#endif
