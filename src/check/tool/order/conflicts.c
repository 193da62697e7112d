/* Turns a construct's copies and its kernel's accesses into footprints, and compares them with the pending constructs'.
 */
#include "check/tool/findings.h"
#include "check/tool/host.h"
#include "check/tool/order/footprint.h"

#include "device/device.h"
#include "dialect/names.h"
#include "mapping/construct.h"

#include <string.h>

enum { FOOTPRINT_LIMIT = 1024, TRACED_ACCESSES = 8192, TRACED_PAGES = 1 << 17 };
#define IS_LISTED 0x80000000U

/* The running kernel's writes to mappings that its region has made, at the host's addresses. */
static THREAD_LOCAL VECTOR(Range) kernelWrites;

static bool isJudged(void)
{
    return isConstructWatched && (!runningConstruct || runningConstruct->items.count <= LONG_LIST);
}

void releaseFootprints(Pending *pending)
{
    FOR_EACH (footprint, pending->footprints)
        free(footprint->runs.at);
    free(pending->footprints.at);
}

static bool hasAtomicsOn(const Pending *pending, const Footprint *footprint)
{
    FOR_EACH (theirs, pending->footprints)
        if (theirs->kind == TRACE_ATOMIC && rangesOverlap(hullOf(theirs), hullOf(footprint)))
            return true;
    return false;
}

/* `instruction` is a library's caller, or zero for the running construct. */
static void reportConflict(const Buffer *buffer, const Footprint *ours, const Pending *pending, const Footprint *theirs,
                           uintptr_t address, uintptr_t instruction)
{
    Cause cause = ours->actor == ACTOR_KERNEL ? CAUSE_UNORDERED_KERNEL
                  : ours->actor == ACTOR_COPY ? CAUSE_UNORDERED_COPY
                                              : CAUSE_UNORDERED_RELEASE;
    Site site = instruction ? (Site){.call = instruction} : siteOf(runningConstruct);
    if (isRepeat(cause, buffer->name, site.call))
        return;
    CheckFinding *finding = beginFindingOn(cause, buffer);
    Range storage = ours->hasHostAddresses ? buffer->host : buffer->device;
    setOffset(finding, (int64_t)(address - storage.begin + buffer->baseOffset));
    finding->isWrite = isWriting(ours->kind);
    finding->isDeferredWrite = isWriting(theirs->kind);
    finding->isDeferredByTask = pending->runner;
    finding->isOpenAcc = pending->isQueued;
    finding->deferred = saveSite(theirs->site);
    finding->moved = (SavedSite){0};
    if (instruction)
        captureStack(&finding->stack, instruction);
    else
        finding->construct = saveSite(site);
    writeFinding();
}

/* Kernels may share what they both update atomically, and each such update may begin with an ordinary load. */
static void judgeFootprint(const Buffer *buffer, const Footprint *ours, bool hasAtomics, uintptr_t instruction)
{
    FOR_EACH_PENDING (pending) {
        if (isOrderedAfter(pending))
            continue;
        spend(COST_BYTE, 50 * pending->footprints.count);
        FOR_EACH (theirs, pending->footprints) {
            uintptr_t address = theirs->followsCount && buffer->isOrderedByCount ? 0 : findConflict(ours, theirs);
            if (address && !(hasAtomics && hasAtomicsOn(pending, ours))) {
                if (isThreadsWorkspace(pending, isWriting(ours->kind)))
                    break;
                reportConflict(buffer, ours, pending, theirs, address, instruction);
                return;
            }
        }
    }
}

/* Takes over its runs. */
static void noteFootprint(const Buffer *buffer, Footprint footprint, bool hasAtomics)
{
    judgeFootprint(buffer, &footprint, hasAtomics, 0);
    Pending *own = runningPending();
    if (!own || !footprint.runs.count || own->footprints.count == FOOTPRINT_LIMIT || isPrivateTo(own, buffer->host)) {
        free(footprint.runs.at);
        return;
    }
    footprint.site = own->site;
    *PUSH(own->footprints) = footprint;
}

/* Those of all the running construct's items on the range, and IS_LISTED if there are any. */
static uint32_t mapFlagsOn(Range host)
{
    uint32_t flags = 0;
    if (!runningConstruct)
        return 0;
    spend(COST_BYTE, 10 * runningConstruct->items.count);
    FOR_EACH (item, runningConstruct->items)
        if (item->size && !(item->flags & MAP_LOOKUP) && rangesOverlap(rangeOf(item), host))
            flags |= item->flags | IS_LISTED;
    return flags;
}

