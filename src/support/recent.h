/* The latest few values of a measurement, so that neither an outlier nor the distant past sways an estimate. */
#ifndef FERRY_SUPPORT_RECENT_H
#define FERRY_SUPPORT_RECENT_H

#include "support/base.h"

enum { RECENT_COUNT = 16 };

/* All zeros is empty. */
typedef struct {
    uint64_t count; /* of all values so far */
    uint64_t least;
    uint64_t median;
    uint64_t values[RECENT_COUNT];
} Recent;

void addRecent(Recent *recent, uint64_t value);

#endif
