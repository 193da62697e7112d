/* Copies and fills, as operations of a queue. */
#ifndef FERRY_AMDGPU_COPY_H
#define FERRY_AMDGPU_COPY_H

#include "driver.h"

FerryStatus copyToDevice(FerryQueue *queue, const FerryCopy *copy);
FerryStatus copyFromDevice(FerryQueue *queue, const FerryCopy *copy);
FerryStatus copyBetween(FerryQueue *queue, FerryDevice *target, const FerryCopy *copy);
/* For a few bytes in any host memory, which are read before it returns. */
FerryStatus copyBytes(FerryQueue *queue, void *to, const void *bytes, size_t size);
FerryStatus fill(FerryQueue *queue, void *address, uint8_t value, size_t size);

#endif
