#include "shared.h"

void *getSharedMemory(void)
{
    return here.region->team->sharedMemory;
}

void *getSharedMemoryAt(size_t offset)
{
    char *block = getSharedMemory();
    return block ? block + offset : NULL;
}

size_t getSharedMemorySize(void)
{
    return here.region->team->run->launch->sharedBytes;
}

uintptr_t getSharedMemorySpace(void)
{
    enum { NULL_SPACE = 0, CGROUP_SPACE = 5 }; /* as in omp.h */
    return getSharedMemorySize() ? CGROUP_SPACE : NULL_SPACE;
}
