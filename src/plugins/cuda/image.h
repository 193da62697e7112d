/* Which GPUs an image suits, and the compiling of PTX for one. */
#ifndef FERRY_CUDA_IMAGE_H
#define FERRY_CUDA_IMAGE_H

#include "driver.h"

FerryStatus checkImage(int ordinal, const FerryImage *image);
FerryStatus compileImage(FerryDevice *device, const FerryImage *text, FerryImage *compiled);

#endif
