/* What the compiler recorded about the kernels of a GPU image. */
#ifndef FERRY_IMAGE_TRAITS_H
#define FERRY_IMAGE_TRAITS_H

#include "device/kernel.h"

typedef struct {
    const char *name; /* the kernel's, not terminated */
    size_t nameLength;
    KernelTraits traits;
} NamedTraits;

typedef struct {
    VECTOR(NamedTraits) byName;
    bool isFromClang23;
} ImageTraits;

void readImageTraits(FerryImage image, ImageTraits *traits);
/* A kernel without a record is bare. */
KernelTraits findKernelTraits(const ImageTraits *traits, const char *kernelName);

#endif
