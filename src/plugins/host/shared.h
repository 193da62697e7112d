/* Dynamic shared memory: one block for each running team of a kernel. */
#ifndef FERRY_HOST_SHARED_H
#define FERRY_HOST_SHARED_H

#include "module.h"
#include "region.h"

#include <stdlib.h>

/* Null if the kernel has no use for one. */
static inline char *allocateSharedMemory(const Run *run)
{
    size_t size = run->launch->sharedBytes;
    if (LIKELY(!size || !run->kernel->module->usesSharedMemory))
        return NULL;
    char *block = aligned_alloc(CACHE_LINE, alignUp(size, CACHE_LINE));
    if (!block)
        stopKernel("cannot get its bytes of dynamic shared memory", size);
    return block;
}

static inline void releaseSharedMemory(char *block)
{
    if (UNLIKELY(block))
        free(block);
}

void *getSharedMemory(void);
void *getSharedMemoryAt(size_t offset);
size_t getSharedMemorySize(void);
uintptr_t getSharedMemorySpace(void);

#endif
