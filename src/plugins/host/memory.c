/* Device memory, which is ordinary memory of every kind. */
#include "host.h"
#include "room.h"

#include <stdlib.h>
#include <sys/mman.h>

#define ALIGNMENT ((size_t)256)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)
/* Smaller blocks would use up the kernel's allowance of mappings. */
#define SMALLEST_MAPPING ((size_t)128 << 10)

/* Pages are small until expectDenseUse, so that memory of which a kernel touches little stays mostly absent. */
static char *mapPages(size_t size)
{
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

static char *mapAlignedForHugePages(size_t size)
{
    char *pages = mapPages(size + HUGE_PAGE_BYTES);
    if (!pages)
        return NULL;
    size_t lead = -(uintptr_t)pages % HUGE_PAGE_BYTES;
    if (lead)
        munmap(pages, lead);
    munmap(pages + lead + size, HUGE_PAGE_BYTES - lead);
    return pages + lead;
}

static void *mapBlock(size_t size)
{
    return size >= HUGE_PAGE_BYTES ? mapAlignedForHugePages(alignUp(size, PAGE_BYTES)) : mapPages(size);
}

FerryStatus allocateMemory(FerryDevice *device, FerryMemoryKind kind, size_t size, void **address)
{
    (void)device, (void)kind;
    if (size < SMALLEST_MAPPING)
        *address = aligned_alloc(ALIGNMENT, alignUp(size, ALIGNMENT));
    else
        *address = size <= PTRDIFF_MAX ? mapBlock(size) : NULL;
    if (!*address)
        return core->fail(FERRY_OUT_OF_MEMORY, "the system refused %zu bytes of memory", size);
    return FERRY_OK;
}

FerryStatus releaseMemory(FerryDevice *device, FerryMemoryKind kind, void *address, size_t size)
{
    (void)device, (void)kind;
    if (size < SMALLEST_MAPPING) {
        free(address);
        return FERRY_OK;
    }
    if (munmap(address, size) != 0)
        return core->fail(FERRY_FAILED, "cannot unmap %zu bytes at %p: %m", size, address);
    return FERRY_OK;
}

size_t measureFreeMemory(FerryDevice *device)
{
    (void)device;
    return measureRoom("");
}

/* Asks for huge pages where the range touches every small page of one. */
void expectDenseUse(FerryDevice *device, void *address, size_t size)
{
    (void)device;
    uintptr_t begin = alignUp((uintptr_t)address & -PAGE_BYTES, HUGE_PAGE_BYTES);
    uintptr_t end = alignUp((uintptr_t)address + size, PAGE_BYTES) & -HUGE_PAGE_BYTES;
    if (begin < end)
        madvise((void *)begin, end - begin, MADV_HUGEPAGE);
}