void beginKernelTrace(void)
{
    Trace *trace = &CHANNEL->trace;
    bool isNeeded = runningPending();
    FOR_EACH_PENDING (pending)
        isNeeded |= pending->footprints.count && !isOrderedAfter(pending);
    trace->count = 0;
    trace->allowance = counters->isPrecise ? TRACE_LIMIT / 2 : TRACED_ACCESSES;
    trace->limit = !isNeeded || !isJudged() ? 0 : counters->isPrecise ? TRACE_LIMIT : TRACED_PAGES;
}

static int compareTraced(const void *a, const void *b)
{
    return compareAddresses(((const TracedAccess *)a)->address, ((const TracedAccess *)b)->address);
}

static void noteKernelAccesses(Buffer *buffer, const TracedAccess *begin, const TracedAccess *end)
{
    uint32_t flags = mapFlagsOn(buffer->host);
    bool hasHostAddresses = buffer->isRegionsOwn && sizeOf(buffer->host);
    uintptr_t shift = hasHostAddresses ? buffer->host.begin - buffer->device.begin : 0;
    /* OpenACC's constructs map and unmap at once, so two never share a mapping that one has made for itself. */
    bool mapsAtOnce = isOpenAcc(runningConstruct);
    Footprint footprints[TRACE_KIND_COUNT];
    for (TraceKind kind = 0; kind < TRACE_KIND_COUNT; kind++)
        footprints[kind] = (Footprint){
            .actor = ACTOR_KERNEL,
            .kind = kind,
            .device = mapsAtOnce ? SHARES_NO_MAPPING : runningConstruct->table->device->number,
            .hasHostAddresses = hasHostAddresses,
            .reachesHost = flags & (isWriting(kind) ? MAP_FROM : MAP_TO),
            .needsNoOuterMap = !mapsAtOnce && (flags & IS_LISTED) && !(isWriting(kind) && (flags & MAP_FROM))};
    Range written = {UINTPTR_MAX, 0};
    for (const TracedAccess *access = begin; access < end; access++) {
        Range run = {access->address + shift, minSize(access->address + access->size, buffer->device.end) + shift};
        addRun(&footprints[access->kind], run);
        written = isWriting(access->kind) ? unionOf(written, run) : written;
    }
    if (hasHostAddresses && sizeOf(written))
        *PUSH(kernelWrites) = written;
    if (runningConstruct->gcc.isAsync && !hasHostAddresses && sizeOf(written)) {
        buffer->queuedWriter = runningConstruct->callSite;
        buffer->queuedWrite = written;
    }
    bool hasAtomics = footprints[TRACE_ATOMIC].runs.count > 0;
    /* Writes come first, as they tell more. */
    for (TraceKind kind = TRACE_KIND_COUNT; kind-- > 0;)
        if (footprints[kind].runs.count)
            noteFootprint(buffer, footprints[kind], hasAtomics);
}

void endKernelTrace(void)
{
    Trace *trace = &CHANNEL->trace;
    TracedAccess *end = trace->accesses + minSize(trace->count, trace->limit);
    trace->limit = 0;
    spend(COST_BYTE, 1000 * (uint64_t)(end - trace->accesses));
    qsort(trace->accesses, (size_t)(end - trace->accesses), sizeof *end, compareTraced);
    for (const TracedAccess *first = trace->accesses, *next; first < end; first = next) {
        Buffer *buffer = findBuffer(first->address);
        for (next = first + 1; buffer && next < end && next->address < buffer->device.end;)
            next++;
        if (buffer && buffer->kind != BUFFER_PRIVATE)
            noteKernelAccesses(buffer, first, next);
    }
}

static bool followsCount(const Event *event)
{
    return runningConstruct && runningConstruct->kind != CONSTRUCT_UPDATE &&
           !(mapFlagsOn((Range){event->host, event->host + event->size}) & MAP_ALWAYS);
}

static Footprint footprintOfRows(const Event *event, uintptr_t first, size_t pitch, TraceKind kind)
{
    Footprint footprint = {.actor = ACTOR_COPY, .kind = kind, .followsCount = followsCount(event)};
    size_t count = maxSize(event->rows.count, 1);
    for (size_t at = 0; at < count; at++) {
        uintptr_t row = first + ((ptrdiff_t)pitch < 0 ? count - 1 - at : at) * pitch;
        addRun(&footprint, (Range){row, row + event->size});
    }
    return footprint;
}

