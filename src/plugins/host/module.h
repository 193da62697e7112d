/* One device's own copy of an image. */
#ifndef FERRY_HOST_MODULE_H
#define FERRY_HOST_MODULE_H

#include "object.h"

struct FerryKernel {
    Function function;
    FerryModule *module;
};

typedef struct {
    const char *name;
    const Elf64_Sym *symbol;
    bool isEntry; /* the symbol is an offload entry that points at the thing named */
    FerryKernel kernel;
} Export;

struct FerryModule {
    FerryDevice *device;
    SharedObject object;
    FerryModuleSettings settings;
    void *library;
    char *base;
    Export *exports; /* sorted by name */
    size_t exportCount;
};

FerryStatus loadImage(FerryDevice *device, const FerryImage *image, FerryModule **out);
FerryStatus startModule(FerryModule *module, const FerryModuleSettings *settings);
FerryStatus stopModule(FerryModule *module);
FerryStatus unloadImage(FerryModule *module);

FerryStatus indexExports(FerryModule *module);
FerryStatus findGlobal(FerryModule *module, const char *name, void **address, size_t *size);
FerryStatus findKernel(FerryModule *module, const char *name, FerryKernel **kernel, uint32_t *maxThreads);

FerryStatus launchKernel(FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *launch);

#endif
