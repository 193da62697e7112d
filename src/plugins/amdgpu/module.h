/* Matching code objects to GPUs, loading them, and launching their kernels. */
#ifndef FERRY_AMDGPU_MODULE_H
#define FERRY_AMDGPU_MODULE_H

#include "driver.h"

FerryStatus checkImage(int ordinal, const FerryImage *image);

FerryStatus loadImage(FerryDevice *device, const FerryImage *image, FerryModule **module);
FerryStatus findGlobal(FerryModule *module, const char *name, void **address, size_t *size);
FerryStatus findKernel(FerryModule *module, const char *name, FerryKernel **kernel, uint32_t *maxThreads);
uint32_t measureSharedBytes(const FerryKernel *kernel);
FerryStatus startModule(FerryModule *module, const FerryModuleSettings *settings);
FerryStatus stopModule(FerryModule *module);
FerryStatus unloadImage(FerryModule *module);

FerryStatus launchKernel(FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *launch);
/* The runtime may not know the address of a variable that findGlobal gave. */
bool isImageVariable(const void *address);

#endif
