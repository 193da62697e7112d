/* The tool behind `ferry report`, LIBOMPTARGET_PROFILE and OFFLOAD_REPORT: one reader of the event stream. */
#include "device/device.h"
#include "mapping/construct.h"
#include "report/recorder/commentary.h"
#include "report/recorder/contents.h"
#include "report/recorder/execution.h"
#include "report/recorder/gpuclock.h"
#include "report/recorder/repeats.h"
#include "report/recorder/timeline.h"
#include "report/recorder/trace.h"

#include <errno.h>

static void noteMemory(DeviceState *device)
{
    uint64_t now = readClock();
    session.ledger->latestNs = now;
    if (session.path)
        addMemoryToTimeline(device, now);
    traceMemory(device, now);
}

/* A construct allocates all its storage at once, before the event for its first entry. They share that time by size. */
static uint64_t shareOfAllocation(Execution *execution, size_t size)
{
    if (!execution->allocatedBytes) {
        execution->allocationNs = excessOver(readClock() - execution->beginNs, execution->ownNs);
        FOR_EACH (request, execution->construct->requests)
            execution->allocatedBytes += request->storage.size;
    }
    return shareOf(execution->allocationNs, size, execution->allocatedBytes);
}

/* GCC's descriptors, pointers and bounds lie all over the stack, and are no part of any array. */
static bool isCompilersOwn(const Event *event, const FlowRecord *flow)
{
    const Construct *construct = event->construct;
    for (size_t at = 0; (construct->itemFlags & MAP_AUXILIARY) && at < construct->items.count; at++)
        if (construct->items.at[at].begin == event->host && (construct->items.at[at].flags & MAP_AUXILIARY) &&
            construct->items.at[at].size == event->size)
            return true;
    return flow->isTemporary;
}

static void noteCreation(Lane *lane, const Event *event)
{
    Execution *execution = &lane->execution;
    uint64_t ns = shareOfAllocation(execution, event->size);
    bool isPrivate = event->kind == EVENT_PRIVATE_CREATE;
    lock(&sessionLock);
    FlowRecord *flow = flowOf(execution->row, event, NULL);
    Tally *tally = &flow->tallies[TALLY_ALLOCATED];
    tally->count++;
    tally->bytes += event->size;
    addTime(tally, ns);
    timeUnusualAllocation(lane, flow);
    Buffer *buffer =
        addBuffer(lane->state, event, event->construct->kind == CONSTRUCT_TARGET ? REACH_KERNELS : REACH_NONE);
    if (buffer) {
        buffer->flow = flow;
        buffer->creatorTag = execution->tag;
        buffer->isPrivate = isPrivate;
    }
    noteHostAddress(flow, event->host);
    Range host = {event->host, event->host + event->size};
    if (!isLargeEnough(flow, event->size) && !isCompilersOwn(event, flow))
        flow->smallHost = flow->smallHost.end ? unionOf(flow->smallHost, host) : host;
    noteMemory(lane->state);
    unlock(&sessionLock);
    if (buffer && isLargeEnough(flow, event->size))
        examineMapping(event, buffer);
    announceStage(lane, event, flow);
}

static void noteUnmapping(Lane *lane, const Event *event)
{
    if (event->size < SMALLEST_WASTE)
        return;
    uint64_t since = readClock();
    lock(&sessionLock);
    Buffer *buffer = findBuffer(lane->state, event->deviceAddress);
    bool isExamined = buffer && buffer->flow && isLargeEnough(buffer->flow, event->size);
    FlowRecord *flow = isExamined ? flowOf(lane->execution.row, event, buffer->flow) : NULL;
    unlock(&sessionLock);
    if (isExamined)
        examineUnmapping(event, buffer, flow, lane->execution.tag);
    chargeToRecorder(lane, since);
}

static void announceBuffer(Lane *lane, const Event *event)
{
    if (!commentsOn(COMMENT_STAGES))
        return;
    lock(&sessionLock);
    const Buffer *buffer = findBuffer(stateOf(event->device), event->deviceAddress);
    const FlowRecord *flow = lane ? flowOf(lane->execution.row, event, buffer ? buffer->flow : NULL) : NULL;
    unlock(&sessionLock);
    announceStage(lane, event, flow);
}

static void changeStorage(const Event *event, bool isAdded, Reach reach)
{
    lock(&sessionLock);
    DeviceState *device = stateOf(event->device);
    if (isAdded)
        addBuffer(device, event, reach);
    else
        removeBuffer(device, event->deviceAddress);
    noteMemory(device);
    unlock(&sessionLock);
}

static void noteExposure(const Event *event)
{
    lock(&sessionLock);
    const DeviceState *device = session.devices[event->device->number];
    if (device)
        extendReach(device, event->deviceAddress, REACH_ANYONE);
    unlock(&sessionLock);
}

static void noteStartup(const Event *event)
{
    static _Thread_local uint64_t beginNs;
    static _Thread_local unsigned depth; /* an image's constructor may cause another load */
    if (!event->isEnd) {
        announceStage(NULL, event, NULL);
        if (depth == 0)
            beginNs = readClock();
        depth++;
        return;
    }
    depth--;
    if (depth == 0) {
        lock(&sessionLock);
        DeviceState *device = stateOf(event->device);
        uint64_t now = session.ledger->latestNs = readClock();
        device->record->startupNs += now - beginNs;
        traceStartup(event->kind == EVENT_DEVICE_START ? "start" : "load an image on", device, beginNs, now);
        unlock(&sessionLock);
    }
}

