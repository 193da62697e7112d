/* A section of many dimensions, as rows. */
#ifndef FERRY_SUPPORT_STRIDED_H
#define FERRY_SUPPORT_STRIDED_H

#include "support/status.h"

enum { MAX_DIMENSIONS = 32 };

typedef struct {
    size_t count;
    size_t toPitch; /* bytes from one element of this dimension to the next */
    size_t fromPitch;
} Dimension;

typedef struct {
    uintptr_t to;
    uintptr_t from;
    size_t elementSize;
    size_t dimensionCount;
    Dimension dimensions[MAX_DIMENSIONS]; /* outermost first */
} Section;

typedef Status RowsFunction(void *context, const FerryCopy *rows);

/* Calls `visit` as few times as two-dimensional copies allow, and not at all for an empty section. */
Status forEachRows(const Section *section, RowsFunction *visit, void *context);

#endif
