#include "support/recent.h"

#include <stdlib.h>
#include <string.h>

static int compareValues(const void *left, const void *right)
{
    return compareAddresses(*(const uint64_t *)left, *(const uint64_t *)right);
}

void addRecent(Recent *recent, uint64_t value)
{
    recent->values[recent->count++ % RECENT_COUNT] = value;
    size_t count = minSize(recent->count, RECENT_COUNT);
    uint64_t sorted[RECENT_COUNT];
    qsort(memcpy(sorted, recent->values, sizeof sorted), count, sizeof *sorted, compareValues);
    recent->least = sorted[0];
    recent->median = sorted[(count - 1) / 2];
}
