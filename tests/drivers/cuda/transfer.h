#ifndef DRIVERS_CUDA_TRANSFER_H
#define DRIVERS_CUDA_TRANSFER_H

#include <stddef.h>

/* The device itself may write to this host memory, so a change no longer shows that the host reused it too early. */
void noteDeviceWrite(const void *address, size_t size);

#endif
