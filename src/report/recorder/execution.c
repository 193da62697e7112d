#include "report/recorder/execution.h"

#include "device/device.h"
#include "mapping/construct.h"
#include "report/recorder/ahead.h"
#include "report/recorder/commentary.h"
#include "report/recorder/contents.h"
#include "report/recorder/gpuclock.h"
#include "report/recorder/repeats.h"
#include "report/recorder/timeline.h"
#include "report/recorder/trace.h"

/* A routine returns when its copies are done, so the host's clock times it exactly. */
static bool usesGpuClock(const Lane *lane)
{
    return lane->queue && lane->execution.construct;
}

void chargeToRecorder(Lane *lane, uint64_t since)
{
    uint64_t spent = readClock() - since;
    lane->execution.ownNs += spent;
    if (lane->watch.isIntervalOpen)
        correctInterval(&lane->watch, -(int64_t)spent);
}

void announceStage(Lane *lane, const Event *event, const FlowRecord *flow)
{
    if (!commentsOn(COMMENT_STAGES))
        return;
    uint64_t since = readClock();
    commentOnStage(lane, event, flow);
    if (lane)
        chargeToRecorder(lane, since);
}

Lane *beginExecution(const Event *event)
{
    const char *routine = event->kind == EVENT_FILL ? "memset" : "memcpy";
    lock(&sessionLock);
    Row *row = event->construct ? rowOfConstruct(event->construct) : rowOfRoutine(routine, core->routineCallSite());
    row->record->count++;
    Lane *lane = occupyLane(event, row);
    lane->watch.isTimed = usesGpuClock(lane) && deservesTiming(lane);
    unlock(&sessionLock);
    if (commentsOn(COMMENT_TIMES))
        commentOnBeginning(lane);
    lane->execution.beginNs = readClock();
    STORE(row->record->latestBeginNs, lane->execution.beginNs);
    return lane;
}

/* A thread has taken up a nowait region again, if this is one. */
static void leaveBackground(Execution *execution)
{
    if (execution->isInBackground)
        execution->backgroundNs = readClock() - execution->lastReadingNs;
    execution->isInBackground = false;
}

static Step *lastStep(const Lane *lane)
{
    return &lane->watch.steps.at[lane->watch.steps.count - 1];
}

/* Neighbouring copies of one variable, such as a mapper's, are one step. */
static void addStep(Lane *lane, StepKind kind, FlowRecord *flow, uint64_t bytes)
{
    Execution *execution = &lane->execution;
    bool startsInterval = usesGpuClock(lane) && !lane->watch.isIntervalOpen;
    if (startsInterval)
        openInterval(&lane->watch);
    /* Steps without timestamps get estimated times anyway, so the clock need not be read. */
    bool isEstimated = usesGpuClock(lane) && !lane->watch.isTimed;
    execution->lastReadingNs = isEstimated ? execution->beginNs + execution->ownNs : readClock();
    if (!startsInterval && lane->watch.steps.count && lastStep(lane)->kind == kind && lastStep(lane)->subject == flow)
        lastStep(lane)->bytes += bytes;
    else
        *PUSH(lane->watch.steps) = (Step){kind, flow, bytes, execution->lastReadingNs, 0};
}

static void endStepOnHostClock(Lane *lane)
{
    Execution *execution = &lane->execution;
    uint64_t now = readClock();
    lastStep(lane)->ns += now - execution->lastReadingNs;
    execution->lastReadingNs = now;
}

/* The buffer outlives the event, since the construct or routine is using its storage. */
static FlowRecord *countTransfer(Lane *lane, const Event *copy, Buffer **buffer)
{
    lock(&sessionLock);
    *buffer = findBuffer(lane->state, copy->deviceAddress);
    FlowRecord *flow = flowOf(lane->execution.row, copy, *buffer ? (*buffer)->flow : NULL);
    bool isUpload = copy->kind == EVENT_COPY_TO_DEVICE;
    Tally *tally = &flow->tallies[isUpload ? TALLY_TO : TALLY_FROM];
    tally->count++;
    tally->bytes += bytesOf(copy);
    noteHostAddress(flow, copy->host);
    if (*buffer && isUpload)
        (*buffer)->hasPartialUploads = bytesOf(copy) < (*buffer)->device.end - (*buffer)->device.begin;
    if (*buffer && !isLargeEnough(flow, bytesOf(copy)))
        isUpload ? noteUpload(lane->state, *buffer, flow, copy, lane->execution.tag) : noteDownload(*buffer, true);
    unlock(&sessionLock);
    return flow;
}

/* A repeated transfer is not also counted as unread: a user who followed both pieces of advice would remove every copy.
 */
