/* Records the program's heap blocks, with the sizes that it asked for. */
#include "check/tool/links.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

/* A block's value in the index is its size, times four, and these. */
enum { BLOCK_PRESENT = 1, BLOCK_FOUND = 2, BLOCK_FLAG_BITS = 2 };

static pthread_mutex_t heapLock = PTHREAD_MUTEX_INITIALIZER;
static Index blocks;
/* The index allocates too. */
static THREAD_LOCAL bool holdsHeapLock;

static void lockHeap(void)
{
    holdsHeapLock = true;
    pthread_mutex_lock(&heapLock);
}

static void unlockHeap(void)
{
    pthread_mutex_unlock(&heapLock);
    holdsHeapLock = false;
}

__attribute__((constructor)) static void watchForks(void)
{
    pthread_atfork(lockHeap, unlockHeap, unlockHeap);
}

static uintptr_t takeBlock(uintptr_t begin)
{
    uintptr_t value = (uintptr_t)findExactly(&blocks, begin);
    if (value)
        removeKey(&blocks, begin);
    return value;
}

static void *noteBlock(void *block, size_t size)
{
    if (!block || isInChecker || holdsHeapLock)
        return block;
    lockHeap();
    takeBlock((uintptr_t)block);
    insertKey(&blocks, (uintptr_t)block, (void *)(size << BLOCK_FLAG_BITS | BLOCK_PRESENT));
    unlockHeap();
    return block;
}

/* Returns its size. */
static size_t forgetBlock(void *block)
{
    if (!block || holdsHeapLock)
        return 0;
    lockHeap();
    uintptr_t value = takeBlock((uintptr_t)block);
    unlockHeap();
    size_t size = value >> BLOCK_FLAG_BITS;
    if ((value & BLOCK_FOUND) && !isInChecker) {
        enterChecker();
        onHostBlockFreed((Range){(uintptr_t)block, (uintptr_t)block + size});
        leaveChecker();
    }
    return size;
}

HostBlock findHeapBlock(uintptr_t address)
{
    lockHeap();
    IndexHit hit = findAtOrBelow(&blocks, address);
    Range range = {hit.key, hit.key + ((uintptr_t)hit.value >> BLOCK_FLAG_BITS)};
    bool isFound = hit.value && (address < range.end || address == range.begin);
    if (isFound)
        insertKey(&blocks, hit.key, (void *)(takeBlock(hit.key) | BLOCK_FOUND));
    unlockHeap();
    return isFound ? (HostBlock){range, NULL, true} : (HostBlock){0};
}

EXPORT void *malloc(size_t size)
{
    return noteBlock(NEXT(malloc)(size), size);
}

EXPORT void *calloc(size_t count, size_t size)
{
    return noteBlock(NEXT(calloc)(count, size), count * size);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return noteBlock(NEXT(aligned_alloc)(alignment, size), size);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    return noteBlock(NEXT(memalign)(alignment, size), size);
}

EXPORT void *valloc(size_t size)
{
    return noteBlock(NEXT(valloc)(size), size);
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = NEXT(posix_memalign)(block, alignment, size);
    noteBlock(error ? NULL : *block, size);
    return error;
}

EXPORT void *realloc(void *block, size_t size)
{
    size_t oldSize = forgetBlock(block);
    void *resized = NEXT(realloc)(block, size);
    if (!resized && size && oldSize)
        noteBlock(block, oldSize);
    return noteBlock(resized, size);
}

EXPORT void free(void *block)
{
    forgetBlock(block);
    NEXT(free)(block);
}
