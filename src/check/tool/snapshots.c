/* Finds what kernels and the host have changed, by comparing their bytes with snapshots. */
#include "check/tool/buffers.h"
#include "check/tool/host.h"

#include <string.h>

static uint64_t unwatchedKernels;
static uint64_t comparedAfter; /* how many had run when all buffers were last compared */

static uint8_t *hostSnapshotAt(const Buffer *buffer, uintptr_t host)
{
    return buffer->hostSnapshot + (host - buffer->host.begin);
}

static void copyToHostSnapshot(Buffer *buffer, Range host)
{
    FOR_EACH_PART (part, host)
        memcpy(hostSnapshotAt(buffer, part.begin), readableHost(part.begin), sizeOf(part));
}

/* A program may unmap memory that is still mapped to a device, or map addresses with nothing behind them. */
static void withHostMemory(void (*work)(Buffer *, Range), Buffer *buffer, Range range)
{
    sigjmp_buf escape;
    if (sigsetjmp(escape, 0) == 0) {
        faultEscape = &escape;
        work(buffer, range);
        faultEscape = NULL;
    } else {
        faultEscape = NULL;
        stopFollowingHost(buffer);
    }
}

static NOINLINE void readHost(uint8_t *to, Range host)
{
    FOR_EACH_PART (part, host)
        to = mempcpy(to, readableHost(part.begin), sizeOf(part));
}

bool tryToReadHost(void *to, Range host)
{
    sigjmp_buf escape;
    if (sigsetjmp(escape, 0) != 0) {
        faultEscape = NULL;
        return false;
    }
    faultEscape = &escape;
    readHost(to, host);
    faultEscape = NULL;
    return true;
}

void refreshHostSnapshot(Buffer *buffer, Range host)
{
    if (containsRange(host, buffer->host))
        buffer->snapshotAfter = unwatchedKernels;
    if (buffer->hostSnapshot)
        withHostMemory(copyToHostSnapshot, buffer, overlapOf(host, buffer->host));
}

void followHost(Buffer *buffer, Range host)
{
    buffer->hostSnapshot = resizeArray(NULL, sizeOf(host), 1);
    refreshHostSnapshot(buffer, host);
}

void markStale(uintptr_t home, const uint8_t *restrict now, const uint8_t *restrict before, size_t size)
{
    uint8_t *restrict states = viewOf(VIEW_STATES, home);
    for (size_t at = 0; at < size; at++)
        states[at] = now[at] != before[at] && states[at] != BYTE_UNWRITTEN ? BYTE_STALE : states[at];
    refreshFlags(home);
    refreshFlags(home + size - 1);
}

/* A declare-target variable is stale if the host changed it before the device started. Only words that still have
 * their initial value on the device count, since the two sides' constructors may rightly store different values. */
void compareWithInitialValue(Buffer *buffer, const uint8_t *hostInitial)
{
    for (size_t at = 0; buffer->hostSnapshot && hostInitial && at < sizeOf(buffer->host); at += sizeof(uint64_t)) {
        size_t size = minSize(sizeof(uint64_t), sizeOf(buffer->host) - at);
        if (memcmp(buffer->hostSnapshot + at, hostInitial + at, size) != 0 &&
            memcmp(viewOf(VIEW_OPEN, buffer->home + at), viewOf(VIEW_SNAPSHOT, buffer->home + at), size) == 0 &&
            memcmp(viewOf(VIEW_OPEN, buffer->home + at), hostInitial + at, size) == 0)
            markStale(buffer->home + at, buffer->hostSnapshot + at, hostInitial + at, size);
    }
    findDeviceChanges(buffer, (Range){0, sizeOf(buffer->device)}, false);
    requestClosingAll();
}