static void judgeUpload(Lane *lane, const Event *copy, Buffer *buffer, FlowRecord *flow)
{
    bool isRepeat = examineUpload(copy, buffer, flow, lane->execution.tag);
    if (!buffer)
        return;
    lock(&sessionLock);
    if (isRepeat)
        buffer->hasUploads = true;
    else
        noteUpload(lane->state, buffer, flow, copy, lane->execution.tag);
    unlock(&sessionLock);
}

static FlowRecord *beginTransfer(Lane *lane, const Event *copy)
{
    Buffer *buffer;
    FlowRecord *flow = countTransfer(lane, copy, &buffer);
    if (!isLargeEnough(flow, bytesOf(copy)))
        return flow;
    uint64_t since = readClock();
    if (copy->kind == EVENT_COPY_TO_DEVICE)
        judgeUpload(lane, copy, buffer, flow);
    else
        *PUSH(lane->downloads) = (PendingDownload){copy->id, prepareDownload(copy)};
    chargeToRecorder(lane, since);
    return flow;
}

static void countCopyOnDevices(const Lane *lane, const Event *copy)
{
    lock(&sessionLock);
    if (copy->kind == EVENT_COPY_BETWEEN)
        lane->execution.row->record->bytesBetween += bytesOf(copy);
    stateOf(copy->peer ? copy->peer : copy->device)->writeEpoch++;
    unlock(&sessionLock);
}

void beginCopy(Lane *lane, const Event *event)
{
    StepKind kind = event->kind == EVENT_COPY_TO_DEVICE     ? STEP_TO
                    : event->kind == EVENT_COPY_FROM_DEVICE ? STEP_FROM
                    : event->kind == EVENT_FILL             ? STEP_FILL
                                                            : STEP_BETWEEN;
    Execution *execution = &lane->execution;
    leaveBackground(execution);
    if (!usesGpuClock(lane) && execution->openCopies)
        endStepOnHostClock(lane);
    FlowRecord *flow = kind <= STEP_FROM ? beginTransfer(lane, event) : NULL;
    if (!flow)
        countCopyOnDevices(lane, event);
    announceStage(lane, event, flow);
    execution->bytes[kind] += bytesOf(event);
    execution->openCopies++;
    addStep(lane, kind, flow, bytesOf(event));
}

/* Downloads arrive in the order of their beginnings. */
static void judgeDownload(Lane *lane, const Event *copy)
{
    size_t at = lane->arrivedDownloads;
    if (at == lane->downloads.count || lane->downloads.at[at].span != copy->id)
        return;
    lane->arrivedDownloads++;
    uint64_t since = readClock();
    lock(&sessionLock);
    Buffer *buffer = findBuffer(lane->state, copy->deviceAddress);
    FlowRecord *flow = flowOf(lane->execution.row, copy, buffer ? buffer->flow : NULL);
    unlock(&sessionLock);
    examineDownload(copy, buffer, flow, lane->execution.tag, lane->downloads.at[at].prepared);
    chargeToRecorder(lane, since);
}

void endCopy(Lane *lane, const Event *event)
{
    Execution *execution = &lane->execution;
    /* When the first of several copies ends, all have arrived. On a GPU, the time since the wait went into emptying
     * the staging buffers, which is part of the copy. */
    if (execution->lastReadingNs && !usesGpuClock(lane))
        endStepOnHostClock(lane);
    else if (execution->lastReadingNs && lane->watch.hasWaited && lastStep(lane)->kind == STEP_FROM)
        correctInterval(&lane->watch, (int64_t)(readClock() - execution->lastReadingNs));
    execution->lastReadingNs = 0;
    if (usesGpuClock(lane))
        closeInterval(&lane->watch);
    if (event->kind == EVENT_COPY_FROM_DEVICE)
        judgeDownload(lane, event);
    execution->openCopies--;
    if (execution->openCopies == 0 && !execution->construct)
        endExecution(lane);
}

/* A reduction's result in pinned memory counts as if it were mapped tofrom. Its time is part of the kernel's. */
void countPinnedResult(Lane *lane, const Event *event)
{
    lane->execution.bytes[STEP_TO] += event->size;
    lane->execution.bytes[STEP_FROM] += event->size;
    lock(&sessionLock);
    FlowRecord *flow = flowOf(lane->execution.row, event, NULL);
    for (TallyKind kind = 0; kind < TALLY_COUNT; kind++) {
        flow->tallies[kind].count++;
        flow->tallies[kind].bytes += event->size;
    }
    unlock(&sessionLock);
}

static void noteKernelMayRead(const Lane *lane)
{
    lock(&sessionLock);
    FOR_EACH (use, lane->execution.construct->uses)
        if (use->mapping)
            extendReach(lane->state, use->host.begin + use->offset, REACH_KERNELS);
    lane->state->kernelEpoch++;
    lane->state->writeEpoch++;
    unlock(&sessionLock);
}

