#include "support/memory.h"

#include "support/status.h"

#include <string.h>

static void *orExit(void *memory, size_t size)
{
    if (!memory) {
        fail(FERRY_OUT_OF_MEMORY, "out of host memory: %zu bytes were needed for the runtime's records", size);
        exitWithFailure();
    }
    return memory;
}

void *allocZeroed(size_t count, size_t size)
{
    return orExit(calloc(maxSize(count, 1), size), count * size);
}

void *allocCacheLines(size_t size)
{
    size = alignUp(size, CACHE_LINE);
    return memset(orExit(aligned_alloc(CACHE_LINE, size), size), 0, size);
}

void *resizeArray(void *array, size_t count, size_t size)
{
    return orExit(reallocarray(array, count, size), count * size);
}

char *copyText(const char *text)
{
    return orExit(strdup(text), strlen(text));
}

void *growArray(void *array, size_t *capacity, size_t needed, size_t size)
{
    *capacity = maxSize(needed, maxSize(*capacity * 2, 4));
    return resizeArray(array, *capacity, size);
}

void *takeNewRecord(Slab *slab, size_t size)
{
    if (slab->unused == slab->unusedEnd) {
        size_t bytes = size * ((size_t)8 << minSize(slab->blocks.count, 7));
        slab->unused = *PUSH(slab->blocks) = allocCacheLines(bytes);
        slab->unusedEnd = slab->unused + bytes;
    }
    slab->unused += size;
    return slab->unused - size;
}

void destroySlab(Slab *slab)
{
    FOR_EACH (block, slab->blocks)
        free(*block);
    free((void *)slab->blocks.at);
    free((void *)slab->recycled.at);
}
