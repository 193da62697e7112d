#include "check/tool/buffers.h"

#include "check/tool/host.h"
#include "check/tool/order/hooks.h"

#include <search.h>
#include <string.h>

enum { RETIRED_LIMIT = 1 << 16 };

Index liveBuffers, userBlocks;
/* The live buffers that have an original, by its address. That may be mapped to several devices, so a key has the
 * address in its upper bits, and in the lower ones whatever makes it unique. */
static Index originals;
enum { UNIQUE_BITS = 12 };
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

static uintptr_t firstKeyOf(uintptr_t host)
{
    return host << UNIQUE_BITS;
}

void setOriginal(Buffer *buffer, Range host)
{
    buffer->host = host;
    buffer->originalKey = firstKeyOf(host.begin) + 1;
    while (findExactly(&originals, buffer->originalKey))
        buffer->originalKey++;
    insertKey(&originals, buffer->originalKey, buffer);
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
    if (buffer->originalKey)
        removeKey(&originals, buffer->originalKey);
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
    for (IndexHit hit = findAbove(&originals, firstKeyOf(block.begin)); hit.value && hit.key < firstKeyOf(block.end);
         hit = findAbove(&originals, hit.key)) {
        Buffer *buffer = hit.value;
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

Buffer *findLiveBufferOfHost(uintptr_t hostAddress)
{
    /* Those of one device do not overlap, but another device's may lie in between. */
    enum { MOST_NEIGHBOURS = 64 };
    Buffer *found = NULL;
    IndexHit hit = findAtOrBelow(&originals, firstKeyOf(hostAddress + 1));
    for (size_t seen = 0; hit.value && seen < MOST_NEIGHBOURS; seen++, hit = findAtOrBelow(&originals, hit.key - 1)) {
        Buffer *buffer = hit.value;
        if (isWithin(hostAddress, buffer->host) && (!found || !found->wasChanged))
            found = buffer;
    }
    return found;
}

Buffer *findBufferOfHost(uintptr_t hostAddress)
{
    Buffer *live = findLiveBufferOfHost(hostAddress);
    if (live && live->wasChanged)
        return live;
    for (size_t age = 0; retiredBuffer(age); age++)
        if (isWithin(hostAddress, retiredBuffer(age)->host))
            return retiredBuffer(age);
    return live;
}
