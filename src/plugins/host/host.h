/* What the files of the CPU plugin share. */
#ifndef FERRY_HOST_H
#define FERRY_HOST_H

#include "ferry/plugin.h"
#include "support/base.h"

#include <stdatomic.h>

#define PAGE_BYTES ((size_t)4096)

typedef void (*Function)(void);

struct FerryDevice {
    int number;
};

extern const FerryCore *core;

FerryStatus allocateMemory(FerryDevice *device, FerryMemoryKind kind, size_t size, void **address);
FerryStatus releaseMemory(FerryDevice *device, FerryMemoryKind kind, void *address, size_t size);
size_t measureFreeMemory(FerryDevice *device);
void expectDenseUse(FerryDevice *device, void *address, size_t size);

#endif
