#include "check/tool/storage.h"

#include "support/index.h"

#include <string.h>
#include <sys/mman.h>

#define FIRST_HOME (GUARDED_BEGIN + 16384 * MIB)
#define SMALLEST_GAP MIB
/* Addresses are reused once this many bytes of them have been handed out, or page tables would grow for ever. */
#define QUARANTINE_BYTES (65536 * MIB)
#define BLOCK_ALIGNMENT ((size_t)256)

typedef struct {
    Range pages;
    Range claim;     /* with its gaps */
    Range variables; /* for an image: where its variables, whose home these pages are, lie in the device process */
} Block;

static Index blocks;      /* by the beginning of their claims */
static Index imageBlocks; /* by the beginning of their variables */
static Slab records;
static size_t claimedBytes;
static Range closing[CLOSING_LIMIT];
static size_t closingCount;

void requestClosing(Range pages)
{
    if (closingCount < CLOSING_LIMIT)
        closing[closingCount] = pages;
    closingCount++;
}

void requestClosingAll(void)
{
    closingCount = CLOSING_LIMIT + 1;
}

void takeClosings(Channel *channel)
{
    memcpy(channel->closing, closing, minSize(closingCount, CLOSING_LIMIT) * sizeof *closing);
    channel->closingCount = closingCount;
    closingCount = 0;
}

static uintptr_t findRoom(uintptr_t from, size_t size)
{
    for (const Block *last; (last = findAtOrBelow(&blocks, from + size - 1).value) && last->claim.end > from;)
        from = last->claim.end;
    return from;
}

static Block *addBlock(size_t size)
{
    static uintptr_t cursor = FIRST_HOME;
    if (size > VIEW_BYTES / 16)
        return NULL;
    size = alignUp(size, PAGE_BYTES);
    size_t gap = maxSize(SMALLEST_GAP / 2, 2 * size), whole = size + 2 * gap;
    if (cursor - FIRST_HOME > minSize(QUARANTINE_BYTES + 4 * claimedBytes, VIEW_BYTES / 2))
        cursor = FIRST_HOME;
    uintptr_t begin = findRoom(cursor, whole);
    if (!isInGuardedView(begin + whole))
        return NULL;
    cursor = begin + whole;
    claimedBytes += whole;
    Block *block = takeRecord(&records, sizeof *block);
    *block = (Block){.pages = {begin + gap, begin + gap + size}, .claim = {begin, cursor}};
    insertKey(&blocks, begin, block);
    requestClosing(block->pages);
    return block;
}

static void erasePages(Range pages)
{
    for (View view = VIEW_OPEN; view <= VIEW_STATES; view++)
        madvise(viewOf(view, pages.begin), sizeOf(pages), MADV_REMOVE);
    memset(flagsOf(pages.begin), 0, sizeOf(pages) / PAGE_BYTES);
}

uintptr_t takeStorage(size_t size)
{
    const Block *block = addBlock(size);
    /* More accesses stray past the end than before the beginning, so the end lies next to the unmapped gap. */
    return block ? block->pages.end - alignUp(size, BLOCK_ALIGNMENT) : 0;
}

void releaseStorage(uintptr_t home)
{
    Block *block = findAtOrBelow(&blocks, home).value;
    erasePages(block->pages);
    requestClosing(block->pages);
    claimedBytes -= sizeOf(block->claim);
    removeKey(&blocks, block->claim.begin);
    recycleRecord(&records, block);
}

uintptr_t addImageStorage(Range variables)
{
    Block *block = addBlock(sizeOf(variables));
    if (!block)
        return 0;
    block->variables = variables;
    insertKey(&imageBlocks, variables.begin, block);
    setStates(block->pages, BYTE_VALID);
    return block->pages.begin;
}

void removeImageStorage(uintptr_t home)
{
    const Block *block = findAtOrBelow(&blocks, home).value;
    removeKey(&imageBlocks, block->variables.begin);
    releaseStorage(home);
}

uintptr_t homeOf(uintptr_t address)
{
    if (isInGuardedView(address))
        return address;
    const Block *block = findAtOrBelow(&imageBlocks, address).value;
    return block && isWithin(address, block->variables) ? block->pages.begin + (address - block->variables.begin) : 0;
}

/* A running kernel may be setting the other flags. */
static void replaceSuspicions(uintptr_t page, uint8_t flags)
{
    __atomic_fetch_or(flagsOf(page), flags | PAGE_LIVE, __ATOMIC_SEQ_CST);
    __atomic_fetch_and(flagsOf(page), flags | ~PAGE_SUSPECT, __ATOMIC_SEQ_CST);
}

static uint8_t suspicionOf(uint8_t state)
{
    return (state == BYTE_OUTSIDE ? PAGE_EDGE : 0) | (state == BYTE_UNWRITTEN ? PAGE_UNWRITTEN : 0) |
           (state >= BYTE_STALE ? PAGE_STALE : 0);
}

void refreshFlags(uintptr_t page)
{
    const uint8_t *states = viewOf(VIEW_STATES, pageOf(page));
    uint8_t flags = 0;
    for (size_t at = 0; at < PAGE_BYTES; at++)
        flags |= suspicionOf(states[at]);
    replaceSuspicions(page, flags);
}

void setStates(Range range, ByteState state)
{
    FOR_EACH_PART (part, range) {
        uint8_t *states = viewOf(VIEW_STATES, part.begin);
        if (sizeOf(part) == PAGE_BYTES && (*flagsOf(part.begin) & (PAGE_LIVE | PAGE_SUSPECT)) == PAGE_LIVE &&
            state == BYTE_VALID)
            continue;
        memset(states, state, sizeOf(part));
        refreshFlags(part.begin);
    }
}

void fillAsUnwritten(Range buffer)
{
    Range pages = pagesOf(buffer);
    for (View view = VIEW_OPEN; view <= VIEW_STATES; view++)
        madvise(viewOf(view, pages.begin), sizeOf(pages), MADV_POPULATE_WRITE);
    uint32_t *bytes = (uint32_t *)viewOf(VIEW_OPEN, pages.begin),
             *snapshot = (uint32_t *)viewOf(VIEW_SNAPSHOT, pages.begin);
    for (size_t at = 0; at < sizeOf(pages) / sizeof *bytes; at++)
        bytes[at] = snapshot[at] = POISON;
    setStates(buffer, BYTE_UNWRITTEN);
}

void resumeWatching(Range range)
{
    FOR_EACH_PART (page, pagesOf(range)) {
        uint8_t *flags = flagsOf(page.begin), *states = viewOf(VIEW_STATES, page.begin);
        if ((*flags & PAGE_UNWATCHED) && (*flags & PAGE_STALE)) {
            for (size_t at = 0; at < PAGE_BYTES; at++)
                states[at] = states[at] >= BYTE_STALE ? BYTE_VALID : states[at];
            refreshFlags(page.begin);
        }
        *flags &= (uint8_t)~PAGE_UNWATCHED;
    }
}
