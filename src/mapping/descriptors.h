/* flang sends a present array's descriptor again with each directive that names the array. OpenMP does not let a kernel
 * change it, so on a GPU that copy is left out if the device has the same bytes already. */
#ifndef FERRY_MAPPING_DESCRIPTORS_H
#define FERRY_MAPPING_DESCRIPTORS_H

#include "mapping/construct.h"

/* For a MAP_DESCRIPTOR item that is due to be copied. If this returns true, the caller copies it. */
bool noteDescriptorIfChanged(const Construct *construct, const MapItem *item);
/* For any other upload to an entry that existed before. */
void forgetDescriptorsIn(MappingTable *table, Range host);
/* The same for an entry that goes, under the table's lock. */
void dropDescriptorsIn(MappingTable *table, Range host);

static inline void noteOtherUpload(MappingTable *table, const MapItem *item)
{
    if (UNLIKELY(LOAD(table->descriptorCount)))
        forgetDescriptorsIn(table, rangeOf(item));
}

#endif
