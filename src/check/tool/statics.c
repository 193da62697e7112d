/* The static variables of GCC's code. All of them have a counterpart, which device code names directly, and a GCC
 * without offloading does not even say which are `declare target`. So one may be used with no mapping, and one that is
 * mapped has no storage of its own. */
#include "check/tool/findings.h"
#include "check/tool/host.h"

#include <string.h>

/* Of a longer variable, only the beginning is followed while it has no buffer. */
#define FOLLOWED_BYTES PAGE_BYTES

typedef struct {
    const char *name;
    Range host;
    uintptr_t home;
    uint8_t *hostSnapshot;
} Static;

static Index statics; /* by device address */

uint8_t *guessInitialValue(Range host, uintptr_t home)
{
    const Range addresses = {4 * MIB, (uintptr_t)1 << 47};
    uint8_t *value = memcpy(resizeArray(NULL, sizeOf(host), 1), viewOf(VIEW_SNAPSHOT, home), sizeOf(host));
    for (size_t at = -host.begin % sizeof(uintptr_t); at + sizeof(uintptr_t) <= sizeOf(host); at += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, value + at, sizeof word);
        if (isWithin(word, addresses))
            tryToReadHost(value + at, (Range){host.begin + at, host.begin + at + sizeof word});
    }
    return value;
}

/* Not the compiler's own, nor a copy of one of the C or C++ library's. */
static bool isProgramsOwn(const char *symbol)
{
    bool isMangled = strstr(symbol, "_MOD_") || strncmp(symbol, "_ZL", 3) == 0 || strncmp(symbol, "_ZN", 3) == 0;
    return !strpbrk(symbol, ".@") && (*symbol != '_' || isMangled);
}

static void addStatic(HostBlock global, uintptr_t shift)
{
    Range host = {global.range.begin, minSize(global.range.end, global.range.begin + FOLLOWED_BYTES)};
    uintptr_t home = homeOf(host.begin + shift);
    if (!home || !global.name || !isProgramsOwn(global.name))
        return;
    Static *added = allocZeroed(1, sizeof *added);
    *added = (Static){global.name, host, home, guessInitialValue(host, home)};
    insertKey(&statics, host.begin + shift, added);
}

void followStatics(uintptr_t object, uintptr_t shift)
{
    forEachGlobal(object, addStatic, shift);
}

static bool hasBufferIn(Range device)
{
    const Buffer *last = findAtOrBelow(&liveBuffers, device.end - 1).value;
    return last && last->device.end > device.begin;
}

void findUnsentStatics(void)
{
    FOR_EACH_HIT (hit, &statics) {
        Static *variable = hit.value;
        uint8_t now[FOLLOWED_BYTES];
        size_t size = sizeOf(variable->host);
        const uint8_t *device = viewOf(VIEW_OPEN, variable->home);
        spend(COST_BYTE, size + 500);
        resumeWatching((Range){variable->home, variable->home + size});
        if (!tryToReadHost(now, variable->host) || memcmp(now, variable->hostSnapshot, size) == 0)
            continue;
        if (!hasBufferIn((Range){hit.key, hit.key + size}) && memcmp(now, device, size) != 0)
            markStale(variable->home, now, variable->hostSnapshot, size);
        memcpy(variable->hostSnapshot, now, size);
    }
}

bool reportUnsentStatic(const Fault *fault)
{
    IndexHit hit = findAtOrBelow(&statics, fault->address);
    const Static *variable = hit.value;
    size_t offset = fault->address - hit.key;
    if (!variable || offset >= sizeOf(variable->host) ||
        variable->hostSnapshot[offset] == *viewOf(VIEW_OPEN, variable->home + offset))
        return false;
    if (!isRepeat(CAUSE_UNSENT_STATIC, variable->name, fault->stack.frames[0].address)) {
        CheckFinding *finding = beginFinding(CAUSE_UNSENT_STATIC, variable->name);
        finding->size = sizeOf(variable->host);
        setOffset(finding, (int64_t)offset);
        setFault(finding, fault);
        writeFinding();
    }
    return true;
}

/* The device addresses of the whole variable that it is a section of. */
static Range wholeOf(const Buffer *buffer)
{
    Range whole = findGlobal(buffer->host.begin).range;
    uintptr_t shift = buffer->device.begin - buffer->host.begin;
    return whole.end ? (Range){whole.begin + shift, whole.end + shift} : buffer->device;
}

static void setStatesAt(Range device, ByteState state)
{
    setStates((Range){homeOf(device.begin), homeOf(device.begin) + sizeOf(device)}, state);
    requestClosingAll();
}

void beginStaticMapping(const Buffer *buffer)
{
    Range whole = wholeOf(buffer);
    const Buffer *before = findAtOrBelow(&liveBuffers, buffer->device.begin - 1).value;
    bool isFirstSection =
        !(before && before->device.end > whole.begin) && findAtOrBelow(&liveBuffers, whole.end - 1).value == buffer;
    if (isFirstSection)
        setStatesAt(whole, BYTE_OUTSIDE);
    for (uintptr_t home = buffer->home; home < buffer->home + sizeOf(buffer->device); home++)
        *viewOf(VIEW_OPEN, home) = *viewOf(VIEW_SNAPSHOT, home) = poisonAt(home);
    setStatesAt(buffer->device, BYTE_UNWRITTEN);
}

void endStaticMapping(const Buffer *retired)
{
    Range whole = wholeOf(retired);
    if (hasBufferIn(whole))
        setStatesAt(retired->device, BYTE_OUTSIDE);
    else
        setStatesAt(unionOf(whole, retired->device), BYTE_VALID);
}
