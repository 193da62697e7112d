#include "report/recorder/gpuclock.h"

#include "device/device.h"
#include "mapping/construct.h"
#include "report/recorder/commentary.h"

/* A sample is an execution that the GPU times. After its first samples a row gets one for every 2^22 ns, or 4 ms, that
 * it runs. So timing takes the same small share of a program's time, however long its constructs are. */
enum { FIRST_SAMPLES = RECENT_COUNT, FIRST_ALLOCATIONS = 4, SAMPLING_BITS = 22 };
/* Starting a batch of copies takes about as long as moving this much. */
#define COPY_LATENCY_BYTES (128 * KIB)

/* The host's clock does not see a nowait region end, and OFFLOAD_REPORT and the trace show every execution. */
static bool isAlwaysTimed(const Execution *execution)
{
    return execution->construct->isNowait || commentsOn(COMMENT_TIMES) || *core->options->profile;
}

bool deservesTiming(const Lane *lane)
{
    const Execution *execution = &lane->execution;
    const Samples *samples = execution->row->samples;
    /* Drawn at random, because every nth could fall in step with the program's loop. */
    bool isDrawn = hashAddress(execution->tag, SAMPLING_BITS) < samples->latestNs;
    return isDrawn || isAlwaysTimed(execution) || samples->overheadNs.count < FIRST_SAMPLES;
}

void timeUnusualAllocation(Lane *lane, const FlowRecord *flow)
{
    if (lane->queue && flow->tallies[TALLY_ALLOCATED].count <= FIRST_ALLOCATIONS)
        lane->execution.isTimed = true;
}

/* A driver that refuses, as at exit, leaves the execution to be estimated. */
static void recordTimestamp(Lane *lane, size_t interval, bool isEnd)
{
    if (!lane->execution.isTimed)
        return;
    const Device *device = lane->device;
    FerryEvent **timestamp = &lane->timestamps[interval][isEnd];
    lane->execution.hasWaited = false;
    lane->execution.isTimed =
        (*timestamp || device->plugin->createEvent(device->handle, true, timestamp) == FERRY_OK) &&
        device->plugin->recordEvent(lane->queue->handle, *timestamp) == FERRY_OK;
}

void openInterval(Lane *lane)
{
    Execution *execution = &lane->execution;
    if (!execution->isIntervalOpen && execution->intervalCount < MAX_INTERVALS) {
        recordTimestamp(lane, execution->intervalCount, false);
        execution->intervals[execution->intervalCount++] = (GpuInterval){.firstStep = lane->steps.count};
    }
    execution->isIntervalOpen = true;
}

void closeInterval(Lane *lane)
{
    if (lane->execution.isIntervalOpen)
        recordTimestamp(lane, lane->execution.intervalCount - 1, true);
    lane->execution.isIntervalOpen = false;
}

void correctInterval(Lane *lane, int64_t ns)
{
    if (lane->execution.intervalCount)
        lane->execution.intervals[lane->execution.intervalCount - 1].correctionNs += ns;
}

/* Variables that travel together share the time by their bytes. */
static void shareTime(Step *first, const Step *end, uint64_t ns)
{
    uint64_t bytes = 0;
    for (const Step *step = first; step < end; step++)
        bytes += step->bytes;
    for (Step *step = first; step < end; step++)
        step->ns = shareOf(ns, step->bytes, bytes);
}

/* The device's clock gives lengths only. Each step starts when the host queued it or the one before it ended. */
static void placeSteps(Lane *lane)
{
    const Execution *execution = &lane->execution;
    uint64_t free = execution->beginNs;
    FOR_EACH (step, lane->steps) {
        step->beginNs = maxSize(step->beginNs, free);
        free = step->beginNs + step->ns;
    }
    uint64_t limit = execution->endNs;
    for (Step *step = lane->steps.at + lane->steps.count; step != lane->steps.at;) {
        step--;
        step->ns = minSize(step->ns, limit - execution->beginNs);
        limit = step->beginNs = minSize(step->beginNs, limit - step->ns);
    }
}

void measureSteps(Lane *lane)
{
    Execution *execution = &lane->execution;
    const FerryPlugin *plugin = lane->device->plugin;
    closeInterval(lane);
    if (execution->isTimed && execution->intervalCount && !execution->hasWaited)
        execution->isTimed = plugin->waitEvent(lane->timestamps[execution->intervalCount - 1][true]) == FERRY_OK;
    for (size_t at = 0; at < execution->intervalCount && execution->isTimed; at++) {
        const GpuInterval *interval = &execution->intervals[at];
        size_t endStep = at + 1 < execution->intervalCount ? interval[1].firstStep : lane->steps.count;
        uint64_t ns = 0;
        execution->isTimed =
            plugin->measureEvents(lane->timestamps[at][false], lane->timestamps[at][true], &ns) == FERRY_OK;
        /* A driver that delays work takes the first timestamp after the recorder's own work, which then needs no
         * correction. That shows as a negative length. */
        int64_t corrected = (int64_t)ns + interval->correctionNs;
        shareTime(lane->steps.at + interval->firstStep, lane->steps.at + endStep,
                  corrected > 0 ? (uint64_t)corrected : ns);
    }
    if (execution->isTimed)
        placeSteps(lane);
}

/* The bytes that the execution copies, with its latency counted as bytes too. Zero if it has no copies. */
static uint64_t weighCopies(const Lane *lane)
{
    uint64_t bytes = 0;
    FOR_EACH (step, lane->steps)
        bytes += step->bytes;
    return bytes ? bytes + COPY_LATENCY_BYTES : 0;
}

/* The host's clock gives the execution's length. Copies and overhead are predicted from the samples. The rest is the
 * kernel's, because a kernel's length cannot be predicted. */
void estimateSteps(Lane *lane)
{
    const Execution *execution = &lane->execution;
    const Samples *samples = execution->row->samples;
    uint64_t length = excessOver(execution->endNs - execution->beginNs, execution->ownNs + execution->allocationNs);
    uint64_t kernelNs = samples->kernelNs.least;
    uint64_t copyNs = (uint64_t)((double)samples->copyNsPerMib.median * (double)weighCopies(lane) / MIB);
    uint64_t predicted = kernelNs + copyNs;
    if (predicted > length) { /* taking timestamps made the samples longer */
        kernelNs = shareOf(length, kernelNs, predicted);
        copyNs = length - kernelNs;
    }
    *(execution->hasLaunched ? &kernelNs : &copyNs) += excessOver(length, predicted + samples->overheadNs.median);
    shareTime(lane->steps.at, lane->steps.at + lane->steps.count, copyNs);
    FOR_EACH (step, lane->steps)
        if (step->kind == STEP_KERNEL)
            step->ns = kernelNs;
    placeSteps(lane);
}

void addSample(const Lane *lane)
{
    const Execution *execution = &lane->execution;
    Samples *samples = execution->row->samples;
    bool isFirst = samples->latestNs == 0; /* it pays for loading the kernel and for pinned memory */
    samples->latestNs = execution->endNs - execution->beginNs;
    if (!execution->isTimed || isFirst || isAlwaysTimed(execution))
        return;
    uint64_t weight = weighCopies(lane);
    if (weight)
        addRecent(&samples->copyNsPerMib, (uint64_t)((double)execution->copyNs * MIB / (double)weight));
    addRecent(&samples->kernelNs, execution->kernelNs);
    addRecent(&samples->overheadNs, excessOver(execution->overheadNs, execution->allocationNs));
}
