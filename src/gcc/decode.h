/* Turns GCC's list into a construct's items. */
#ifndef FERRY_GCC_DECODE_H
#define FERRY_GCC_DECODE_H

#include "gcc/list.h"
#include "runtime/target.h"

/* For a region, also appends the kernel's arguments. A translation for use_device has its item's position as its slot.
 * `extraFlags` are added to each item that the program names. */
Status decodeGccList(Construct *construct, Target *target, const GccList *list, uint32_t extraFlags);

#endif
