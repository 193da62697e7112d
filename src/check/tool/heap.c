/* Records the program's heap blocks, with the sizes that it asked for. Only a page that no other block shares can
 * be closed. So a block of a page or more lies within a larger allocation, its room, and the first small blocks get
 * a page each. */
#include "check/tool/buffers.h"
#include "support/loaded.h"

#include <malloc.h>
#include <pthread.h>
#include <string.h>

/* A block's value in the index holds three flags, its distance from the start of its room (its lead), and its size. */
enum { BLOCK_PRESENT = 1, BLOCK_FOUND = 2, BLOCK_ALONE = 4, BLOCK_LEAD_SHIFT = 3, BLOCK_SIZE_SHIFT = 15 };
enum { SMALL_BLOCK_PAGES = 4096 };

static pthread_mutex_t heapLock = PTHREAD_MUTEX_INITIALIZER;
static Index blocks;
static bool hasLibgomp;
/* The index itself calls malloc, and those calls must not be recorded. */
THREAD_LOCAL bool holdsHeapLock;
/* The lock is taken for the whole fork, during which other libraries' handlers may free their blocks. */
static THREAD_LOCAL bool isForking;

static void lockHeap(void)
{
    holdsHeapLock = true;
    if (!isForking)
        pthread_mutex_lock(&heapLock);
}

static void unlockHeap(void)
{
    if (!isForking)
        pthread_mutex_unlock(&heapLock);
    holdsHeapLock = false;
}

static void beforeFork(void)
{
    pthread_mutex_lock(&heapLock);
    isForking = true;
}

static void afterFork(void)
{
    isForking = false;
    pthread_mutex_unlock(&heapLock);
}

static bool isLibgomp(void *unused, const LoadedObject *object)
{
    (void)unused;
    return strstr(object->path, "libgomp") != NULL;
}

/* The checker starts only at a GCC program's first directive, by when its arrays have been allocated. */
__attribute__((constructor)) static void lookForLibgomp(void)
{
    hasLibgomp = searchLoadedObjects(isLibgomp, NULL);
}

__attribute__((constructor)) static void watchForks(void)
{
    pthread_atfork(beforeFork, afterFork, afterFork);
}

static uintptr_t takeBlock(uintptr_t begin)
{
    uintptr_t value = (uintptr_t)findExactly(&blocks, begin);
    if (value)
        removeKey(&blocks, begin);
    return value;
}

static size_t sizeIn(uintptr_t value)
{
    return value >> BLOCK_SIZE_SHIFT;
}

static size_t leadIn(uintptr_t value)
{
    return (value >> BLOCK_LEAD_SHIFT) % PAGE_BYTES;
}

static bool isProgramsCall(void)
{
    return !isInChecker && !holdsHeapLock;
}

static bool isLarge(size_t size)
{
    return size >= PAGE_BYTES && size <= PTRDIFF_MAX;
}

/* What to ask the allocator for. */
static size_t roomFor(size_t size)
{
    return isProgramsCall() && isLarge(size) ? size + 2 * PAGE_BYTES : size;
}

static char *placeIn(char *room, size_t size)
{
    return roomFor(size) > size ? (char *)alignUp((uintptr_t)room, PAGE_BYTES) : room;
}

static void *recordBlock(void *block, size_t size, size_t lead, bool isAlone)
{
    uintptr_t value = size << BLOCK_SIZE_SHIFT | lead << BLOCK_LEAD_SHIFT | (isAlone ? BLOCK_ALONE : 0) | BLOCK_PRESENT;
    lockHeap();
    takeBlock((uintptr_t)block);
    insertKey(&blocks, (uintptr_t)block, (void *)value);
    unlockHeap();
    return block;
}

/* Returns the block that the program gets. */
static void *noteBlock(char *room, size_t size)
{
    if (!room || !isProgramsCall())
        return room;
    char *block = placeIn(room, size);
    return recordBlock(block, size, (size_t)(block - room), isLarge(size));
}

/* An allocator gives a freed block to the next request of its size, and a mapping that was left on it then does harm.
 * Blocks with pages of their own would hide that, so the latest few such blocks are kept for those requests. */
enum { KEPT_BLOCKS = 4, SIZE_STEP = 16 };
static struct {
    char *block;
    uintptr_t value;
} keptBlocks[KEPT_BLOCKS];

/* Returns the room of the one that it replaces, if any. */
static void *keepBlock(char *block, uintptr_t value)
{
    static size_t next;
    lockHeap();
    size_t at = next++ % KEPT_BLOCKS;
    char *oldRoom = keptBlocks[at].block ? keptBlocks[at].block - leadIn(keptBlocks[at].value) : NULL;
    keptBlocks[at].value = value;
    STORE(keptBlocks[at].block, block);
    unlockHeap();
    return oldRoom;
}

