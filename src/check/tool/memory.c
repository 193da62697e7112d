/* The stand-in plugin's allocations and copies. This process does them itself, through the open view. What they mean to
 * the checker follows from the core's events; see transfers.c. */
#include "check/tool/buffers.h"
#include "check/tool/host.h"

#include <string.h>
#include <unistd.h>

/* Such a directive has been watched before, when its storage got addresses that nothing else would have. */
static bool isUnwatchedRepeat(void)
{
    return runningConstruct && !isConstructWatched;
}

/* Both processes can use the open view, so that serves as pinned and managed memory. */
static FerryStatus allocate(FerryDevice *device, FerryMemoryKind kind, size_t size, void **address)
{
    (void)device;
    if (isForkedChild)
        return lockDevice();
    size_t memoryBytes = (size_t)sysconf(_SC_PHYS_PAGES) * PAGE_BYTES;
    enterChecker();
    uintptr_t home = takeValueStorage(size);
    if (!home && size <= memoryBytes)
        home = takeStorage(size, isUnwatchedRepeat());
    leaveChecker();
    *address = kind == FERRY_MEMORY_DEVICE ? (void *)home : viewOf(VIEW_OPEN, home);
    return home ? FERRY_OK : core->fail(FERRY_OUT_OF_MEMORY, "the machine has no room for %zu bytes", size);
}

static FerryStatus release(FerryDevice *device, FerryMemoryKind kind, void *address, size_t size)
{
    (void)device, (void)size;
    enterChecker();
    uintptr_t home = (uintptr_t)address - (kind == FERRY_MEMORY_DEVICE ? 0 : VIEW_BYTES);
    if (!isForkedChild && isValueStorage(home))
        releaseValueStorage(home);
    else if (!isForkedChild)
        releaseStorage(home, isUnwatchedRepeat());
    leaveChecker();
    return FERRY_OK;
}

static bool isPinned(FerryDevice *device, const void *address, size_t size)
{
    (void)device, (void)size;
    return isInGuardedView((uintptr_t)address - VIEW_BYTES);
}

/* Where this process can reach the address. Null for memory that only the device process has, as from a kernel's
 * malloc. */
static uint8_t *reach(const void *address, bool isOnHost, View view)
{
    uintptr_t home = isOnHost ? 0 : homeOf((uintptr_t)address);
    return home ? viewOf(view, home) : isOnHost || isPinned(NULL, address, 1) ? (uint8_t *)address : NULL;
}

static FerryStatus copyRemotely(FerryCopy row)
{
    TRY(lockDevice());
    CHANNEL->copy = row;
    FerryStatus status = ask(ASK_COPY);
    unlockDevice();
    return status;
}

static FerryStatus copyRows(const FerryCopy *copy, bool isToHost, bool isFromHost)
{
    if (isForkedChild)
        return lockDevice();
    for (size_t row = 0; row < copy->rows; row++) {
        char *target = (char *)copy->to + row * copy->toPitch;
        const char *source = (const char *)copy->from + row * copy->fromPitch;
        uint8_t *to = reach(target, isToHost, VIEW_OPEN), *snapshot = reach(target, isToHost, VIEW_SNAPSHOT);
        const uint8_t *from = reach(source, isFromHost, VIEW_OPEN);
        if (!to || !from) {
            TRY(copyRemotely((FerryCopy){.to = target, .from = source, .width = copy->width}));
            continue;
        }
        /* Holds the lock over the copy and its snapshot, or a comparison would take the copy for a kernel's work. */
        enterChecker();
        /* Another transfer may have closed a page that it shares with this one. */
        uintptr_t host = (uintptr_t)(isToHost ? to : from);
        openPagesOf((Range){host, host + copy->width});
        memmove(to, from, copy->width);
        if (snapshot != to)
            memcpy(snapshot, to, copy->width);
        leaveChecker();
    }
    return FERRY_OK;
}

static FerryStatus copyToDevice(FerryQueue *queue, const FerryCopy *copy)
{
    (void)queue;
    return copyRows(copy, false, true);
}

static FerryStatus copyFromDevice(FerryQueue *queue, const FerryCopy *copy)
{
    (void)queue;
    return copyRows(copy, true, false);
}

static FerryStatus copyBetween(FerryQueue *queue, FerryDevice *target, const FerryCopy *copy)
{
    (void)queue, (void)target;
    return copyRows(copy, false, false);
}

static FerryStatus fill(FerryQueue *queue, void *address, uint8_t value, size_t size)
{
    (void)queue;
    TRY(lockDevice());
    CHANNEL->range = (Range){(uintptr_t)address, (uintptr_t)address + size};
    CHANNEL->number = value;
    FerryStatus status = ask(ASK_FILL);
    unlockDevice();
    return status;
}

void addMemoryCalls(FerryPlugin *plugin)
{
    plugin->allocate = allocate;
    plugin->release = release;
    plugin->isPinned = isPinned;
    plugin->copyToDevice = copyToDevice;
    plugin->copyFromDevice = copyFromDevice;
    plugin->copyBetween = copyBetween;
    plugin->fill = fill;
}
