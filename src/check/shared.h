/* The memory that the program and its device process share, at the same addresses in both.
 *
 * One file is mapped as several views, VIEW_BYTES apart. Device addresses lie in the first, the guarded view, whose
 * pages are closed (PROT_NONE) so that an access faults: always in the program, and in the device process while the
 * page needs watching. The open view has the same bytes with no protection. The other views describe those bytes. */
#ifndef FERRY_CHECK_SHARED_H
#define FERRY_CHECK_SHARED_H

#include "support/base.h"

#define PAGE_BYTES ((uintptr_t)4096)
/* Open MPI's launcher puts shared segments at fixed addresses: in the middle of its largest free range, and then of the
 * halves. These 10 TiB lie between the first two, and clear of where Linux maps under `ulimit -s unlimited`. */
#define GUARDED_BEGIN ((uintptr_t)0x340000000000)
#define VIEW_BYTES ((uintptr_t)1 << 41)

/* The views after the guarded one, in their order in the file. */
typedef enum {
    VIEW_OPEN,
    VIEW_SNAPSHOT, /* the bytes as of the last transfer or comparison, to tell what kernels have changed since */
    VIEW_STATES,   /* a ByteState for each */
    VIEW_PAGES,    /* flags for each page, and in the upper half the Channel */
    VIEW_COUNT
} View;

typedef enum {
    BYTE_OUTSIDE, /* in no buffer, so an access is out of bounds */
    BYTE_VALID,
    BYTE_UNWRITTEN,
    BYTE_STALE,   /* the host has changed its copy */
    BYTE_RESENT,  /* sent from a host copy that lacked a kernel's changes */
    BYTE_AWAITED, /* MPI may be receiving into it */
} ByteState;

enum {
    PAGE_LIVE = 0x1, /* it holds part of a buffer */
    PAGE_EDGE = 0x2, /* a buffer begins or ends inside it */
    PAGE_UNWRITTEN = 0x4,
    PAGE_STALE = 0x8,
    PAGE_UNWATCHED = 0x10,        /* opened to kernels since the last comparison, so its states may be out of date */
    PAGE_EVER_UNWATCHED = 0x20,   /* so a byte or two that look unwritten may have been written */
    PAGE_COPIED_UNWRITTEN = 0x40, /* unwritten bytes have been copied to it */
    PAGE_SUSPECT = PAGE_EDGE | PAGE_UNWRITTEN | PAGE_STALE, /* an access may be a bug, so is watched */
};

/* Fills unwritten memory. It is a NaN as a float, and twice over as a double. */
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

/* Cuts a range at page boundaries. */
#define FOR_EACH_PART(part, range)                                             \
    for (Range part = partOnPage(range, (range).begin); part.begin < part.end; \
         part = partOnPage((Range){part.end, (range).end}, part.end))

static inline bool isInGuardedView(uintptr_t address)
{
    return address - GUARDED_BEGIN < VIEW_BYTES;
}

/* A device byte's home is its address in the guarded view. That is its device address, except for an image's
 * declare-target variables, which the loader has put elsewhere. */
static inline uint8_t *viewOf(View view, uintptr_t home)
{
    return (uint8_t *)(home + (view + 1) * VIEW_BYTES);
}

static inline uint8_t *flagsOf(uintptr_t home)
{
    return viewOf(VIEW_PAGES, GUARDED_BEGIN + (home - GUARDED_BEGIN) / PAGE_BYTES);
}

/* Whether the bytes of a word that have the state BYTE_UNWRITTEN really are. A write need not update the states, so
 * they are believed only while all those bytes still hold POISON. */
static inline bool isWordUntouched(uintptr_t home)
{
    uintptr_t first = home - home % sizeof POISON;
    for (uintptr_t at = first; at < first + sizeof POISON; at++)
        if (*viewOf(VIEW_STATES, at) == BYTE_UNWRITTEN && *viewOf(VIEW_OPEN, at) != poisonAt(at))
            return false;
    return true;
}

static inline bool isByteUnwritten(uintptr_t home)
{
    return *viewOf(VIEW_STATES, home) == BYTE_UNWRITTEN && isWordUntouched(home);
}

/* The first byte that has the state, BYTE_STALE or BYTE_RESENT, and that no kernel can have written since. Or zero. */
uintptr_t findStaleByte(Range homes, ByteState state);

/* The file behind the views: a descriptor, or else a System V segment. The other is -1. */
typedef struct {
    int descriptor;
    int segment;
} SharedFile;

/* These two set errno if they fail. */
bool mapViews(SharedFile file);
/* Makes the pages at `home` appear at `pages` as well, in place of what was there. */
bool aliasPages(Range pages, uintptr_t home);

#endif
