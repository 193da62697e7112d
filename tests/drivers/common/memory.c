#include "memory.h"

#include "calls.h"
#include "runner.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { ALIGNMENT = 256, PAGE = 4096, RUBBISH = 0xA5, MAX_RUBBISH = 4 << 20, MAX_GUARDS = 64 };

typedef struct {
    char *begin;
    size_t size;
} Guard;

typedef struct {
    /* Two views of the same pages: the addresses that are handed out, and the ones that copies use. */
    char *front;
    char *back;
    size_t size;
    size_t next; /* addresses are reused as late as possible, so that a stale one is noticed */
    size_t highWater;
    uint64_t bytesInUse;
    int openers;
    Guard guards[MAX_GUARDS];
} Arena;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards everything below */
static Arena arenas[MAX_DEVICES];
static void *regions;
static bool exiting;

static int compareRegions(const void *left, const void *right)
{
    const Region *a = left, *b = right;
    if (a->begin + a->size <= b->begin)
        return -1;
    return b->begin + b->size <= a->begin;
}

static Region *lookUp(const void *address, size_t size)
{
    Region key = {.begin = (char *)address, .size = MAX(size, 1)};
    Region **node = (Region **)tfind(&key, &regions, compareRegions);
    return node ? *node : NULL;
}

static void insert(int device, RegionKind kind, void *begin, size_t size)
{
    Region *region = allocateOrAbort(sizeof *region);
    *region = (Region){.begin = begin, .size = MAX(size, 1), .kind = kind, .device = device};
    tsearch(region, &regions, compareRegions);
}

static bool isWithin(const void *address, const char *begin, size_t size)
{
    return (uintptr_t)address - (uintptr_t)begin < size;
}

static void applyProtection(Arena *arena)
{
    int protection = arena->openers || exiting ? PROT_READ | PROT_WRITE : PROT_NONE;
    if (arena->highWater)
        mprotect(arena->front, arena->highWater, protection);
    for (Guard *guard = arena->guards; guard < arena->guards + MAX_GUARDS; guard++)
        if (guard->begin)
            mprotect(guard->begin, guard->size, protection);
}

static void createArena(Arena *arena)
{
    size_t size = roundup(2 * deviceMemoryBytes() + (1 << 30), PAGE);
    int file = memfd_create("device memory", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)size) != 0)
        misuse("cannot create device memory");
    arena->front = mmap(NULL, size, PROT_NONE, MAP_SHARED | MAP_NORESERVE, file, 0);
    arena->back = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0);
    if (arena->front == MAP_FAILED || arena->back == MAP_FAILED)
        misuse("cannot map device memory");
    close(file);
    madvise(arena->front, size, MADV_DONTDUMP);
    madvise(arena->back, size, MADV_DONTDUMP);
    arena->size = size;
    watchFaults();
}

static char *findSpace(Arena *arena, size_t size)
{
    for (int laps = 0; laps < 2;) {
        size_t offset = roundup(arena->next, 2 * (size_t)ALIGNMENT) + ALIGNMENT;
        if (offset + size > arena->size) {
            arena->next = 0;
            laps++;
            continue;
        }
        const Region *obstacle = lookUp(arena->front + offset, size);
        arena->next = obstacle ? (size_t)(obstacle->begin - arena->front) + obstacle->size : offset + size;
        if (!obstacle)
            return arena->front + offset;
    }
    return NULL;
}

static uint64_t bytesFreeIn(const Arena *arena)
{
    uint64_t held = arena->bytesInUse + readSetting("TEST_DRIVER_OTHERS", 0);
    return deviceMemoryBytes() - MIN(held, deviceMemoryBytes());
}

