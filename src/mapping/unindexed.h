/* The small entries that data directives on a CPU device create while only one thread offloads. Data regions nest, and
 * so mostly do a work array's enter data and exit data. So the entries and their storage lie on a stack, and cost
 * neither the pool nor the index any work. Lookups find them all the same, and they can be lent and counted. They enter
 * the index before anything else happens to the table, and when a second thread arrives; from then on they are entries
 * like any other. */
#ifndef FERRY_MAPPING_UNINDEXED_H
#define FERRY_MAPPING_UNINDEXED_H

#include "mapping/loan.h"

/* Maps all the items or none, and copies those in that ask for it. They were absent when the table's index had this
 * version, and none overlaps another. `entries` is null for enter data. */
bool mapUnindexed(MappingTable *table, uint64_t version, const MapItem *items, size_t count, Mapping **entries);
/* Undoes the latest such call that had these entries, and copies back. False, with nothing done, if they have entered
 * the index since. */
bool unmapUnindexed(MappingTable *table, const Mapping *last, size_t count);
/* For exit data, whose items do not overlap. False, with nothing done, unless they are just the latest entries, which
 * enter data has made, and which have no other count. */
bool exitUnindexed(MappingTable *table, const MapItem *items, size_t count);

/* For lookupMapping. Null if no such entry overlaps the range, and then `gap` is cut down to hold none. */
Mapping *findUnindexed(Range host, Range *gap);
/* The caller is the only offloading thread, or has just become the second and has called listItemsOf. */
COLD void indexEntries(void);
/* For an entry that is going. False if its storage is not on the stack. */
bool releaseIfOnceUnindexed(uintptr_t storage);

#endif
