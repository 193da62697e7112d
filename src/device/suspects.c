#include "device/suspects.h"

enum { PAGE_LIMIT = 1 << 16, UNATTACHED_LIMIT = 1 << 20 };
/* Asking the driver about this many costs as much as reading the process's memory map, which rules most out. */
enum { PAGES_WORTH_A_MAP = 128 };

static int compareSuspectToRange(const void *key, const void *element)
{
    uintptr_t word = ((const Suspect *)key)->word;
    const Range *range = element;
    return word < range->begin ? -1 : word >= range->end;
}

static void dropUnmapped(SuspectList *list)
{
    Ranges mapped = {0};
    readMemoryMap(&mapped, UINTPTR_MAX);
    size_t kept = 0;
    FOR_EACH (suspect, *list)
        if (mapped.count == 0 || bsearch(suspect, mapped.at, mapped.count, sizeof(Range), compareSuspectToRange))
            list->at[kept++] = *suspect;
    list->count = kept;
    free(mapped.at);
}

static void addPage(Suspects *suspects, Suspect suspect)
{
    SuspectList *pages = &suspects->pages;
    uintptr_t page = suspect.word / SUSPECT_PAGE;
    uintptr_t *recent = &suspects->recent[hashAddress(page, RECENT_SUSPECT_BITS)];
    if (*recent >= pages->count || pages->at[*recent].word / SUSPECT_PAGE != page) {
        *recent = pages->count;
        *PUSH(*pages) = suspect;
    } else if (suspect.hasComeBack) {
        pages->at[*recent] = suspect;
    }
}

/* A zero word leaves nothing there. */
static void setUnattached(Suspects *suspects, uintptr_t device, uintptr_t word)
{
    bool hadOne = findExactly(&suspects->unattached, device) != NULL;
    if (hadOne)
        removeKey(&suspects->unattached, device);
    if (word)
        insertKey(&suspects->unattached, device, (void *)word);
    STORE(suspects->unattachedCount, suspects->unattachedCount - hadOne + (word != 0));
}

bool addSuspects(Suspects *suspects, ExaminedBytes bytes)
{
    uintptr_t at = bytes.host.begin;
    if (LIKELY(!findWordIn(findAddressSpace(), &at, bytes.host.end)))
        return true;
    at -= sizeof(uintptr_t);
    bool fits = true;
    lock(&suspects->lock);
    for (uintptr_t word; (word = findWordInOccupiedZone(&suspects->zones, &at, bytes.host.end));) {
        uintptr_t location = at - sizeof word;
        addPage(suspects, (Suspect){word, location, bytes.hasComeBack});
        if (bytes.device)
            setUnattached(suspects, bytes.device + (location - bytes.host.begin), word);
        if (fits && suspects->pages.count > PAGE_LIMIT) {
            dropUnmapped(&suspects->pages);
            fits = suspects->pages.count < PAGE_LIMIT / 2;
        }
    }
    fits &= suspects->unattachedCount <= UNATTACHED_LIMIT;
    STORE(suspects->hasNews, true);
    unlock(&suspects->lock);
    return fits;
}

void dropUnattachedSuspect(Suspects *suspects, uintptr_t device)
{
    lock(&suspects->lock);
    setUnattached(suspects, device, 0);
    unlock(&suspects->lock);
}

static bool isOwnMemory(const Suspects *suspects, Range page)
{
    FOR_EACH (memory, suspects->ownMemory)
        if (containsRange(*memory, page))
            return true;
    return false;
}

SuspectList takeSuspects(Suspects *suspects, uintptr_t *unexpected)
{
    lock(&suspects->lock);
    SuspectList pages = suspects->pages;
    suspects->pages = (SuspectList){0};
    size_t kept = 0;
    FOR_EACH (suspect, pages)
        if (!isOwnMemory(suspects, pageAround(suspect->word)))
            pages.at[kept++] = *suspect;
    pages.count = kept;
    *unexpected = findMemoryInMarkedZones(&suspects->zones);
    STORE(suspects->hasNews, false);
    unlock(&suspects->lock);
    if (pages.count > PAGES_WORTH_A_MAP)
        dropUnmapped(&pages);
    return pages;
}

SuspectList takeUnattachedSuspects(Suspects *suspects)
{
    SuspectList list = {0};
    lock(&suspects->lock);
    FOR_EACH_HIT (hit, &suspects->unattached) {
        *PUSH(list) = (Suspect){(uintptr_t)hit.value, hit.key, false};
        removeKey(&suspects->unattached, hit.key);
    }
    STORE(suspects->unattachedCount, 0);
    unlock(&suspects->lock);
    if (list.count > PAGES_WORTH_A_MAP)
        dropUnmapped(&list);
    return list;
}

void addOwnMemory(Suspects *suspects, Range memory)
{
    lock(&suspects->lock);
    *PUSH(suspects->ownMemory) = memory;
    unlock(&suspects->lock);
}

void removeOwnMemory(Suspects *suspects, Range memory)
{
    lock(&suspects->lock);
    size_t kept = 0;
    FOR_EACH (other, suspects->ownMemory)
        if (other->begin != memory.begin)
            suspects->ownMemory.at[kept++] = *other;
    suspects->ownMemory.count = kept;
    unlock(&suspects->lock);
}
