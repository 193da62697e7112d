#include "check/tool/storage.h"

#include "support/index.h"

#include <string.h>
#include <sys/mman.h>

#define FIRST_HOME (GUARDED_BEGIN + 16384 * MIB)
#define SMALLEST_GAP MIB
/* Addresses are reused once this many bytes of them have been handed out, or page tables would grow for ever. */
#define QUARANTINE_BYTES (65536 * MIB)
#define BLOCK_ALIGNMENT ((size_t)256)
/* Each block with pages of its own costs page tables, and two of the 65,530 mappings that Linux allows a process.
 * Beyond this many, the smaller ones share pages, each with a margin on both sides. */
enum { MOST_SPACED_BLOCKS = 4096 };
#define LARGEST_PACKED_BLOCK (256 * KIB)
#define PACKED_MARGIN (BLOCK_ALIGNMENT / 2)
enum { MOST_SPARES = 64 };
#define MOST_SPARE_BYTES (256 * MIB)

typedef struct {
    Range bytes;     /* whole pages, or for a packed block its own bytes and margins */
    Range claim;     /* with its gaps */
    Range variables; /* for an image: where its variables, whose home this is, lie in the device process */
    bool hasMemory;  /* from an earlier use */
} Block;

static Index blocks;      /* by the beginning of their claims */
static Index imageBlocks; /* by the beginning of their variables */
static Slab records;
static size_t claimedBytes, blockCount;
static Range closing[CLOSING_LIMIT];
static size_t closingCount;
/* Released blocks that still have their addresses and their memory, the oldest first. */
static Block *spares[MOST_SPARES];
static size_t spareCount, spareBytes;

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

/* The first free range from `from` on that begins at `offset` from a multiple of `alignment`. */
static uintptr_t findRoom(uintptr_t from, size_t size, size_t alignment, size_t offset)
{
    for (;;) {
        uintptr_t begin = alignUp(from - offset, alignment) + offset;
        const Block *last = findAtOrBelow(&blocks, begin + size - 1).value;
        if (!last || last->claim.end <= begin)
            return begin;
        from = last->claim.end;
    }
}

static Block *addBlock(size_t size, bool isPacked)
{
    static uintptr_t cursor = FIRST_HOME;
    if (size > VIEW_BYTES / 16)
        return NULL;
    size = isPacked ? alignUp(size, BLOCK_ALIGNMENT) + 2 * PACKED_MARGIN : alignUp(size, PAGE_BYTES);
    size_t gap = isPacked ? 0 : maxSize(SMALLEST_GAP / 2, 2 * size), whole = size + 2 * gap;
    if (cursor - FIRST_HOME > minSize(QUARANTINE_BYTES + 4 * claimedBytes, VIEW_BYTES / 2))
        cursor = FIRST_HOME;
    uintptr_t begin =
        isPacked ? findRoom(cursor, whole, BLOCK_ALIGNMENT, PACKED_MARGIN) : findRoom(cursor, whole, PAGE_BYTES, 0);
    if (!isInGuardedView(begin + whole))
        return NULL;
    cursor = begin + whole;
    claimedBytes += whole;
    blockCount++;
    Block *block = takeRecord(&records, sizeof *block);
    *block = (Block){.bytes = {begin + gap, begin + gap + size}, .claim = {begin, cursor}};
    insertKey(&blocks, begin, block);
    requestClosing(pagesOf(block->bytes));
    return block;
}

static Block *removeSpare(size_t at)
{
    Block *block = spares[at];
    spareBytes -= sizeOf(block->bytes);
    memmove((void *)&spares[at], (const void *)&spares[at + 1], (--spareCount - at) * sizeof(Block *));
    return block;
}

static Block *takeSpare(size_t size)
{
    for (size_t at = 0; at < spareCount; at++)
        if (sizeOf(spares[at]->bytes) == alignUp(size, PAGE_BYTES))
            return removeSpare(at);
    return NULL;
}

uintptr_t takeStorage(size_t size, bool mayReuse)
{
    const Block *spare = mayReuse ? takeSpare(size) : NULL;
    bool isPacked = !spare && blockCount >= MOST_SPACED_BLOCKS && size <= LARGEST_PACKED_BLOCK;
    const Block *block = spare ? spare : addBlock(size, isPacked);
    if (!block)
        return 0;
    /* More accesses stray past the end than before the beginning, so the end lies next to the unmapped gap. */
    return isPacked ? block->bytes.begin + PACKED_MARGIN : block->bytes.end - alignUp(size, BLOCK_ALIGNMENT);
}

Range surroundingsOf(uintptr_t home)
{
    const Block *block = findAtOrBelow(&blocks, home).value;
    return block->bytes;
}

static bool isPageClaimed(uintptr_t page)
{
    const Block *last = findAtOrBelow(&blocks, page + PAGE_BYTES - 1).value;
    return last && last->claim.end > page;
}

static void erase(Range bytes)
{
    Range pages = pagesOf(bytes);
    if (isPageClaimed(pages.begin)) {
        setStates(partOnPage(bytes, pages.begin), BYTE_OUTSIDE);
        pages.begin += PAGE_BYTES;
    }
    if (sizeOf(pages) && isPageClaimed(pages.end - PAGE_BYTES)) {
        pages.end -= PAGE_BYTES;
        setStates(partOnPage(bytes, pages.end), BYTE_OUTSIDE);
    }
    for (View view = VIEW_OPEN; sizeOf(pages) && view <= VIEW_STATES; view++)
        madvise(viewOf(view, pages.begin), sizeOf(pages), MADV_REMOVE);
    memset(flagsOf(pages.begin), 0, sizeOf(pages) / PAGE_BYTES);
}

