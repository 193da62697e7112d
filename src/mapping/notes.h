/* What only few entries need to remember is kept beside the table, so that an entry stays small. */
#ifndef FERRY_MAPPING_NOTES_H
#define FERRY_MAPPING_NOTES_H

#include "mapping/table.h"

typedef struct {
    Range host;
    uint32_t dynamic;
} CountedMember;

typedef struct {
    uint32_t generation;     /* of the entry that they are about; they are reused with its memory */
    int64_t countDifference; /* see itemcounts.h: the count per item, minus the count per construct */
    const char *countPlace;  /* of the directive that last changed that */
    VECTOR(Range) members;   /* of a struct whose mapped members have others between them; otherwise empty */
    VECTOR(CountedMember) countedMembers; /* see openacc.h */
} EntryNotes;

/* False only if the entry has none. Needs no lock. */
static inline bool mayHaveNotes(const MappingTable *table, const Mapping *mapping)
{
    return findExactly(&table->notes, (uintptr_t)mapping) != NULL;
}

/* The caller holds the table's lock. Blank ones are made if need be. */
static inline EntryNotes *notesOf(MappingTable *table, const Mapping *mapping, uint32_t generation)
{
    EntryNotes *notes = findExactly(&table->notes, (uintptr_t)mapping);
    if (!notes) {
        notes = allocZeroed(1, sizeof *notes);
        insertKey(&table->notes, (uintptr_t)mapping, notes);
    }
    if (notes->generation != generation) {
        free(notes->members.at);
        free(notes->countedMembers.at);
        *notes = (EntryNotes){.generation = generation};
    }
    return notes;
}

#endif
