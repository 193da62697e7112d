/* In an OpenMP region with teams or threads, gfortran lists a whole common block beside the members that are used, and
 * reaches them through the block. So members that were mapped one by one must keep their distances on the device, and
 * the region must bring the rest. The variables of an `equivalence` are listed in the same way. */
#ifndef FERRY_GCC_COMMONS_H
#define FERRY_GCC_COMMONS_H

#include "gcc/list.h"

/* Whether another item lies within this one. */
bool hasListedMember(const GccList *list, size_t at);

/* Whether the implicit item at this position is such a block, and only some of it is present. */
bool isPartlyPresentBlock(const Construct *construct, const GccList *list, size_t at);

/* Adds an item for each stretch of the block that is absent. Fails if the members cannot keep their distances. */
Status completeBlock(Construct *construct, const GccList *list, size_t at, uint32_t flags);

#endif
