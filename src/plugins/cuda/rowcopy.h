/* A built-in kernel for copies of many narrow rows. The copy engines spend a few nanoseconds on each row. */
#ifndef FERRY_CUDA_ROWCOPY_H
#define FERRY_CUDA_ROWCOPY_H

#include "queue.h"

/* Whether the kernel beats the copy engines for this shape, and can be had. Needs the device's context. */
bool hasRowKernel(FerryDevice *device);
bool prefersRowKernel(FerryDevice *device, const FerryCopy *copy);
/* Both addresses are as the device sees them. */
FerryStatus launchRowKernel(const FerryQueue *queue, const FerryCopy *copy);

#endif