static void findHostChanges(Buffer *buffer, Range host)
{
    /* The host's change may be older than an unwatched kernel's write. If that write left the device's bytes as
     * they were, nothing shows it, and they would be taken for stale. */
    bool isHostNewer = buffer->snapshotAfter == unwatchedKernels || !buffer->wasChanged;
    FOR_EACH_PART (part, host) {
        const uint8_t *now = readableHost(part.begin);
        uint8_t *before = hostSnapshotAt(buffer, part.begin);
        if (memcmp(now, before, sizeOf(part)) == 0)
            continue;
        if (isHostNewer)
            markStale(homeOfHost(buffer, part.begin), now, before, sizeOf(part));
        memcpy(before, now, sizeOf(part));
    }
}

static bool hasEveryWordChanged(const Buffer *buffer, Range host)
{
    for (uintptr_t at = host.begin; at < host.end; at += sizeof(uint64_t)) {
        uintptr_t home = homeOfHost(buffer, at);
        if (memcmp(viewOf(VIEW_OPEN, home), viewOf(VIEW_SNAPSHOT, home), minSize(sizeof(uint64_t), host.end - at)) == 0)
            return false;
    }
    return true;
}

static bool mayClose(const Buffer *buffer, uintptr_t address)
{
    if (!isPageClosable(buffer, address))
        return false;
    /* The first or last page may hold a struct's other members, such as a file name that goes to a system call. */
    Range part = partOnPage(buffer->host, address);
    bool isAtEnd = part.begin == buffer->host.begin || part.end == buffer->host.end;
    return !isAtEnd || hasEveryWordChanged(buffer, part);
}

static void markHostCopy(Buffer *buffer, Range host)
{
    FOR_EACH_PART (part, host) {
        uintptr_t home = homeOfHost(buffer, part.begin);
        const uint8_t *device = viewOf(VIEW_OPEN, home), *deviceBefore = viewOf(VIEW_SNAPSHOT, home);
        if (!shouldMarkPage(buffer->host, part.begin) || memcmp(device, deviceBefore, sizeOf(part)) == 0)
            continue;
        /* If both sides have changed, either may be the newer. */
        if (memcmp(readableHost(part.begin), hostSnapshotAt(buffer, part.begin), sizeOf(part)) == 0)
            markChangedBytes(part, device, deviceBefore, mayClose(buffer, part.begin));
        spend(COST_BYTE, 4 * sizeOf(part));
    }
}

/* Makes changed bytes valid. A new value may share some bytes with the old, so all four of a changed word count. */
static void acceptChanges(Range part)
{
    uintptr_t first = part.begin & -(uintptr_t)4;
    const uint32_t *restrict now = (const uint32_t *)viewOf(VIEW_OPEN, first);
    const uint32_t *restrict before = (const uint32_t *)viewOf(VIEW_SNAPSHOT, first);
    uint32_t *restrict states = (uint32_t *)viewOf(VIEW_STATES, first);
    if (*flagsOf(first) & (PAGE_UNWRITTEN | PAGE_STALE)) {
        for (size_t at = 0; at < divideUp(part.end - first, 4); at++) {
            uint32_t inside = (states[at] | states[at] >> 1 | states[at] >> 2) & 0x01010101U;
            bool isAwaited = states[at] == 0x01010101U * BYTE_AWAITED;
            states[at] = now[at] != before[at] && !isAwaited ? inside * BYTE_VALID : states[at];
        }
        refreshFlags(first);
    }
    markCopiedPoison(part);
    memcpy(viewOf(VIEW_SNAPSHOT, part.begin), viewOf(VIEW_OPEN, part.begin), sizeOf(part));
}

void findDeviceChanges(Buffer *buffer, Range offsets, bool marksHost)
{
    if (!buffer->home)
        return;
    if (marksHost && buffer->hostSnapshot) {
        withHostMemory(markHostCopy, buffer, hostPartOf(buffer, offsets));
        closeMarkedPages();
    }
    Range homes = {buffer->home + offsets.begin, buffer->home + offsets.end};
    FOR_EACH_PART (part, homes) {
        if (memcmp(viewOf(VIEW_OPEN, part.begin), viewOf(VIEW_SNAPSHOT, part.begin), sizeOf(part)) != 0) {
            buffer->wasChanged = true;
            acceptChanges(part);
        }
    }
}

