/* The driver's compiler and linker for PTX. */
#ifndef FERRY_CUDA_LINK_H
#define FERRY_CUDA_LINK_H

#include "device.h"

FerryStatus linkTexts(FerryDevice *device, const FerryImage *texts, size_t count, int level, FerryImage *linked);
FerryStatus compileImage(FerryDevice *device, const FerryImage *text, FerryImage *compiled);

#endif
