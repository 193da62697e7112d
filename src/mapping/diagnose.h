/* Says what is wrong with a map item, and what usually mends it. */
#ifndef FERRY_MAPPING_DIAGNOSE_H
#define FERRY_MAPPING_DIAGNOSE_H

#include "dialect/names.h"
#include "mapping/uses.h"

/* Gives a construct from GCC its place and its items' names, which it has only while it is observed. */
extern void (*nameGccConstruct)(Construct *construct);

/* The encoded name to show for an item, which is a neighbour's where the compiler gave it none. */
const char *shownNameOf(const Construct *construct, const MapItem *item);

/* For anything but FOUND_PRESENT. `seen` is read unless nothing was found. */
COLD Status failToMap(const Construct *construct, const MapItem *item, Finding finding, const Sighting *seen);
COLD Status failBadRange(const Construct *construct, const MapItem *item);
COLD Status failToAllocate(const Construct *construct, Status status);

/* Each of these speaks once for a directive. */
COLD void warnPartlyMapped(const Construct *construct, const MapItem *item, const Sighting *lowest, size_t mappedBytes);
/* See itemcounts.h. `otherPlace` is the directive that named the entry several times. */
COLD void warnCountedOnce(const Construct *construct, const Use *use, bool isUnmapped, const char *otherPlace);

/* From a Construct's place and kernel's name, and its first item's name. Each may be null. */
COLD SourcePlace placeOfDirective(const char *place, const char *kernelName, const char *firstItem);
/* Names the directive, its file and line, and the device. */
COLD Status addConstructContext(Status status, const Construct *construct);
/* The same for a directive that has no device. */
COLD Status addDirectiveContext(Status status, ConstructKind kind, const GccTraits *traits, SourcePlace source,
                                int device);

#endif
