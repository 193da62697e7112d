/* Copies that have been asked for and not yet handed to the plugin. */
#ifndef FERRY_DEVICE_PIECES_H
#define FERRY_DEVICE_PIECES_H

#include "support/memory.h"

typedef struct {
    uintptr_t device;
    size_t size;
    uintptr_t blockEnd; /* the device's memory is one allocation at least up to here */
    uintptr_t host;     /* an address, or with isValue the 8 bytes themselves */
    bool isValue;
} Piece;

typedef VECTOR(Piece) Pieces;
typedef VECTOR(Range) Ranges;
typedef VECTOR(char) CopiedBytes;

/* A small buffer is kept for the next use. */
static inline void emptyBytes(CopiedBytes *bytes)
{
    bytes->count = 0;
    if (UNLIKELY(bytes->capacity > 256 * KIB)) {
        free(bytes->at);
        *bytes = (CopiedBytes){0};
    }
}

static inline void appendRange(Ranges *ranges, Range range)
{
    if (ranges->count && ranges->at[ranges->count - 1].end == range.begin)
        ranges->at[ranges->count - 1].end = range.end;
    else
        *PUSH(*ranges) = range;
}

#endif
