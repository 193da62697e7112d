/* The memory that the program and its device process share, at the same addresses in both.
 *
 * Device addresses lie in the guarded view. The program can never touch it, and kernels only those
 * pages that need no watching. Each has a twin in the open view, and bytes that describe it. */
#ifndef FERRY_CHECK_ARENA_H
#define FERRY_CHECK_ARENA_H

#include "support/base.h"

#define PAGE_BYTES ((uintptr_t)4096)
#define ARENA_BEGIN ((uintptr_t)1 << 45)
#define ARENA_BYTES ((uintptr_t)1 << 42)

/* After the guarded view, and in this order in the file. */
typedef enum {
    VIEW_OPEN,
    VIEW_SEEN,   /* the bytes as of the last transfer or survey */
    VIEW_STATES, /* a ByteState for each */
    VIEW_PAGES,  /* flags for each page, and in the upper half the Channel */
    VIEW_COUNT
} View;

typedef enum {
    BYTE_OUTSIDE,
    BYTE_VALID,
    BYTE_UNWRITTEN,
    BYTE_STALE,  /* the host has changed its copy */
    BYTE_RESENT, /* sent from a host copy that lacked a kernel's changes */
} ByteState;

enum {
    PAGE_LIVE = 0x1,
    PAGE_EDGE = 0x2,
    PAGE_UNWRITTEN = 0x4,
    PAGE_STALE = 0x8,
    PAGE_UNSEEN = 0x10,  /* kernels have had it unwatched since the last survey, so its states may be out of date */
    PAGE_BLURRED = 0x20, /* it has been unseen at some time, so a byte or two that look unwritten may not be */
    PAGE_SUSPECT = PAGE_EDGE | PAGE_UNWRITTEN | PAGE_STALE,
};

/* Fills unwritten memory. A NaN in both widths. */
#define POISON 0x7ff5a5a5U

static inline uint8_t poisonAt(uintptr_t address)
{
    return (uint8_t)(POISON >> address % 4 * 8);
}

static inline uintptr_t pageOf(uintptr_t address)
{
    return address & -PAGE_BYTES;
}

static inline Range pagesOf(Range range)
{
    return (Range){pageOf(range.begin), alignUp(range.end, PAGE_BYTES)};
}

static inline size_t sizeOf(Range range)
{
    return range.end > range.begin ? range.end - range.begin : 0;
}

static inline bool isWithin(uintptr_t address, Range range)
{
    return range.begin <= address && address < range.end;
}

static inline Range overlapOf(Range a, Range b)
{
    return (Range){maxSize(a.begin, b.begin), minSize(a.end, b.end)};
}

static inline Range partOnPage(Range range, uintptr_t address)
{
    return overlapOf(range, (Range){pageOf(address), pageOf(address) + PAGE_BYTES});
}

#define FOR_EACH_PART(part, range)                                             \
    for (Range part = partOnPage(range, (range).begin); part.begin < part.end; \
         part = partOnPage((Range){part.end, (range).end}, part.end))

static inline bool isInArena(uintptr_t address)
{
    return address - ARENA_BEGIN < ARENA_BYTES;
}

/* A home is an address in the guarded view: a device address, or what stands for an image's variable. */
static inline uint8_t *viewOf(View view, uintptr_t home)
{
    return (uint8_t *)(home + (view + 1) * ARENA_BYTES);
}

static inline uint8_t *flagsOf(uintptr_t home)
{
    return viewOf(VIEW_PAGES, ARENA_BEGIN + (home - ARENA_BEGIN) / PAGE_BYTES);
}

/* Sets errno if it fails. */
bool mapArena(int file);

#endif