/* An attached pointer differs from the host's, but is not copied back. */
static bool willChange(const Buffer *buffer, uintptr_t host)
{
    uintptr_t home = homeOfHost(buffer, host), word;
    memcpy(&word, viewOf(VIEW_OPEN, home - home % sizeof word), sizeof word);
    return *readableHost(host) != *viewOf(VIEW_OPEN, home) && !isInGuardedView(word);
}

/* An item that goes there and back, such as `this` or a table that is mapped implicitly, mostly returns as it was. */
static Range changedPartOf(const Buffer *buffer, Range host)
{
    Range changed = {UINTPTR_MAX, 0};
    FOR_EACH (written, kernelWrites)
        changed = rangesOverlap(*written, host) ? unionOf(changed, *written) : changed;
    FOR_EACH_PART (part, host) {
        if (memcmp(readableHost(part.begin), viewOf(VIEW_OPEN, homeOfHost(buffer, part.begin)), sizeOf(part)) == 0)
            continue;
        Range differing = part;
        while (sizeOf(differing) && !willChange(buffer, differing.begin))
            differing.begin++;
        while (sizeOf(differing) && !willChange(buffer, differing.end - 1))
            differing.end--;
        changed = sizeOf(differing) ? unionOf(changed, differing) : changed;
    }
    return overlapOf(changed, host);
}

static void noteHostSide(const Event *event, const Buffer *buffer, uint32_t flags, bool isCompared)
{
    bool isDownload = event->kind == EVENT_COPY_FROM_DEVICE;
    Footprint footprint =
        footprintOfRows(event, event->host, event->rows.hostPitch, isDownload ? TRACE_WRITE : TRACE_READ);
    footprint.hasHostAddresses = footprint.reachesHost = true;
    bool isRegion = runningConstruct && runningConstruct->kind == CONSTRUCT_TARGET;
    bool isRoundTrip = isRegion && (flags & MAP_TO) && buffer->home && containsRange(buffer->host, hullOf(&footprint));
    Pending *own = runningPending();
    for (size_t at = 0; own && at < footprint.runs.count; at++) {
        Range run = footprint.runs.at[at];
        addGuard(own, buffer, run, !isDownload ? (Range){0, 0} : isRoundTrip ? changedPartOf(buffer, run) : run);
    }
    if (isCompared)
        noteFootprint(buffer, footprint, false);
    else
        free(footprint.runs.at);
}

static void noteDeviceSide(const Event *event, uintptr_t address, size_t pitch, TraceKind kind)
{
    const Buffer *buffer = findBuffer(address);
    if (buffer)
        noteFootprint(buffer, footprintOfRows(event, address, pitch, kind), false);
}

static bool isAuxiliaryCopy(Range host)
{
    if (!runningConstruct || !(runningConstruct->itemFlags & MAP_AUXILIARY))
        return false;
    FOR_EACH (item, runningConstruct->items)
        if ((item->flags & MAP_AUXILIARY) && (item->flags & MAP_TO) && containsRange(rangeOf(item), host))
            return true;
    return false;
}

static void noteHostCopy(const Event *event)
{
    const Buffer *buffer = findBuffer(event->deviceAddress);
    Range host = {event->host, event->host + event->size};
    uint32_t flags = mapFlagsOn(host);
    /* flang sends these as if they were mapped, though they stand for values at the time of the directive. */
    bool isFirstprivate = (flags & (MAP_IMPLICIT | MAP_FROM)) == MAP_IMPLICIT;
    if (!buffer || buffer->kind == BUFFER_PRIVATE || isFirstprivate || isPartOfDescriptor(buffer, host) ||
        isAuxiliaryCopy(host))
        return;
    bool isCompared = !buffer->isRegionsOwn && !(buffer->isOrderedByCount && followsCount(event));
    if (isCompared)
        noteDeviceSide(event, event->deviceAddress, event->rows.devicePitch,
                       event->kind == EVENT_COPY_TO_DEVICE ? TRACE_WRITE : TRACE_READ);
    noteHostSide(event, buffer, flags, isCompared);
}

static void noteRelease(const Buffer *buffer)
{
    if (!buffer || buffer->isRegionsOwn || buffer->isOrderedByCount)
        return;
    Footprint footprint = {.actor = ACTOR_RELEASE, .kind = TRACE_WRITE};
    addRun(&footprint, buffer->device);
    noteFootprint(buffer, footprint, false);
}