void findChangesOnBothSides(Buffer *buffer, Range offsets)
{
    findDeviceChanges(buffer, offsets, true);
    resumeWatching((Range){buffer->home + offsets.begin, buffer->home + offsets.end});
    if (buffer->hostSnapshot)
        withHostMemory(findHostChanges, buffer, hostPartOf(buffer, offsets));
    requestClosingAll();
    spend(COST_BYTE, 3 * sizeOf(offsets) + PAGE_BYTES);
}

void acceptOutsideWrite(Buffer *buffer, Range offsets, bool marksHost)
{
    Range homes = {buffer->home + offsets.begin, buffer->home + offsets.end};
    refreshHostSnapshot(buffer, hostPartOf(buffer, offsets));
    if (marksHost) {
        findDeviceChanges(buffer, offsets, true);
        spend(COST_BYTE, 2 * sizeOf(offsets) + 2 * PAGE_BYTES);
    }
    buffer->wasChanged = true;
    setStates(homes, BYTE_VALID);
    markCopiedPoison(homes);
}

static void checkEdge(Buffer *buffer, Range edge)
{
    const uint8_t *now = viewOf(VIEW_OPEN, edge.begin), *before = viewOf(VIEW_SNAPSHOT, edge.begin);
    if (buffer->hasOverrun || memcmp(now, before, sizeOf(edge)) == 0)
        return;
    size_t at = 0;
    while (now[at] == before[at])
        at++;
    reportOverrun(buffer, edge.begin + at);
}

/* Finds the stray writes of kernels that had the first or last page unwatched. */
void checkEdges(Buffer *buffer)
{
    if (buffer->kind == BUFFER_GLOBAL || buffer->kind == BUFFER_ASSOCIATION || buffer->isStatic || !buffer->home ||
        isValueStorage(buffer->home))
        return;
    Range around = surroundingsOf(buffer->home);
    checkEdge(buffer, (Range){buffer->device.end, around.end});
    checkEdge(buffer, (Range){around.begin, buffer->device.begin});
}

/* Associations come first: comparing the block that one lies in would renew the snapshot, and hide its changes. */
static void forAllBuffers(void (*work)(Buffer *))
{
    FOR_EACH_BUFFER (buffer, &liveBuffers)
        work(buffer);
    FOR_EACH_BUFFER (buffer, &userBlocks)
        work(buffer);
}

static void compareDeviceCopy(Buffer *buffer)
{
    findDeviceChanges(buffer, (Range){0, sizeOf(buffer->device)}, true);
    checkEdges(buffer);
    spend(COST_BYTE, 2 * sizeOf(buffer->device) + PAGE_BYTES);
}

static void findAllDeviceChanges(void)
{
    forAllBuffers(compareDeviceCopy);
    comparedAfter = unwatchedKernels;
}

static void watchAgain(Buffer *buffer)
{
    if (buffer->home)
        resumeWatching((Range){buffer->home, buffer->home + sizeOf(buffer->device)});
}

static void compareHostCopy(Buffer *buffer)
{
    if (buffer->hostSnapshot)
        withHostMemory(findHostChanges, buffer, buffer->host);
    buffer->snapshotAfter = unwatchedKernels;
    spend(COST_BYTE, sizeOf(buffer->host));
}

void beforeKernel(void)
{
    Channel *channel = CHANNEL;
    channel->watchedAccesses = channel->unwatchedPages = 0;
    if (!isConstructWatched) {
        unwatchedKernels += runningConstruct != NULL;
        return;
    }
    if (comparedAfter != unwatchedKernels)
        findAllDeviceChanges();
    forAllBuffers(watchAgain);
    forAllBuffers(compareHostCopy);
    findUnsentStatics();
    requestClosingAll();
    channel->accessAllowance = accessAllowance();
}

void afterKernel(void)
{
    if (!isConstructWatched)
        return;
    spend(COST_ACCESS, CHANNEL->watchedAccesses);
    spend(COST_PAGE, CHANNEL->unwatchedPages);
    findAllDeviceChanges();
}
