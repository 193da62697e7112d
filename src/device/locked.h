/* Host memory that has been page-locked on request. Requests may nest, and the driver sees the outermost. Its lock
 * serves all of its devices, so they share the record. */
#ifndef FERRY_DEVICE_LOCKED_H
#define FERRY_DEVICE_LOCKED_H

#include "support/status.h"

struct Device;

Status lockHostRange(struct Device *device, Range range);
/* FERRY_NOT_FOUND if no locked range holds the address. */
Status unlockHostRange(struct Device *device, uintptr_t address);

#endif