static void *takeKeptBlock(size_t size)
{
    for (size_t at = 0; at < KEPT_BLOCKS && size && isProgramsCall() && !isInRuntime; at++) {
        if (!LOAD(keptBlocks[at].block))
            continue;
        lockHeap();
        uintptr_t value = keptBlocks[at].value;
        char *block = alignUp(sizeIn(value), SIZE_STEP) == alignUp(size, SIZE_STEP) ? keptBlocks[at].block : NULL;
        if (block)
            STORE(keptBlocks[at].block, NULL);
        unlockHeap();
        if (block)
            return recordBlock(block, size, leadIn(value), true);
    }
    return NULL;
}

/* Null if it is to be allocated as usual. */
static void *takeOwnPage(size_t size)
{
    static size_t taken;
    void *kept = takeKeptBlock(size);
    if (kept)
        return kept;
    if (!size || size >= PAGE_BYTES || !(LOAD(counters) || hasLibgomp) || isInRuntime || !isProgramsCall() ||
        LOAD(taken) >= SMALL_BLOCK_PAGES)
        return NULL;
    FETCH_ADD(taken, 1);
    void *page = NEXT(aligned_alloc)(PAGE_BYTES, PAGE_BYTES);
    return page ? recordBlock(page, size, 0, true) : NULL;
}

/* Returns its value in the index, or zero. BLOCK_FOUND stays set only if it is still mapped. */
static uintptr_t forgetBlock(void *block)
{
    if (!block || holdsHeapLock)
        return 0;
    lockHeap();
    uintptr_t value = takeBlock((uintptr_t)block);
    unlockHeap();
    if ((value & BLOCK_FOUND) && !isInChecker) {
        enterChecker();
        bool isMapped = onHostBlockFreed((Range){(uintptr_t)block, (uintptr_t)block + sizeIn(value)});
        leaveChecker();
        if (isMapped)
            return value;
    }
    return value & ~(uintptr_t)BLOCK_FOUND;
}

HostBlock findHeapBlock(uintptr_t address)
{
    if (holdsHeapLock) /* a signal has interrupted malloc */
        return (HostBlock){0};
    lockHeap();
    IndexHit hit = findAtOrBelow(&blocks, address);
    Range range = {hit.key, hit.key + sizeIn((uintptr_t)hit.value)};
    bool isFound = hit.value && (address < range.end || address == range.begin);
    if (isFound)
        insertKey(&blocks, hit.key, (void *)(takeBlock(hit.key) | BLOCK_FOUND));
    unlockHeap();
    return isFound ? (HostBlock){range, NULL, true, ((uintptr_t)hit.value & BLOCK_ALONE) != 0} : (HostBlock){0};
}

EXPORT void *malloc(size_t size)
{
    void *page = takeOwnPage(size);
    return page ? page : noteBlock(NEXT(malloc)(roomFor(size)), size);
}

EXPORT void *calloc(size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size))
        size = SIZE_MAX;
    void *page = takeOwnPage(size);
    return page ? memset(page, 0, size) : noteBlock(NEXT(calloc)(1, roomFor(size)), size);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return noteBlock(NEXT(aligned_alloc)(alignment, roomFor(size)), size);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    return noteBlock(NEXT(memalign)(alignment, roomFor(size)), size);
}

EXPORT void *valloc(size_t size)
{
    return noteBlock(NEXT(valloc)(roomFor(size)), size);
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = NEXT(posix_memalign)(block, alignment, roomFor(size));
    if (!error)
        *block = noteBlock(*block, size);
    return error;
}

EXPORT size_t malloc_usable_size(void *block)
{
    lockHeap();
    uintptr_t value = (uintptr_t)findExactly(&blocks, (uintptr_t)block);
    unlockHeap();
    return value ? sizeIn(value) : NEXT(malloc_usable_size)(block);
}

EXPORT void *realloc(void *block, size_t size)
{
    uintptr_t old = forgetBlock(block);
    char *oldRoom = (char *)block - leadIn(old);
    size_t kept = minSize(size, old || !block ? sizeIn(old) : NEXT(malloc_usable_size)(block));
    char *room = NEXT(realloc)(oldRoom, size ? maxSize(roomFor(size), leadIn(old) + kept) : 0);
    if (!room && size && old)
        noteBlock(oldRoom, sizeIn(old));
    if (room && placeIn(room, size) != room + leadIn(old))
        memmove(placeIn(room, size), room + leadIn(old), kept);
    return noteBlock(room, size);
}

EXPORT void free(void *block)
{
    uintptr_t value = forgetBlock(block);
    bool isKept = (value & BLOCK_FOUND) && (value & BLOCK_ALONE);
    NEXT(free)(isKept ? keepBlock(block, value) : (char *)block - leadIn(value));
}
