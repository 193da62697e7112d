#ifndef FERRY_DEVICERTL_HEAP_H
#define FERRY_DEVICERTL_HEAP_H

#include "hardware.h"

typedef struct {
    void *begin;
    uint64_t size;
} MemoryPool;

extern MemoryPool __omp_rtl_device_memory_pool;

void *allocateFromPool(size_t size) INTERNAL(allocateFromPool);
void returnToPool(void *address) INTERNAL(returnToPool);

#endif
