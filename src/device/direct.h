/* Copies and fills that the program asks for by address, as with omp_target_memcpy. They return when
 * they are done. A null device is the host. */
#ifndef FERRY_DEVICE_DIRECT_H
#define FERRY_DEVICE_DIRECT_H

#include "device/device.h"
#include "support/strided.h"

Status copySection(Device *toDevice, Device *fromDevice, const Section *section);
Status fillMemory(Device *device, void *address, uint8_t value, size_t size);

#endif
