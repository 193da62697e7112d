#include "check/tool/host.h"
#include "check/tool/links.h"

#include <string.h>

static uint64_t unwatchedKernels;
static uint64_t surveyedAfter; /* how many of them had run at the last survey of all devices */

static uint8_t *seenOnHost(const Link *link, uintptr_t host)
{
    return link->hostSeen + (host - link->host.begin);
}

static void copyHostSeen(Link *link, Range host)
{
    FOR_EACH_PART (part, host)
        memcpy(seenOnHost(link, part.begin), readableHost(part.begin), sizeOf(part));
}

/* A program may unmap memory that is still mapped to a device, or map addresses with nothing behind them. */
static void withHostMemory(void (*work)(Link *, Range), Link *link, Range range)
{
    sigjmp_buf escape;
    if (sigsetjmp(escape, 0) == 0) {
        faultEscape = &escape;
        work(link, range);
        faultEscape = NULL;
    } else {
        faultEscape = NULL;
        stopFollowingHost(link);
    }
}

void refreshHostSeen(Link *link, Range host)
{
    if (containsRange(host, link->host))
        link->seenAfter = unwatchedKernels;
    if (link->hostSeen)
        withHostMemory(copyHostSeen, link, overlapOf(host, link->host));
}

void followHost(Link *link, Range host)
{
    link->hostSeen = resizeArray(NULL, sizeOf(host), 1);
    refreshHostSeen(link, host);
}

static void markStale(uintptr_t home, const uint8_t *restrict now, const uint8_t *restrict before, size_t size)
{
    uint8_t *restrict states = viewOf(VIEW_STATES, home);
    for (size_t at = 0; at < size; at++)
        states[at] = now[at] != before[at] && states[at] != BYTE_UNWRITTEN ? BYTE_STALE : states[at];
    refreshFlags(home);
    refreshFlags(home + size - 1);
}

/* The host may have changed a variable before the device started. What constructors write may differ anyway. */
void compareWithInitialValue(Link *link, const uint8_t *hostInitial)
{
    for (size_t at = 0; link->hostSeen && hostInitial && at < sizeOf(link->host); at += sizeof(uint64_t)) {
        size_t size = minSize(sizeof(uint64_t), sizeOf(link->host) - at);
        if (memcmp(link->hostSeen + at, hostInitial + at, size) != 0 &&
            memcmp(viewOf(VIEW_OPEN, link->home + at), viewOf(VIEW_SEEN, link->home + at), size) == 0 &&
            memcmp(viewOf(VIEW_OPEN, link->home + at), hostInitial + at, size) == 0)
            markStale(link->home + at, link->hostSeen + at, hostInitial + at, size);
    }
    surveyDevice(link, (Range){0, sizeOf(link->device)}, false);
    requestClosingAll();
}

static void surveyHost(Link *link, Range host)
{
    /* An unwatched kernel may since have written the same values as before over what the host changed. */
    bool isDatable = link->seenAfter == unwatchedKernels || !link->wasChanged;
    FOR_EACH_PART (part, host) {
        const uint8_t *now = readableHost(part.begin);
        uint8_t *before = seenOnHost(link, part.begin);
        if (memcmp(now, before, sizeOf(part)) == 0)
            continue;
        if (isDatable)
            markStale(homeOfHost(link, part.begin), now, before, sizeOf(part));
        memcpy(before, now, sizeOf(part));
    }
}

static bool hasEveryWordChanged(const Link *link, Range host)
{
    for (uintptr_t at = host.begin; at < host.end; at += sizeof(uint64_t)) {
        uintptr_t home = homeOfHost(link, at);
        if (memcmp(viewOf(VIEW_OPEN, home), viewOf(VIEW_SEEN, home), minSize(sizeof(uint64_t), host.end - at)) == 0)
            return false;
    }
    return true;
}

static bool mayClose(const Link *link, uintptr_t address)
{
    if (!link->openPages || !isWithin(address, link->ownPages) ||
        link->openPages[(address - pageOf(link->host.begin)) / PAGE_BYTES])
        return false;
    /* Beside its arrays, a struct may have a file's name or the like, which goes to system calls of any kind. */
    Range part = partOnPage(link->host, address);
    bool isAtEnd = part.begin == link->host.begin || part.end == link->host.end;
    return !isAtEnd || hasEveryWordChanged(link, part);
}

