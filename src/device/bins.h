/* Size classes, four to each doubling, and free lists sorted into them. */
#ifndef FERRY_DEVICE_BINS_H
#define FERRY_DEVICE_BINS_H

#include "support/base.h"

#include <sys/queue.h>

/* Device memory is handed out in multiples of this. */
#define GRANULE ((size_t)16)
enum { BIN_COUNT = 256 };

/* The largest class that is no larger than `size`, a multiple of GRANULE. */
static inline unsigned classAtOrBelow(size_t size)
{
    size_t granules = size / GRANULE;
    if (granules < 8)
        return (unsigned)granules;
    unsigned shift = floorLog2(granules) - 2;
    return shift * 4 + (unsigned)(granules >> shift);
}

static inline unsigned classAtOrAbove(size_t size)
{
    return classAtOrBelow(size - 1) + 1;
}

static inline size_t sizeOfClass(unsigned sizeClass)
{
    return GRANULE * (sizeClass < 8 ? sizeClass : (size_t)(sizeClass % 4 + 4) << (sizeClass / 4 - 1));
}

/* A stretch of device memory. The host may be unable to write there, so the record is kept in host memory. */
typedef struct Extent {
    uintptr_t begin;
    uintptr_t end;
    LIST_ENTRY(Extent) inBin;
} Extent;

typedef struct {
    uint64_t occupied[BIN_COUNT / 64];
    LIST_HEAD(, Extent) lists[BIN_COUNT];
} Bins;

static inline size_t sizeOfExtent(const Extent *extent)
{
    return extent->end - extent->begin;
}

static inline void addToBins(Bins *bins, Extent *extent)
{
    unsigned bin = classAtOrBelow(sizeOfExtent(extent));
    LIST_INSERT_HEAD(&bins->lists[bin], extent, inBin);
    bins->occupied[bin / 64] |= 1ULL << bin % 64;
}

static inline void removeFromBins(Bins *bins, Extent *extent)
{
    unsigned bin = classAtOrBelow(sizeOfExtent(extent));
    LIST_REMOVE(extent, inBin);
    if (LIST_EMPTY(&bins->lists[bin]))
        bins->occupied[bin / 64] &= ~(1ULL << bin % 64);
}

/* One from the smallest class whose members all hold `size` bytes, or null. */
static inline Extent *findFitting(const Bins *bins, size_t size)
{
    unsigned bin = classAtOrAbove(size);
    uint64_t wanted = ~0ULL << bin % 64;
    for (unsigned word = bin / 64; word < COUNT_OF(bins->occupied); word++, wanted = ~0ULL)
        if (bins->occupied[word] & wanted)
            return LIST_FIRST(&bins->lists[word * 64 + (unsigned)__builtin_ctzll(bins->occupied[word] & wanted)]);
    return NULL;
}

/* One from the largest class, or null. */
static inline Extent *findLargest(const Bins *bins)
{
    for (unsigned word = COUNT_OF(bins->occupied); word-- > 0;)
        if (bins->occupied[word])
            return LIST_FIRST(&bins->lists[word * 64 + floorLog2(bins->occupied[word])]);
    return NULL;
}

#endif