static void noteFallback(const Event *event)
{
    if (event->construct->kind != CONSTRUCT_TARGET)
        return;
    const char *request = core->options->offload == OFFLOAD_DISABLED ? "OMP_TARGET_OFFLOAD is disabled"
                                                                     : "the program chose the host as its device";
    lock(&sessionLock);
    Row *row = rowOfConstruct(event->construct);
    if (!row->record->hostReason)
        row->record->hostReason = addText("%s", event->text ? event->text : request);
    row->record->hostCount++;
    uint64_t tag = session.executionCount++;
    session.ledger->latestNs = readClock();
    traceFallback(row);
    unlock(&sessionLock);
    if (commentsOn(COMMENT_TIMES))
        commentOnFallback(row, tag);
}

static void noteExit(void)
{
    STORE(session.ledger->latestNs, readClock());
    STORE(session.ledger->hasExited, true);
}

static void readLaneEvent(Lane *lane, const Event *event)
{
    switch (event->kind) {
    case EVENT_CONSTRUCT:
        endExecution(lane);
        break;
    case EVENT_MAP_CREATE:
    case EVENT_PRIVATE_CREATE:
        noteCreation(lane, event);
        break;
    case EVENT_MAP_RETAIN:
        announceBuffer(lane, event);
        break;
    case EVENT_PINNED_RESULT:
        countPinnedResult(lane, event);
        break;
    case EVENT_MAP_REMOVE:
    case EVENT_PRIVATE_REMOVE:
        announceBuffer(lane, event);
        noteUnmapping(lane, event);
        changeStorage(event, false, REACH_NONE);
        break;
    case EVENT_LAUNCH:
        event->isEnd ? endLaunch(lane) : beginKernel(lane, event);
        break;
    case EVENT_AVOIDABLE_WAIT:
        lane->execution.avoidableWaitBeginNs = readClock();
        break;
    case EVENT_WAIT:
        event->isEnd ? endWait(lane) : beginWait(lane, event);
        break;
    case EVENT_COPY_TO_DEVICE:
    case EVENT_COPY_FROM_DEVICE:
    case EVENT_COPY_BETWEEN:
    case EVENT_FILL:
        event->isEnd ? endCopy(lane, event) : beginCopy(lane, event);
        break;
    default:
        break;
    }
}

static bool beginsRoutine(const Event *event)
{
    return !event->construct && !event->isEnd &&
           (event->kind == EVENT_COPY_TO_DEVICE || event->kind == EVENT_COPY_FROM_DEVICE ||
            event->kind == EVENT_COPY_BETWEEN || event->kind == EVENT_FILL);
}

static void dispatchEvent(const Event *event)
{
    switch (event->kind) {
    case EVENT_UNREGISTER:
        lock(&sessionLock);
        forgetAddresses();
        unlock(&sessionLock);
        announceStage(NULL, event, NULL);
        return;
    case EVENT_REGISTER:
        announceStage(NULL, event, NULL);
        return;
    case EVENT_DEVICE_START:
    case EVENT_IMAGE_LOAD:
        noteStartup(event);
        return;
    case EVENT_HOST_FALLBACK:
        noteFallback(event);
        return;
    case EVENT_LEFT_TO_LIBGOMP:
        lock(&sessionLock);
        session.ledger->whyLibgomp = addText("%s", event->text);
        unlock(&sessionLock);
        return;
    case EVENT_ASSOCIATE:
    case EVENT_DISASSOCIATE:
        if (event->name) /* a declare-target variable; other storage has an owner already */
            changeStorage(event, event->kind == EVENT_ASSOCIATE, REACH_KERNELS);
        return;
    case EVENT_USER_ALLOC:
    case EVENT_USER_FREE:
        if (event->device && event->value == FERRY_MEMORY_DEVICE) {
            announceBuffer(NULL, event);
            changeStorage(event, event->kind == EVENT_USER_ALLOC, REACH_ANYONE);
        }
        return;
    case EVENT_EXPOSE:
        noteExposure(event);
        return;
    case EVENT_FAILURE_EXIT:
        noteExit();
        return;
    default:
        break;
    }
    if (event->kind == EVENT_CONSTRUCT && !event->isEnd) {
        beginExecution(event);
        return;
    }
    Lane *lane = findLane(event);
    if (!lane && beginsRoutine(event))
        lane = beginExecution(event);
    if (lane)
        readLaneEvent(lane, event);
}

static void readEvent(const Event *event)
{
    if (UNLIKELY(isReadingDevice()))
        return;
    int programError = errno;
    if (UNLIKELY(!LOAD(session.ledger))) {
        lock(&sessionLock);
        if (!session.ledger)
            openSession();
        unlock(&sessionLock);
    }
    dispatchEvent(event);
    errno = programError;
}

static void forgetParent(Lock *guard)
{
    (void)guard;
    leaveParentSession();
    forgetThreadLane();
    forgetTrace();
}

__attribute__((destructor)) static void endSession(void)
{
    lock(&sessionLock);
    for (size_t number = 0; number < MAX_DEVICES; number++)
        if (session.devices[number])
            judgeRemainingBuffers(session.devices[number]);
    if (session.ledger)
        noteExit();
    unlock(&sessionLock);
}

void startTool(const ToolCore *given)
{
    core = given;
    core->initLock(&sessionLock, RANK_LEAF, forgetParent);
    openSession();
    if (*core->options->profile)
        startTrace(core->options->profile);
    core->addEventReader(readEvent, commentsOn(COMMENT_STAGES) ? READS_ITEMS : READS_WORK);
}