static void markHostCopy(Link *link, Range host)
{
    FOR_EACH_PART (part, host) {
        uintptr_t home = homeOfHost(link, part.begin);
        const uint8_t *device = viewOf(VIEW_OPEN, home), *deviceBefore = viewOf(VIEW_SEEN, home);
        if (memcmp(device, deviceBefore, sizeOf(part)) == 0)
            continue;
        /* If both sides have changed, either may be the newer. */
        if (memcmp(readableHost(part.begin), seenOnHost(link, part.begin), sizeOf(part)) == 0)
            markChangedBytes(part, device, deviceBefore, mayClose(link, part.begin));
        spend(COST_BYTE, 4 * sizeOf(part));
    }
}

/* A value that a kernel wrote may share some bytes with the one before, so four count as one. */
static void acceptChanges(Range part)
{
    uintptr_t first = part.begin & -(uintptr_t)4;
    const uint32_t *restrict now = (const uint32_t *)viewOf(VIEW_OPEN, first);
    const uint32_t *restrict before = (const uint32_t *)viewOf(VIEW_SEEN, first);
    uint32_t *restrict states = (uint32_t *)viewOf(VIEW_STATES, first);
    if (*flagsOf(first) & (PAGE_UNWRITTEN | PAGE_STALE)) {
        for (size_t at = 0; at < divideUp(part.end - first, 4); at++) {
            uint32_t inside = (states[at] | states[at] >> 1 | states[at] >> 2) & 0x01010101U;
            states[at] = now[at] != before[at] ? inside * BYTE_VALID : states[at];
        }
        refreshFlags(first);
    }
    memcpy(viewOf(VIEW_SEEN, part.begin), viewOf(VIEW_OPEN, part.begin), sizeOf(part));
}

void surveyDevice(Link *link, Range offsets, bool marksHost)
{
    if (!link->home)
        return;
    if (marksHost && link->hostSeen) {
        Range host = {link->host.begin + offsets.begin, link->host.begin + offsets.end};
        withHostMemory(markHostCopy, link, overlapOf(host, link->host));
        closeMarkedPages();
    }
    Range homes = {link->home + offsets.begin, link->home + offsets.end};
    FOR_EACH_PART (part, homes) {
        if (memcmp(viewOf(VIEW_OPEN, part.begin), viewOf(VIEW_SEEN, part.begin), sizeOf(part)) != 0) {
            link->wasChanged = true;
            acceptChanges(part);
        }
    }
}

static void checkEdge(Link *link, Range edge)
{
    const uint8_t *now = viewOf(VIEW_OPEN, edge.begin), *before = viewOf(VIEW_SEEN, edge.begin);
    if (link->hasOverrun || memcmp(now, before, sizeOf(edge)) == 0)
        return;
    size_t at = 0;
    while (now[at] == before[at])
        at++;
    reportOverrun(link, edge.begin + at);
}

/* Finds the stray writes of kernels that had the first or last page unwatched. */
void checkEdges(Link *link)
{
    if (link->kind == LINK_GLOBAL || link->kind == LINK_ASSOCIATION || !link->home)
        return;
    Range pages = pagesOf(link->device);
    checkEdge(link, (Range){link->device.end, pages.end});
    checkEdge(link, (Range){pages.begin, link->device.begin});
}

/* An association comes before the user block that it lies in, which would take its changes away. */
static void surveyAllDevices(void)
{
    for (Index *index = &liveLinks; index; index = index == &liveLinks ? &userBlocks : NULL) {
        FOR_EACH_LINK (link, index) {
            surveyDevice(link, (Range){0, sizeOf(link->device)}, true);
            checkEdges(link);
            spend(COST_BYTE, 2 * sizeOf(link->device) + PAGE_BYTES);
        }
    }
    surveyedAfter = unwatchedKernels;
}

void beforeKernel(void)
{
    Channel *channel = CHANNEL;
    channel->watchedAccesses = channel->unseenPages = 0;
    if (!isConstructWatched) {
        unwatchedKernels += runningConstruct != NULL;
        return;
    }
    if (surveyedAfter != unwatchedKernels)
        surveyAllDevices();
    for (Index *index = &liveLinks; index; index = index == &liveLinks ? &userBlocks : NULL)
        FOR_EACH_LINK (link, index)
            if (link->home)
                resumeWatching((Range){link->home, link->home + sizeOf(link->device)});
    FOR_EACH_LINK (link, &liveLinks) {
        if (link->hostSeen)
            withHostMemory(surveyHost, link, link->host);
        link->seenAfter = unwatchedKernels;
        spend(COST_BYTE, sizeOf(link->host));
    }
    requestClosingAll();
    channel->accessAllowance = accessAllowance();
}

void afterKernel(void)
{
    if (!isConstructWatched)
        return;
    spend(COST_ACCESS, CHANNEL->watchedAccesses);
    spend(COST_PAGE, CHANNEL->unseenPages);
    surveyAllDevices();
}