void beginKernel(Lane *lane, const Event *event)
{
    closeInterval(&lane->watch);
    if (!usesGpuClock(lane)) /* for a GPU, endLaunch does this while the kernel runs */
        noteKernelMayRead(lane);
    announceStage(lane, event, NULL);
    lane->execution.hasLaunched = true;
    addStep(lane, STEP_KERNEL, NULL, 0);
}

void endLaunch(Lane *lane)
{
    if (!usesGpuClock(lane)) {
        endStepOnHostClock(lane);
        return;
    }
    closeInterval(&lane->watch);
    noteKernelMayRead(lane);
    lane->execution.isInBackground = lane->execution.construct->isNowait;
    if (lane->execution.isInBackground)
        lane->execution.lastReadingNs = readClock();
}

void beginWait(Lane *lane, const Event *event)
{
    countOverlap(&lane->execution);
    leaveBackground(&lane->execution);
    closeInterval(&lane->watch);
    announceStage(lane, event, NULL);
}

void endWait(Lane *lane)
{
    if (!lane->watch.isTimed)
        return;
    lane->watch.hasWaited = true;
    lane->execution.lastReadingNs = readClock();
}

/* Whoever reaches an attached pointer reaches its target, and anyone the items of use_device_ptr or use_device_addr.
 */
static void extendReachAfterEntry(const Lane *lane, const Construct *construct)
{
    FOR_EACH (attach, construct->attaches) {
        const Use *use = useOf(construct, &construct->items.at[attach->pointee]);
        const MapItem *holder = &construct->items.at[attach->holder];
        if (holder->use)
            noteAttachment(lane->state, attach->pointer + useOf(construct, holder)->offset,
                           use->host.begin + use->offset);
    }
    FOR_EACH (translation, construct->translations) {
        const Use *use = useOf(construct, &construct->items.at[translation->item]);
        extendReach(lane->state, use->host.begin + use->offset, REACH_ANYONE);
    }
}

static void noteRequiredMappings(const Lane *lane, const Construct *construct)
{
    FOR_EACH (item, construct->items) {
        bool isRequired = item->use && ((item->flags & MAP_PRESENT) || construct->kind == CONSTRUCT_ENTER_DATA);
        const Buffer *buffer =
            isRequired ? findBuffer(lane->state, item->begin + useOf(construct, item)->offset) : NULL;
        if (buffer && buffer->flow && buffer->creatorTag != lane->execution.tag)
            buffer->flow->isRequired = true;
    }
}

static void addUpSteps(Lane *lane)
{
    Execution *execution = &lane->execution;
    FOR_EACH (step, lane->watch.steps) {
        *(step->kind == STEP_KERNEL ? &execution->kernelNs : &execution->copyNs) += step->ns;
        FlowRecord *flow = step->subject;
        if (flow)
            addTime(&flow->tallies[step->kind], step->ns);
    }
    uint64_t length = excessOver(execution->endNs - execution->beginNs, execution->ownNs);
    execution->overheadNs =
        excessOver(length, maxSize(execution->kernelNs + execution->copyNs, execution->backgroundNs));
    RowRecord *row = execution->row->record;
    row->kernelNs += execution->kernelNs;
    row->copyNs += execution->copyNs;
    row->overheadNs += execution->overheadNs;
    row->finishedCount++;
}

static HostTimes hostTimesOf(const Execution *execution)
{
    return (HostTimes){execution->beginNs, execution->endNs, execution->ownNs + execution->allocationNs};
}

void endExecution(Lane *lane)
{
    Execution *execution = &lane->execution;
    leaveBackground(execution);
    execution->endNs = readClock();
    if (usesGpuClock(lane))
        measureSteps(&lane->watch, hostTimesOf(execution));
    lock(&sessionLock);
    if (execution->construct && execution->construct->kind == CONSTRUCT_ENTER_DATA)
        extendReachAfterEntry(lane, execution->construct);
    if (execution->construct && execution->construct->kind != CONSTRUCT_TARGET)
        noteRequiredMappings(lane, execution->construct);
    if (usesGpuClock(lane) && !lane->watch.isTimed && lane->watch.steps.count) {
        estimateSteps(&lane->watch, execution->row->samples, hostTimesOf(execution));
        execution->row->record->estimatedCount++;
    }
    addUpSteps(lane);
    countAvoidableWait(execution);
    if (usesGpuClock(lane))
        addSample(execution->row->samples, &lane->watch, hostTimesOf(execution));
    lane->state->kernelEpoch += execution->hasLaunched;
    session.ledger->latestNs = maxSize(session.ledger->latestNs, execution->endNs);
    if (session.path)
        addExecutionToTimeline(lane);
    traceExecution(lane);
    bool comments = commentsOn(COMMENT_TIMES);
    Execution finished;
    if (comments)
        finished = *execution;
    vacateLane(lane);
    unlock(&sessionLock);
    if (comments)
        commentOnEnd(lane->device, &finished);
}
