#include "check/tool/links.h"

#include "check/tool/host.h"

#include <search.h>
#include <string.h>

enum { RETIRED_LIMIT = 1 << 16 };

Index liveLinks, userBlocks;
static Link *retired[RETIRED_LIMIT];
static size_t retiredCount;

const char *keepText(const char *text)
{
    static void *texts;
    int (*compare)(const void *, const void *) = (int (*)(const void *, const void *))strcmp;
    if (!text)
        return NULL;
    char **kept = (char **)tfind(text, &texts, compare);
    if (kept)
        return *kept;
    char *copy = copyText(text);
    tsearch(copy, &texts, compare);
    return copy;
}

static Index *indexFor(LinkKind kind)
{
    return kind == LINK_USER_BLOCK ? &userBlocks : &liveLinks;
}

Link *addLink(LinkKind kind, Range device, const char *name, Moment now)
{
    /* One device address may be associated with several host addresses, and the first is followed. */
    if (findExactly(indexFor(kind), device.begin))
        return NULL;
    Link *link = allocZeroed(1, sizeof *link);
    *link = (Link){.kind = kind, .device = device, .home = homeOf(device.begin), .name = keepText(name), .mapped = now};
    insertKey(indexFor(kind), device.begin, link);
    return link;
}

static void dropSnapshot(Link *link)
{
    free(link->hostSeen);
    free(link->openPages);
    link->hostSeen = link->openPages = NULL;
}

void stopFollowingHost(Link *link)
{
    clearMarks(link->host);
    dropSnapshot(link);
}

void retireLink(Link *link, Moment now)
{
    removeKey(indexFor(link->kind), link->device.begin);
    dropSnapshot(link);
    link->released = now;
    Link **slot = &retired[retiredCount++ % RETIRED_LIMIT];
    free(*slot);
    *slot = link;
}

void onHostBlockFreed(Range block)
{
    FOR_EACH_LINK (link, &liveLinks)
        if (rangesOverlap(link->host, block))
            dropSnapshot(link);
    releaseMarks(block);
}

Link *findLink(uintptr_t deviceAddress)
{
    Link *link = findAtOrBelow(&liveLinks, deviceAddress).value;
    if (!link || deviceAddress >= link->device.end)
        link = findAtOrBelow(&userBlocks, deviceAddress).value;
    return link && deviceAddress < link->device.end ? link : NULL;
}

/* The newest first, and null after the last. */
static Link *retiredLink(size_t age)
{
    return age < minSize(retiredCount, RETIRED_LIMIT) ? retired[(retiredCount - 1 - age) % RETIRED_LIMIT] : NULL;
}

static size_t distanceTo(const Link *link, uintptr_t address)
{
    if (!link)
        return SIZE_MAX;
    return address < link->device.begin ? link->device.begin - address : sizeOf((Range){link->device.end, address + 1});
}

static Link *nearerOf(Link *first, Link *second, uintptr_t address)
{
    return distanceTo(second, address) < distanceTo(first, address) ? second : first;
}

Link *findNearestLink(uintptr_t address)
{
    Link *nearest = NULL;
    for (LinkKind kind = LINK_PRIVATE; kind <= LINK_USER_BLOCK; kind++) {
        nearest = nearerOf(nearest, findAtOrBelow(indexFor(kind), address).value, address);
        nearest = nearerOf(nearest, findAbove(indexFor(kind), address).value, address);
    }
    for (size_t age = 0; retiredLink(age); age++)
        if (retiredLink(age)->kind != LINK_ASSOCIATION)
            nearest = nearerOf(nearest, retiredLink(age), address);
    return nearest;
}

Link *findLinkOfHost(uintptr_t hostAddress)
{
    FOR_EACH_LINK (link, &liveLinks)
        if (link->wasChanged && isWithin(hostAddress, link->host))
            return link;
    for (size_t age = 0; retiredLink(age); age++)
        if (isWithin(hostAddress, retiredLink(age)->host))
            return retiredLink(age);
    return NULL;
}
