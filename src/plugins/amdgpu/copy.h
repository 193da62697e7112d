/* Copies and fills, as operations of a queue. */
#ifndef FERRY_AMDGPU_COPY_H
#define FERRY_AMDGPU_COPY_H

#include "driver.h"

FerryStatus copyToDevice(FerryQueue *queue, const FerryCopy *copy);
FerryStatus copyFromDevice(FerryQueue *queue, const FerryCopy *copy);
FerryStatus copyBetween(FerryQueue *queue, FerryDevice *target, const FerryCopy *copy);
FerryStatus fill(FerryQueue *queue, void *address, uint8_t value, size_t size);

#endif
