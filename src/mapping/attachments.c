#include "mapping/attachments.h"

#include <string.h>

#define PAGE_SIZE (4 * KIB)
enum { STRIPE_BITS = 4 };

static struct {
    _Alignas(CACHE_LINE) Lock lock;
} stripes[1 << STRIPE_BITS];

__attribute__((constructor(102))) static void initStripes(void)
{
    for (size_t at = 0; at < COUNT_OF(stripes); at++)
        initLock(&stripes[at].lock, RANK_LEAF, NULL);
}

Lock *attachmentLock(const Mapping *mapping)
{
    return &stripes[hashAddress((uintptr_t)mapping / sizeof *mapping, STRIPE_BITS)].lock;
}

static size_t pageOf(const EntryDetails *entry, uintptr_t host)
{
    return (host - entry->host.begin) / PAGE_SIZE;
}

static size_t countBelow(const AttachedPointers *page, uintptr_t host)
{
    size_t count = page->count;
    if (count == 0 || page->at[count - 1].host < host)
        return count;
    size_t first = 0;
    for (; count > 1; count -= count / 2)
        first += page->at[first + count / 2 - 1].host < host ? count / 2 : 0;
    return first;
}

static uint64_t wordBitOf(const EntryDetails *entry, uintptr_t host)
{
    size_t offset = host - entry->host.begin;
    return offset % sizeof(void *) ? OTHER_ATTACHMENTS : 1ULL << minSize(offset / sizeof(void *), 63);
}

AttachedPointer *findAttachment(EntryDetails *entry, uintptr_t host, bool mayAdd, bool *isNew)
{
    if (!entry->attachments) {
        if (!mayAdd)
            return NULL;
        size_t pageCount = pageOf(entry, entry->host.end - 1) + 1;
        Attachments *attachments = allocZeroed(1, sizeof *attachments + pageCount * sizeof attachments->pages[0]);
        attachments->pageCount = pageCount;
        STORE(entry->attachments, attachments);
    }
    AttachedPointers *page = &entry->attachments->pages[pageOf(entry, host)];
    size_t position = countBelow(page, host);
    *isNew = position == page->count || page->at[position].host != host;
    if (*isNew) {
        if (!mayAdd)
            return NULL;
        RESERVE(*page, page->count + 1);
        if (position < page->count)
            memmove(&page->at[position + 1], &page->at[position], (page->count - position) * sizeof page->at[0]);
        page->count++;
        page->at[position] = (AttachedPointer){.host = host};
        STORE(entry->attachments->firstWords, entry->attachments->firstWords | wordBitOf(entry, host));
    }
    return &page->at[position];
}

void removeAttachment(EntryDetails *entry, const AttachedPointer *record)
{
    uint64_t bit = wordBitOf(entry, record->host) & ~OTHER_ATTACHMENTS;
    STORE(entry->attachments->firstWords, entry->attachments->firstWords & ~bit);
    AttachedPointers *page = &entry->attachments->pages[pageOf(entry, record->host)];
    size_t position = (size_t)(record - page->at);
    page->count--;
    memmove(&page->at[position], &page->at[position + 1], (page->count - position) * sizeof page->at[0]);
}

void gatherAttachments(const Mapping *mapping, Range host, AttachedPointers *found)
{
    const EntryDetails *entry = detailsOf(mapping);
    /* A pointer that begins just before the range may reach into it. */
    uintptr_t first = maxSize(host.begin, entry->host.begin + sizeof(void *) - 1) - (sizeof(void *) - 1);
    found->count = 0;
    lock(attachmentLock(mapping));
    for (size_t number = pageOf(entry, first); number <= pageOf(entry, host.end - 1); number++) {
        const AttachedPointers *page = &entry->attachments->pages[number];
        for (size_t at = countBelow(page, first); at < page->count && page->at[at].host < host.end; at++)
            *PUSH(*found) = page->at[at];
    }
    unlock(attachmentLock(mapping));
}

void freeAttachments(Attachments *attachments)
{
    for (size_t page = 0; page < attachments->pageCount; page++)
        free(attachments->pages[page].at);
    free(attachments);
}
