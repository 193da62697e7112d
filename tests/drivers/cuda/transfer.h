#ifndef DRIVERS_CUDA_TRANSFER_H
#define DRIVERS_CUDA_TRANSFER_H

#include "entry.h"

/* The device itself may write to this host memory, so a change no longer shows that the host reused it too early. */
void noteDeviceWrite(const void *address, size_t size);

/* The plugin's built-in PTX kernel has no twin, so it is modelled as the copy that it stands for. */
#define ROW_KERNEL "ferryCopyRows"
enum { ROW_KERNEL_PARAMETERS = 7 };
CUresult submitRowKernel(const uint64_t *arguments, uint64_t threads, CUstream stream);

#endif
