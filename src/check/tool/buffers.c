#include "check/tool/buffers.h"

#include "check/tool/host.h"
#include "check/tool/order/hooks.h"

#include <search.h>
#include <string.h>

enum { RETIRED_LIMIT = 1 << 16 };

Index liveBuffers, userBlocks;
static Buffer *retired[RETIRED_LIMIT];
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

static Index *indexFor(BufferKind kind)
{
    return kind == BUFFER_USER_BLOCK ? &userBlocks : &liveBuffers;
}

Buffer *addBuffer(BufferKind kind, Range device, const char *name, Site now)
{
    /* One device address may be associated with several host addresses, and the first is followed. */
    if (findExactly(indexFor(kind), device.begin))
        return NULL;
    Buffer *buffer = allocZeroed(1, sizeof *buffer);
    *buffer =
        (Buffer){.kind = kind, .device = device, .home = homeOf(device.begin), .name = keepText(name), .mapped = now};
    insertKey(indexFor(kind), device.begin, buffer);
    return buffer;
}

static void dropSnapshot(Buffer *buffer)
{
    free(buffer->hostSnapshot);
    free(buffer->openPages);
    buffer->hostSnapshot = buffer->openPages = NULL;
}

void stopFollowingHost(Buffer *buffer)
{
    clearMarks(buffer->host);
    dropSnapshot(buffer);
}

void retireBuffer(Buffer *buffer, Site now)
{
    removeKey(indexFor(buffer->kind), buffer->device.begin);
    dropSnapshot(buffer);
    buffer->released = now;
    Buffer **slot = &retired[retiredCount++ % RETIRED_LIMIT];
    free(*slot);
    *slot = buffer;
}

bool onHostBlockFreed(Range block)
{
    bool isMapped = false;
    judgeHostFree(block);
    FOR_EACH_BUFFER(buffer, &liveBuffers)
    if (rangesOverlap(buffer->host, block)) {
        isMapped = buffer->isHostFreed = true;
        dropSnapshot(buffer);
    }
    releaseMarks(block);
    return isMapped;
}

Buffer *findBuffer(uintptr_t deviceAddress)
{
    Buffer *buffer = findAtOrBelow(&liveBuffers, deviceAddress).value;
    if (!buffer || deviceAddress >= buffer->device.end)
        buffer = findAtOrBelow(&userBlocks, deviceAddress).value;
    return buffer && deviceAddress < buffer->device.end ? buffer : NULL;
}

/* The newest first, and null after the last. */
static Buffer *retiredBuffer(size_t age)
{
    return age < minSize(retiredCount, RETIRED_LIMIT) ? retired[(retiredCount - 1 - age) % RETIRED_LIMIT] : NULL;
}

static size_t distanceTo(const Buffer *buffer, uintptr_t address)
{
    if (!buffer)
        return SIZE_MAX;
    return address < buffer->device.begin ? buffer->device.begin - address
                                          : sizeOf((Range){buffer->device.end, address + 1});
}

static Buffer *nearerOf(Buffer *first, Buffer *second, uintptr_t address)
{
    return distanceTo(second, address) < distanceTo(first, address) ? second : first;
}

Buffer *findNearestBuffer(uintptr_t address)
{
    Buffer *nearest = NULL;
    for (BufferKind kind = BUFFER_PRIVATE; kind <= BUFFER_USER_BLOCK; kind++) {
        nearest = nearerOf(nearest, findAtOrBelow(indexFor(kind), address).value, address);
        nearest = nearerOf(nearest, findAbove(indexFor(kind), address).value, address);
    }
    for (size_t age = 0; retiredBuffer(age); age++)
        if (retiredBuffer(age)->kind != BUFFER_ASSOCIATION)
            nearest = nearerOf(nearest, retiredBuffer(age), address);
    return nearest;
}

Buffer *findBufferOfHost(uintptr_t hostAddress)
{
    FOR_EACH_BUFFER(buffer, &liveBuffers)
    if (buffer->wasChanged && isWithin(hostAddress, buffer->host))
        return buffer;
    for (size_t age = 0; retiredBuffer(age); age++)
        if (isWithin(hostAddress, retiredBuffer(age)->host))
            return retiredBuffer(age);
    return NULL;
}
