/* Device memory, which is ordinary memory of every kind. */
#include "host.h"

#include <stdlib.h>
#include <sys/mman.h>

#define ALIGNMENT ((size_t)256)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)
/* Smaller blocks would use up the kernel's allowance of mappings. */
#define SMALLEST_MAPPING ((size_t)128 << 10)
/* A device that holds no more than this gets small pages, so that a small program stays small. */
#define SMALL_DEVICE_BYTES ((size_t)4 << 20)

static char *mapPages(size_t size, int advice)
{
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, size, advice);
    return pages;
}

static char *mapHugePages(size_t size)
{
    char *pages = mapPages(size + HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    if (!pages)
        return NULL;
    size_t lead = -(uintptr_t)pages % HUGE_PAGE_BYTES;
    if (lead)
        munmap(pages, lead);
    munmap(pages + lead + size, HUGE_PAGE_BYTES - lead);
    return pages + lead;
}

static void *mapBlock(FerryDevice *device, size_t size)
{
    bool huge = size >= HUGE_PAGE_BYTES && device->mappedBytes + size > SMALL_DEVICE_BYTES;
    void *block = huge ? mapHugePages(alignUp(size, PAGE_BYTES)) : mapPages(size, MADV_NOHUGEPAGE);
    if (block)
        device->mappedBytes += size;
    return block;
}

FerryStatus allocateMemory(FerryDevice *device, FerryMemoryKind kind, size_t size, void **address)
{
    (void)kind;
    if (size < SMALLEST_MAPPING)
        *address = aligned_alloc(ALIGNMENT, alignUp(size, ALIGNMENT));
    else
        *address = size <= PTRDIFF_MAX ? mapBlock(device, size) : NULL;
    if (!*address)
        return core->fail(FERRY_OUT_OF_MEMORY, "the system refused %zu bytes of memory", size);
    return FERRY_OK;
}

FerryStatus releaseMemory(FerryDevice *device, FerryMemoryKind kind, void *address, size_t size)
{
    (void)kind;
    if (size < SMALLEST_MAPPING) {
        free(address);
        return FERRY_OK;
    }
    if (munmap(address, size) != 0)
        return core->fail(FERRY_FAILED, "cannot unmap %zu bytes at %p: %m", size, address);
    device->mappedBytes -= size;
    return FERRY_OK;
}
