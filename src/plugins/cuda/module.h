/* Cubins, their variables and their kernels. */
#ifndef FERRY_CUDA_MODULE_H
#define FERRY_CUDA_MODULE_H

#include "device.h"

struct FerryModule {
    FerryDevice *device;
    CUmodule handle;
    FerryImage image;
    FerryKernel *_Atomic kernels;
};

FerryStatus loadImage(FerryDevice *device, const FerryImage *image, FerryModule **loaded);
FerryStatus unloadImage(FerryModule *module);
FerryStatus findGlobal(FerryModule *module, const char *name, void **address, size_t *size);
FerryStatus findKernel(FerryModule *module, const char *name, FerryKernel **found, uint32_t *maxThreads);
FerryStatus launchKernel(FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *launch);
uint32_t measureSharedBytes(const FerryKernel *kernel);
FerryStatus measureOccupancy(FerryDevice *device, const FerryKernel *kernel, uint32_t threadLimit,
                             FerryOccupancy *occupancy);

#endif
