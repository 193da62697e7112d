/* Copies of one item, between the host and its counterpart. */
#ifndef FERRY_MAPPING_COPY_H
#define FERRY_MAPPING_COPY_H

#include "device/transfer.h"
#include "mapping/construct.h"

void copyAnyItem(Construct *construct, const MapItem *item, bool isUpload);

/* Copies the part of the item that its use holds, but not the attached pointers in it. */
static ALWAYS_INLINE void copyItem(Construct *construct, const MapItem *item, bool isUpload)
{
    const Use *use = useOf(construct, item);
    char *host = (char *)item->begin;
    char *device = (char *)(item->begin + use->offset);
    if (!construct->queue->isImmediate || construct->queue->isAsync || OBSERVING ||
        (item->flags & (MAP_IMPLICIT | MAP_STRIDED)) || !use->offset || (use->mapping && attachmentsOf(use->mapping)))
        copyAnyItem(construct, item, isUpload);
    else
        copyBytes(isUpload ? device : host, isUpload ? host : device, item->size);
}

/* The same for a MAP_STRIDED item of an update that one entry holds, with as few copies as the device can make. */
Status copyStridedItem(Construct *construct, const MapItem *item, bool isUpload);

COLD Event beginCopySpan(const Construct *construct, const MapItem *item, const Rows *rows, bool isUpload);

#endif
