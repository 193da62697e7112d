/* `use_device_addr` on a Fortran allocatable or pointer. flang asks for the device address of its
 * descriptor, and then reads that descriptor on the host, which a GPU's memory does not allow. So the
 * region gets a copy of the descriptor in host memory, whose data pointer is the device's. */
#ifndef FERRY_ABI_DESCRIPTORS_H
#define FERRY_ABI_DESCRIPTORS_H

#include "abi/maps.h"

/* After a data region's answers have been written to its bases. */
void lendDescriptors(const MapList *list);

/* At the end of that region, which passes the same arrays. */
void takeBackDescriptors(const MapList *list);

#endif