void noteDeviceUse(Range device, bool isWrite, uintptr_t instruction)
{
    const Buffer *buffer = isAnyPending() ? findBuffer(device.begin) : NULL;
    Footprint footprint = {.actor = ACTOR_COPY, .kind = isWrite ? TRACE_WRITE : TRACE_READ, .runs = {&device, 1, 1}};
    if (buffer)
        judgeFootprint(buffer, &footprint, false, instruction);
}

/* GCC passes OpenACC's firstprivate variables, and the bounds of arrays, as items that are copied in. `kernels` copies
 * back all scalars that no clause names, loop counters too, and GCC's own code reads them at once. */
static bool standsForValue(const Buffer *buffer)
{
    enum { LARGEST_VALUE = 16 };
    if (!buffer->isRegionsOwn || !isOpenAcc(runningConstruct))
        return false;
    uint32_t direction = mapFlagsOn(buffer->host) & (MAP_TO | MAP_FROM);
    bool isInNoClause = !buffer->name || isImplicitName(buffer->name);
    return isTemporaryName(buffer->name) || isFirstprivateName(buffer->name) ||
           (sizeOf(buffer->host) <= LARGEST_VALUE && (direction == MAP_TO || isInNoClause));
}

/* When unordered tasks each enter and exit the same data, the reference count decides which of them copies. */
static void noteMapping(const Event *event)
{
    Buffer *buffer = findBuffer(event->deviceAddress);
    if (!buffer)
        return;
    /* Tasks that each have a `target data` around their regions share the mapping, if they happen to overlap. */
    if (event->kind == EVENT_MAP_CREATE && event->construct->kind != CONSTRUCT_TARGET)
        abandonHostTask();
    const void *mapper = runningPending() ? NULL : (const void *)&kernelWrites;
    if (event->kind == EVENT_MAP_CREATE) {
        buffer->isRegionsOwn = event->construct->kind == CONSTRUCT_TARGET;
        buffer->mappingThread = mapper;
        Pending *own = runningPending();
        if (own && standsForValue(buffer))
            *PUSH(own->privateStorage) = buffer->host;
    } else if (event->construct->kind == CONSTRUCT_ENTER_DATA && !isOpenAcc(event->construct)) {
        buffer->isOrderedByCount |= !mapper || mapper != buffer->mappingThread;
    }
}

static void noteWork(const Event *event)
{
    switch (event->kind) {
    case EVENT_COPY_TO_DEVICE:
    case EVENT_COPY_FROM_DEVICE:
        noteHostCopy(event);
        break;
    case EVENT_COPY_BETWEEN:
        noteDeviceSide(event, event->deviceAddress, event->rows.devicePitch, TRACE_READ);
        noteDeviceSide(event, event->value, event->rows.hostPitch, TRACE_WRITE);
        break;
    case EVENT_FILL:
        noteDeviceSide(event, event->deviceAddress, 0, TRACE_WRITE);
        break;
    case EVENT_MAP_REMOVE:
    case EVENT_USER_FREE:
        noteRelease(findBuffer(event->deviceAddress));
        break;
    default:
        break;
    }
}

void followOrder(const Event *event)
{
    if (event->kind == EVENT_MAP_CREATE || event->kind == EVENT_MAP_RETAIN)
        noteMapping(event);
    if (event->kind == EVENT_CONSTRUCT && !event->isEnd)
        followHostTask();
    if (!isAnyPending())
        return;
    bool isOutermost = event->kind == EVENT_CONSTRUCT || (event->id && !event->construct);
    Pending *own = isOutermost ? runningPending() : NULL;
    if (own && !event->isEnd && (!own->hasRun || own->runner)) {
        own->hasRun = true;
        own->isWatched |= isConstructWatched;
        own->site = siteOf(event->construct);
    }
    if (event->kind == EVENT_COPY_FROM_DEVICE && !event->isEnd) {
        uintptr_t lastRow = event->host + excessOver(event->rows.count, 1) * event->rows.hostPitch;
        expectHostChange((Range){minSize(event->host, lastRow), maxSize(event->host, lastRow) + event->size});
    }
    if (!event->isEnd && (isJudged() || event->kind == EVENT_USER_FREE))
        noteWork(event);
    if (own && event->isEnd && !own->runner) /* a host task goes on using its storage until it ends */
        armGuards(own);
    else if (own && event->isEnd && event->construct)
        watchEpilogue(event->construct->callSite, own->stackTop);
    if (event->kind == EVENT_CONSTRUCT && event->isEnd) {
        free(kernelWrites.at);
        kernelWrites = (__typeof__(kernelWrites)){0};
    }
}
