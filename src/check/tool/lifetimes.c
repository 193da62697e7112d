/* Finds mappings that outlive their host storage. That alone is only a leak. It does harm when other data comes to lie
 * at the same addresses, and the runtime takes it for present, or for an overlap. */
#include "check/tool/findings.h"
#include "check/tool/host.h"

#include "dialect/names.h"
#include "mapping/construct.h"

#include <string.h>
#include <unwind.h>

typedef struct {
    uintptr_t address;
    bool isAboveFrames; /* of those seen so far */
    ReturnSlot found;
} FrameSearch;

/* A frame's context has the stack pointer at its call, so the callee's return address lies just below. */
static _Unwind_Reason_Code visitFrame(struct _Unwind_Context *context, void *argument)
{
    FrameSearch *search = argument;
    uintptr_t stackPointer = _Unwind_GetCFA(context);
    if (search->address >= stackPointer) {
        search->isAboveFrames = true;
        return _URC_NO_REASON;
    }
    const uintptr_t *slot = (const uintptr_t *)stackPointer - 1;
    if (search->isAboveFrames && *slot == _Unwind_GetIP(context))
        search->found = (ReturnSlot){(uintptr_t)slot, *slot};
    return _URC_END_OF_STACK;
}

ReturnSlot findFrameOf(uintptr_t address)
{
    FrameSearch search = {.address = address};
    _Unwind_Backtrace(visitFrame, &search);
    return search.found;
}

/* Once the function has returned, the next call from its caller overwrites the return address. */
static bool hasFrameEnded(const Buffer *buffer)
{
    uintptr_t slot = buffer->frame.address, now;
    return slot && (!tryToReadHost(&now, (Range){slot, slot + sizeof now}) || now != buffer->frame.value);
}

static bool isOutliving(const Buffer *buffer)
{
    return buffer->kind == BUFFER_MAPPING && (buffer->isHostFreed || hasFrameEnded(buffer));
}

/* Inner blocks and inlined functions share a frame, and their variables may share addresses. Whether two names are such
 * variables is for `ferry check` to tell, from the debug information. */
static bool mayBeReplacedBy(const Buffer *buffer, const MapItem *item)
{
    const char *name = nameOfItem(runningConstruct, item);
    return buffer->frame.address && buffer->name && !isNameless(name) && strcmp(name, buffer->name) != 0;
}

static void reportHarm(Cause cause, const Buffer *buffer, const MapItem *item)
{
    Site site = siteOf(runningConstruct);
    if (isRepeat(CAUSE_OUTLIVED_OVERLAP, buffer->name, site.call + isOutliving(buffer)))
        return;
    CheckFinding *finding = beginFindingOn(cause, buffer);
    finding->isCandidate = !isOutliving(buffer);
    finding->isDescriptor = buffer->isDescriptor;
    finding->isOnHeap = buffer->isHostFreed;
    finding->construct = saveSite(site);
    finding->moved = (SavedSite){0};
    saveText(finding->otherName, item ? nameOfItem(runningConstruct, item) : NULL);
    writeFinding();
}

static bool differsFromHost(const Buffer *buffer, Range host)
{
    uint8_t now[PAGE_BYTES];
    FOR_EACH_PART (part, host)
        if (tryToReadHost(now, part) &&
            memcmp(now, viewOf(VIEW_OPEN, homeOfHost(buffer, part.begin)), sizeOf(part)) != 0)
            return true;
    return false;
}

/* The construct has found the entry present, and so leaves out the copies that `direction` asks for. */
static void judgeSkippedCopies(Buffer *buffer, uint32_t direction)
{
    Cause cause = direction == MAP_TO ? CAUSE_OUTLIVED_NO_UPLOAD : CAUSE_OUTLIVED_NO_DOWNLOAD;
    bool hasEnded = isOutliving(buffer);
    if (!buffer->home || (buffer->isHostFreed && !findHeapBlock(buffer->host.begin).range.end))
        return;
    FOR_EACH (item, runningConstruct->items) {
        Range host = overlapOf((Range){item->begin, item->begin + item->size}, buffer->host);
        bool isSkipped = (item->flags & (direction | MAP_ALWAYS | MAP_FIRSTPRIVATE)) == direction && sizeOf(host);
        if (!isSkipped || !(hasEnded || (isConstructWatched && mayBeReplacedBy(buffer, item))))
            continue;
        if (isPartOfDescriptor(buffer, host) || !differsFromHost(buffer, host))
            continue;
        reportHarm(cause, buffer, item);
        if (hasEnded)
            stopFollowingHost(buffer); /* or the same would be reported as stale */
        return;
    }
}

static void judgeFailure(void)
{
    FOR_EACH (item, runningConstruct->items) {
        Range host = {item->begin, item->begin + item->size};
        FOR_EACH_BUFFER (buffer, &liveBuffers) {
            bool overlaps = sizeOf(host) && rangesOverlap(host, buffer->host) && !containsRange(buffer->host, host);
            if (overlaps && !(item->flags & MAP_FIRSTPRIVATE) && (isOutliving(buffer) || mayBeReplacedBy(buffer, item)))
                reportHarm(CAUSE_OUTLIVED_OVERLAP, buffer, item);
        }
    }
}

void followLifetimes(const Event *event)
{
    if (!runningConstruct)
        return;
    if (event->kind == EVENT_FAILURE_EXIT) {
        judgeFailure();
        return;
    }
    bool isRetained = event->kind == EVENT_MAP_RETAIN;
    bool staysMapped = event->kind == EVENT_MAP_RELEASE && event->counts.dynamic + event->counts.hold > 0;
    bool isCopiedBack = event->kind == EVENT_COPY_FROM_DEVICE && !event->isEnd;
    Buffer *buffer = isRetained || staysMapped || isCopiedBack ? findBuffer(event->deviceAddress) : NULL;
    if (!buffer || !(buffer->isHostFreed || buffer->frame.address) || runningConstruct->items.count > LONG_LIST)
        return;
    if (!isCopiedBack)
        judgeSkippedCopies(buffer, isRetained ? MAP_TO : MAP_FROM);
    else if (buffer->isHostFreed && !findHeapBlock(event->host).range.end)
        reportHarm(CAUSE_OUTLIVED_DOWNLOAD, buffer, NULL);
}
