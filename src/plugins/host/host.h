/* What the files of the CPU plugin share. */
#ifndef FERRY_HOST_H
#define FERRY_HOST_H

#include <ferry/plugin.h>
#include <stdatomic.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PAGE_BYTES ((size_t)4096)
#define THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

typedef void (*Function)(void);

struct FerryDevice {
    int number;
    atomic_size_t mappedBytes;
};

extern const FerryCore *core;

static inline size_t roundUp(size_t value, size_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}

FerryStatus allocateMemory(FerryDevice *device, FerryMemoryKind kind, size_t size, void **address);
FerryStatus releaseMemory(FerryDevice *device, FerryMemoryKind kind, void *address, size_t size);

#endif
