/* Which GPUs an image suits. */
#ifndef FERRY_CUDA_IMAGE_H
#define FERRY_CUDA_IMAGE_H

#include "driver.h"

FerryStatus checkImage(int ordinal, const FerryImage *image);

#endif
