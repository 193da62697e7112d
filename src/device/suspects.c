#include "device/suspects.h"

#include "device/pieces.h"
#include "support/loaded.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PAGE_BYTES (4 * KIB)
enum { PAGE_LIMIT = 1 << 16 };
/* Asking the driver about this many costs as much as reading the process's memory map, which rules most out. */
enum { PAGES_WORTH_A_MAP = 128 };

/* Unasked, Linux maps nothing above this, and nothing below but a program that is not position-independent. */
static Range addressSpace = {(uintptr_t)1 << 32, (uintptr_t)1 << 47};

static bool includeProgram(void *unused, const LoadedObject *program)
{
    (void)unused;
    addressSpace.begin = minSize(addressSpace.begin, program->extent.begin);
    return true;
}

__attribute__((constructor(102))) static void locateProgram(void)
{
    searchLoadedObjects(includeProgram, NULL);
}

Range findAddressSpace(void)
{
    return addressSpace;
}

uintptr_t findWordIn(Range addresses, uintptr_t *at, uintptr_t end)
{
    uintptr_t word;
    for (uintptr_t next = alignUp(*at, sizeof word); next + sizeof word <= end; next += sizeof word) {
        memcpy(&word, (const void *)next, sizeof word);
        if (UNLIKELY(word - addresses.begin < addresses.end - addresses.begin)) {
            *at = next + sizeof word;
            return word;
        }
    }
    return 0;
}

/* Both vendors' drivers reserve the addresses of device memory in the process too. */
static void readMemoryMap(Ranges *mapped)
{
    FILE *file = fopen("/proc/self/maps", "re");
    if (!file)
        return;
    /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers. */
    for (Range range; fscanf(file, "%" SCNxPTR "-%" SCNxPTR "%*[^\n]", &range.begin, &range.end) == 2;)
        appendRange(mapped, range);
    fclose(file);
}

static int comparePageToRange(const void *key, const void *element)
{
    uintptr_t page = *(const uintptr_t *)key;
    const Range *range = element;
    return page < range->begin ? -1 : page >= range->end;
}

static void dropUnmappedPages(Pages *pages)
{
    Ranges mapped = {0};
    readMemoryMap(&mapped);
    size_t kept = 0;
    FOR_EACH (page, *pages)
        if (mapped.count == 0 || bsearch(page, mapped.at, mapped.count, sizeof(Range), comparePageToRange))
            pages->at[kept++] = *page;
    pages->count = kept;
    free(mapped.at);
}

bool addSuspects(Suspects *suspects, Range host)
{
    uintptr_t word = findWordIn(addressSpace, &host.begin, host.end);
    if (LIKELY(!word))
        return true;
    Pages *pages = &suspects->pages;
    bool fits = true;
    lock(&suspects->lock);
    for (; word; word = findWordIn(addressSpace, &host.begin, host.end)) {
        uintptr_t page = word / PAGE_BYTES;
        uintptr_t *recent = &suspects->recent[hashAddress(page, RECENT_SUSPECT_BITS)];
        if (*recent < pages->count && pages->at[*recent] / PAGE_BYTES == page)
            continue;
        *recent = pages->count;
        *PUSH(*pages) = word;
        if (fits && pages->count > PAGE_LIMIT) {
            dropUnmappedPages(pages);
            fits = pages->count < PAGE_LIMIT / 2;
        }
    }
    STORE(suspects->hasPages, true);
    unlock(&suspects->lock);
    return fits;
}

Pages takeSuspects(Suspects *suspects)
{
    lock(&suspects->lock);
    Pages pages = suspects->pages;
    suspects->pages = (Pages){0};
    STORE(suspects->hasPages, false);
    unlock(&suspects->lock);
    if (pages.count > PAGES_WORTH_A_MAP)
        dropUnmappedPages(&pages);
    return pages;
}
