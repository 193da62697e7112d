/* OpenMP's rules for a construct whose items have been added and whose queue is set.
 * A failure leaves the construct half done, and the process must end. */
#ifndef FERRY_MAPPING_RULES_H
#define FERRY_MAPPING_RULES_H

#include "mapping/construct.h"

/* Gives every item its storage, raises the counts, and queues copies and attachments. */
Status enterConstruct(Construct *construct);
/* After enterConstruct, ends target enter data: the host's bytes have been taken when this returns. */
Status finishEntry(Construct *construct);
/* After enterConstruct and a kernel's launch, ends the region: lowers the counts and copies back. */
Status leaveRegion(Construct *construct);

Status exitData(Construct *construct);
Status updateData(Construct *construct);

/* The steps of those, which only this directory calls. */

/* Finds or creates the entries, and allocates for the new ones. */
Status getTargetPointers(Construct *construct);
/* Finds the entries of an exit or update, and changes no count. */
Status findTargetPointers(Construct *construct);
/* After target enter data, for the structs that it has mapped in part. */
void noteMappedMembers(Construct *construct);
/* Appends an item for each entry that the item at `position` overlaps. */
COLD void splitIntoMappedParts(Construct *construct, size_t position);
/* After finishOrDefer: tells other threads that the construct's entries and pointers have arrived. */
void settleUploads(Construct *construct);

#endif
