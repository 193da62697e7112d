/* Host memory that has been page-locked on request. Requests may nest, and the driver sees the outermost. */
#ifndef FERRY_DEVICE_LOCKED_H
#define FERRY_DEVICE_LOCKED_H

#include "support/index.h"
#include "support/lock.h"
#include "support/status.h"

struct Device;

typedef struct {
    Lock lock; /* guards the rest, and is held across the driver's calls so that the two agree */
    Index byBegin;
    Slab records;
} LockedRanges;

Status lockHostRange(struct Device *device, Range range);
/* FERRY_NOT_FOUND if no locked range holds the address. */
Status unlockHostRange(struct Device *device, uintptr_t address);

#endif
