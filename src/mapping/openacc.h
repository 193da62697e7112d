/* Where OpenACC's rules differ from OpenMP's.
 *
 * - An entry's structured count is its hold count (MAP_HOLD), and `finalize` is MAP_DELETE, which leaves that alone.
 *   A compute construct is over before its thread goes on, so it borrows the dynamic count.
 * - `enter data` and `exit data` change the dynamic count once for each list item, and not once for the construct.
 * - Members of a struct that `enter data` names together share an entry, so that they keep their distances. Yet each
 *   has a dynamic count of its own, and is copied when that leaves or reaches zero.
 * - Attachments are counted for each pointer. The last detach gives the device's pointer the host's value again. */
#ifndef FERRY_MAPPING_OPENACC_H
#define FERRY_MAPPING_OPENACC_H

#include "mapping/construct.h"

/* Nobody else may be able to change the record. */
static inline void countAttachment(MappingTable *table, const AttachItem *attach, AttachedPointer *record)
{
    if (attach->rule != ATTACH_COUNTED)
        return;
    record->count++;
    if (!LOAD(table->countsAttachments))
        STORE(table->countsAttachments, true);
}

/* After the entries have been counted. */
void raiseOpenAccCounts(Construct *construct);
/* Before the counts are lowered, and anything is copied back. */
void lowerOpenAccCounts(Construct *construct);

/* An empty range stands for its first byte. */
bool isWhollyPresent(MappingTable *table, Range host);
/* Zero if the address is in no counterpart. Looks at every entry. */
uintptr_t findHostAddress(MappingTable *table, uintptr_t device);

#endif