static char *allocateOnDevice(Arena *arena, RegionKind kind, size_t size)
{
    if (kind == REGION_DEVICE && size > bytesFreeIn(arena))
        return NULL;
    if (!arena->size)
        createArena(arena);
    char *begin = findSpace(arena, size);
    if (!begin)
        return NULL;
    arena->bytesInUse += kind == REGION_DEVICE ? size : 0;
    arena->highWater = MAX(arena->highWater, roundup(arena->next, PAGE));
    if (arena->openers || exiting)
        applyProtection(arena);
    return begin;
}

static char *allocateOnHost(size_t size)
{
    char *begin = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return begin == MAP_FAILED ? NULL : begin;
}

void *allocateRegion(int device, RegionKind kind, size_t size)
{
    size = MAX(size, 1);
    pthread_mutex_lock(&lock);
    char *begin = kind & REGION_ON_DEVICE ? allocateOnDevice(&arenas[device], kind, size) : allocateOnHost(size);
    if (begin)
        insert(device, kind, begin, size);
    pthread_mutex_unlock(&lock);
    if (begin)
        fillMemory(begin, RUBBISH, MIN(size, MAX_RUBBISH));
    return begin;
}

bool addRegion(int device, RegionKind kind, void *begin, size_t size)
{
    pthread_mutex_lock(&lock);
    bool isNew = !lookUp(begin, size);
    if (isNew)
        insert(device, kind, begin, size);
    pthread_mutex_unlock(&lock);
    return isNew;
}

/* Whatever still reads the range afterwards gets wrong values. */
static void discardOnDevice(Arena *arena, const Region *region)
{
    size_t begin = region->begin - arena->front, end = begin + region->size;
    size_t firstPage = MIN(roundup(begin, PAGE), end), lastPage = MAX(end / PAGE * PAGE, firstPage);
    memset(arena->back + begin, RUBBISH, firstPage - begin);
    madvise(arena->back + firstPage, lastPage - firstPage, MADV_REMOVE);
    memset(arena->back + lastPage, RUBBISH, end - lastPage);
    arena->bytesInUse -= region->kind == REGION_DEVICE ? region->size : 0;
}

void releaseRegion(const char *call, unsigned kinds, void *begin)
{
    pthread_mutex_lock(&lock);
    Region *region = lookUp(begin, 1);
    if (!region || region->begin != begin || !(region->kind & kinds))
        misuse("%s: %p is not the start of a live allocation of the right kind", call, begin);
    tdelete(region, &regions, compareRegions);
    if (region->kind & (REGION_PINNED | REGION_MANAGED))
        munmap(begin, region->size);
    else if (region->kind & REGION_ON_DEVICE &&
             isWithin(begin, arenas[region->device].front, arenas[region->device].size))
        discardOnDevice(&arenas[region->device], region);
    free(region);
    pthread_mutex_unlock(&lock);
}

void setRegionFlags(const void *begin, uint64_t flags)
{
    pthread_mutex_lock(&lock);
    Region *region = lookUp(begin, 1);
    if (!region)
        misuse("%p is not known memory", begin);
    region->flags = flags;
    pthread_mutex_unlock(&lock);
}

bool findRegion(const void *address, size_t size, Region *region)
{
    pthread_mutex_lock(&lock);
    const Region *found = lookUp(address, size);
    if (found)
        *region = *found;
    pthread_mutex_unlock(&lock);
    return found;
}

Region requireRegion(const char *call, unsigned kinds, const void *address, size_t size)
{
    Region region;
    if (!findRegion(address, 1, &region) || !(region.kind & kinds))
        misuse("%s: %p is not live %s memory", call, address,
               !(kinds & REGION_ON_HOST)     ? "device"
               : !(kinds & REGION_ON_DEVICE) ? "pinned"
                                             : "device or pinned");
    if (size > (size_t)(region.begin + region.size - (const char *)address))
        misuse("%s: %zu bytes at %p overrun the allocation of %zu bytes at %p", call, size, address, region.size,
               (void *)region.begin);
    return region;
}

