/* Small blocks that a queue's kernels only read, such as Fortran's descriptors and GCC's arguments. A block that the
 * device has had before is not sent again, and the others lie side by side, so they travel in one copy. A queue runs
 * its work in order, so it may overwrite old blocks whenever it needs the room. */
#ifndef FERRY_DEVICE_CONSTANTS_H
#define FERRY_DEVICE_CONSTANTS_H

#include "device/queue.h"

/* For one kernel. */
enum { CONSTANT_COUNT_LIMIT = 96, LARGEST_CONSTANT = 512 };

/* Comes before a kernel's blocks are placed. */
Status reserveConstants(Queue *queue, size_t bytes);
/* Returns the block's device address. Its size is a multiple of 8, and at least 16. Unless it `isUnchanging`, the
 * kernel gets a copy of its own, and may write to it. */
uintptr_t placeConstant(Queue *queue, const uint64_t *words, size_t size, bool isUnchanging);

#endif
