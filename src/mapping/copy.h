/* Copies of one item, between the host and its counterpart. */
#ifndef FERRY_MAPPING_COPY_H
#define FERRY_MAPPING_COPY_H

#include "mapping/construct.h"

/* Copies the part of the item that its use covers, but not the attached pointers in it. */
void copyItem(Construct *construct, const MapItem *item, bool isUpload);
/* The same for a MAP_STRIDED item. */
Status copyStridedItem(Construct *construct, const MapItem *item, bool isUpload);

#endif