uint64_t deviceBytesFree(int device)
{
    pthread_mutex_lock(&lock);
    uint64_t bytes = bytesFreeIn(&arenas[device]);
    pthread_mutex_unlock(&lock);
    return bytes;
}

static void addAllocatedBytes(const void *node, VISIT visit, void *sum)
{
    const Region *region = *(Region *const *)node;
    if ((visit == postorder || visit == leaf) && region->kind & (REGION_DEVICE | REGION_PINNED | REGION_MANAGED))
        *(uint64_t *)sum += region->size;
}

uint64_t testDriverBytesAllocated(void)
{
    uint64_t bytes = 0;
    pthread_mutex_lock(&lock);
    twalk_r(regions, addAllocatedBytes, &bytes);
    pthread_mutex_unlock(&lock);
    return bytes;
}

static void countOpeners(int device, int change)
{
    Arena *arena = &arenas[device];
    pthread_mutex_lock(&lock);
    arena->openers += change;
    if (arena->openers == (change > 0))
        applyProtection(arena);
    pthread_mutex_unlock(&lock);
}

void openDeviceMemory(int device)
{
    countOpeners(device, 1);
}

void closeDeviceMemory(int device)
{
    countOpeners(device, -1);
}

typedef struct {
    char *address;
    int openedDevice; /* -1 if none */
} Access;

static Access beginAccess(const void *address)
{
    Region region;
    if (!findRegion(address, 1, &region) || !(region.kind & REGION_ON_DEVICE))
        return (Access){(char *)address, -1};
    const Arena *arena = &arenas[region.device];
    if (isWithin(address, arena->front, arena->size))
        return (Access){arena->back + ((const char *)address - arena->front), -1};
    openDeviceMemory(region.device);
    return (Access){(char *)address, region.device};
}

static void endAccess(Access access)
{
    if (access.openedDevice >= 0)
        closeDeviceMemory(access.openedDevice);
}

void copyMemory(void *to, const void *from, size_t size)
{
    Access target = beginAccess(to), source = beginAccess(from);
    memmove(target.address, source.address, size);
    endAccess(source);
    endAccess(target);
}

void fillMemory(void *address, uint8_t value, size_t size)
{
    Access target = beginAccess(address);
    memset(target.address, value, size);
    endAccess(target);
}

static Guard *findGuard(Arena *arena, const void *begin)
{
    for (Guard *guard = arena->guards; guard < arena->guards + MAX_GUARDS; guard++)
        if (guard->begin == begin)
            return guard;
    misuse("more than %d modules are loaded on one device", MAX_GUARDS);
}

void guardPages(int device, void *begin, size_t size)
{
    watchFaults();
    pthread_mutex_lock(&lock);
    *findGuard(&arenas[device], NULL) = (Guard){begin, size};
    applyProtection(&arenas[device]);
    pthread_mutex_unlock(&lock);
}

void unguardPages(int device, void *begin)
{
    pthread_mutex_lock(&lock);
    Guard *guard = findGuard(&arenas[device], begin);
    mprotect(guard->begin, guard->size, PROT_READ | PROT_WRITE);
    *guard = (Guard){0};
    pthread_mutex_unlock(&lock);
}

bool isProtectedAddress(const void *address)
{
    for (const Arena *arena = arenas; arena < arenas + MAX_DEVICES; arena++) {
        if (isWithin(address, arena->front, arena->size))
            return true;
        for (const Guard *guard = arena->guards; guard < arena->guards + MAX_GUARDS; guard++)
            if (isWithin(address, guard->begin, guard->size))
                return true;
    }
    return false;
}

/* The leak sanitizer reads the data of every loaded object once the destructors have run. */
__attribute__((destructor)) static void openEverything(void)
{
    if (isForkedChild())
        return;
    pthread_mutex_lock(&lock);
    exiting = true;
    for (Arena *arena = arenas; arena < arenas + MAX_DEVICES; arena++)
        applyProtection(arena);
    pthread_mutex_unlock(&lock);
}