static void removeBlock(Block *block)
{
    removeKey(&blocks, block->claim.begin);
    erase(block->bytes);
    claimedBytes -= sizeOf(block->claim);
    blockCount--;
    recycleRecord(&records, block);
}

static void keepAsSpare(Block *block)
{
    memset(viewOf(VIEW_STATES, block->bytes.begin), BYTE_OUTSIDE, sizeOf(block->bytes));
    memset(flagsOf(block->bytes.begin), 0, sizeOf(block->bytes) / PAGE_BYTES);
    spareBytes += sizeOf(block->bytes);
    while (spareCount == MOST_SPARES || spareBytes > MOST_SPARE_BYTES)
        removeBlock(removeSpare(0));
    block->hasMemory = true;
    spares[spareCount++] = block;
}

void releaseStorage(uintptr_t home, bool mayReuse)
{
    Block *block = findAtOrBelow(&blocks, home).value;
    requestClosing(pagesOf(block->bytes));
    bool hasOwnPages = block->claim.begin < block->bytes.begin;
    if (mayReuse && hasOwnPages && sizeOf(block->bytes) <= MOST_SPARE_BYTES)
        keepAsSpare(block);
    else
        removeBlock(block);
}

uintptr_t addImageStorage(Range variables, bool isNamedByHome)
{
    Block *block = addBlock(sizeOf(variables), false);
    if (!block)
        return 0;
    block->variables = isNamedByHome ? block->bytes : variables;
    insertKey(&imageBlocks, block->variables.begin, block);
    setStates(block->bytes, BYTE_VALID);
    return block->bytes.begin;
}

bool isImageStorage(uintptr_t home)
{
    const Block *block = findAtOrBelow(&blocks, home).value;
    return block && block->variables.end;
}

void removeImageStorage(uintptr_t home)
{
    const Block *block = findAtOrBelow(&blocks, home).value;
    removeKey(&imageBlocks, block->variables.begin);
    releaseStorage(home, false);
}

uintptr_t homeOf(uintptr_t address)
{
    if (isInGuardedView(address))
        return address;
    const Block *block = findAtOrBelow(&imageBlocks, address).value;
    return block && isWithin(address, block->variables) ? block->bytes.begin + (address - block->variables.begin) : 0;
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
        if ((*flagsOf(part.begin) & (PAGE_LIVE | PAGE_SUSPECT)) == PAGE_LIVE && state == BYTE_VALID)
            continue;
        memset(states, state, sizeOf(part));
        if (sizeOf(part) == PAGE_BYTES)
            replaceSuspicions(part.begin, suspicionOf(state));
        else
            refreshFlags(part.begin);
    }
}

static bool holdsPoison(Range part)
{
    const uint32_t *words = (const uint32_t *)viewOf(VIEW_OPEN, alignUp(part.begin, sizeof POISON));
    uint32_t found = 0;
    for (size_t at = 0; at < sizeOf(part) / sizeof POISON; at++)
        found |= words[at] == POISON;
    return found;
}

void markCopiedPoison(Range range)
{
    const uint64_t twice = (uint64_t)POISON << 32 | POISON;
    FOR_EACH_PART (part, range) {
        if (CHANNEL->hasUsedPoison || !holdsPoison(part))
            continue;
        bool wasUnwritten = *flagsOf(part.begin) & PAGE_UNWRITTEN;
        for (uintptr_t at = alignUp(part.begin, sizeof POISON); at + sizeof twice <= part.end; at += sizeof POISON)
            if (memcmp(viewOf(VIEW_OPEN, at), &twice, sizeof twice) == 0)
                memset(viewOf(VIEW_STATES, at), BYTE_UNWRITTEN, sizeof twice);
        refreshFlags(part.begin);
        if (!wasUnwritten)
            __atomic_fetch_or(flagsOf(part.begin), PAGE_COPIED_UNWRITTEN, __ATOMIC_SEQ_CST);
    }
}

void beginAwaiting(Range range)
{
    FOR_EACH_PART (part, range) {
        uint8_t *states = viewOf(VIEW_STATES, part.begin);
        if (!(*flagsOf(part.begin) & PAGE_LIVE))
            break;
        for (size_t at = 0; at < sizeOf(part); at++)
            states[at] = states[at] == BYTE_VALID || states[at] == BYTE_UNWRITTEN ? BYTE_AWAITED : states[at];
        __atomic_fetch_or(flagsOf(part.begin), PAGE_STALE, __ATOMIC_SEQ_CST);
    }
}

void endAwaiting(Range range)
{
    FOR_EACH_PART (part, range) {
        if (!(*flagsOf(part.begin) & PAGE_STALE))
            continue;
        for (uintptr_t at = part.begin; at < part.end; at++) {
            uint8_t *state = viewOf(VIEW_STATES, at);
            bool isPoison = *(const uint32_t *)viewOf(VIEW_OPEN, at - at % sizeof POISON) == POISON;
            *state = *state != BYTE_AWAITED ? *state : isPoison ? BYTE_UNWRITTEN : BYTE_VALID;
        }
        refreshFlags(part.begin);
    }
}

void fillAsUnwritten(Range buffer)
{
    const Block *block = findAtOrBelow(&blocks, buffer.begin).value;
    Range pages = block->bytes;
    for (View view = VIEW_OPEN; !block->hasMemory && sizeOf(pages) > PAGE_BYTES && view <= VIEW_STATES; view++)
        madvise(viewOf(view, pageOf(pages.begin)), sizeOf(pagesOf(pages)), MADV_POPULATE_WRITE);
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
