#include "support/memory.h"

#include "support/status.h"

#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)
enum { SMALL_BLOCKS = 7, MADVISE_COLLAPSE = 25 };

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

/* Records are read at random, so a large slab gains much from huge pages. A block gets one only when it
 * is full, so that no memory is wasted; a kernel before 6.1 declines. */
static void addBlock(Slab *slab, size_t size)
{
    if (slab->blocks.count > SMALL_BLOCKS)
        madvise(slab->unusedEnd - HUGE_PAGE, HUGE_PAGE, MADVISE_COLLAPSE);
    bool isSmall = slab->blocks.count < SMALL_BLOCKS;
    size_t bytes = isSmall ? alignUp(size * ((size_t)8 << slab->blocks.count), CACHE_LINE) : HUGE_PAGE;
    slab->unused = *PUSH(slab->blocks) = orExit(aligned_alloc(isSmall ? CACHE_LINE : HUGE_PAGE, bytes), bytes);
    slab->unusedEnd = slab->unused + bytes;
}

void *takeNewRecord(Slab *slab, size_t size)
{
    if ((uintptr_t)slab->unusedEnd - (uintptr_t)slab->unused < size)
        addBlock(slab, size);
    slab->unused += size;
    return memset(slab->unused - size, 0, size);
}

void destroySlab(Slab *slab)
{
    FOR_EACH (block, slab->blocks)
        free(*block);
    free((void *)slab->blocks.at);
    free((void *)slab->recycled.at);
}
