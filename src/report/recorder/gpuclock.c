#include "report/recorder/gpuclock.h"

#include "device/device.h"
#include "mapping/construct.h"
#include "report/recorder/commentary.h"

/* After its first samples a row gets one for every 2^22 ns, or 4 ms, that it runs. So the events take the
 * same small share of a program's time, however long its constructs are. */
enum { FIRST_SAMPLES = RECENT_COUNT, FIRST_ALLOCATIONS = 4, SAMPLING_BITS = 22 };
/* Starting a batch of copies takes about as long as moving this much. */
#define COPY_LATENCY_BYTES (128 * KIB)

/* The host's clock does not see a nowait region end, and the two streams show each execution. */
static bool isAlwaysTimed(const Execution *execution)
{
    return execution->construct->isNowait || commentsOn(COMMENT_TIMES) || *core->options->profile;
}

bool deservesTiming(const Lane *lane)
{
    const Execution *execution = &lane->execution;
    const Samples *samples = &execution->row->samples;
    /* Not every so many, which could fall in step with the program's loop. */
    bool isDrawn = hashAddress(execution->tag, SAMPLING_BITS) < samples->latestNs;
    return isDrawn || isAlwaysTimed(execution) || samples->overheadNs.count < FIRST_SAMPLES;
}

void timeUnusualAllocation(Lane *lane, const FlowRecord *flow)
{
    if (lane->queue && flow->tallies[TALLY_ALLOCATED].count <= FIRST_ALLOCATIONS)
        lane->execution.isTimed = true;
}

/* A driver that refuses, as at exit, leaves the execution to be estimated. */
static void recordMark(Lane *lane, size_t phase, bool isEnd)
{
    if (!lane->execution.isTimed)
        return;
    const Device *device = lane->device;
    FerryEvent **mark = &lane->marks[phase][isEnd];
    lane->execution.hasWaited = false;
    lane->execution.isTimed = (*mark || device->plugin->createEvent(device->handle, true, mark) == FERRY_OK) &&
                              device->plugin->recordEvent(lane->queue->handle, *mark) == FERRY_OK;
}

void openPhase(Lane *lane)
{
    Execution *execution = &lane->execution;
    if (!execution->isPhaseOpen && execution->phaseCount < MAX_PHASES) {
        recordMark(lane, execution->phaseCount, false);
        execution->phases[execution->phaseCount++] = (GpuPhase){.firstStep = lane->steps.count};
    }
    execution->isPhaseOpen = true;
}

void closePhase(Lane *lane)
{
    if (lane->execution.isPhaseOpen)
        recordMark(lane, lane->execution.phaseCount - 1, true);
    lane->execution.isPhaseOpen = false;
}

void correctPhase(Lane *lane, int64_t ns)
{
    if (lane->execution.phaseCount)
        lane->execution.phases[lane->execution.phaseCount - 1].correctionNs += ns;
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
    closePhase(lane);
    if (execution->isTimed && execution->phaseCount && !execution->hasWaited)
        execution->isTimed = plugin->waitEvent(lane->marks[execution->phaseCount - 1][true]) == FERRY_OK;
    for (size_t at = 0; at < execution->phaseCount && execution->isTimed; at++) {
        const GpuPhase *phase = &execution->phases[at];
        size_t endStep = at + 1 < execution->phaseCount ? phase[1].firstStep : lane->steps.count;
        uint64_t ns = 0;
        execution->isTimed = plugin->measureEvents(lane->marks[at][false], lane->marks[at][true], &ns) == FERRY_OK;
        /* A driver that holds work back stamps the first mark late, when the recorder's own work is over. */
        int64_t corrected = (int64_t)ns + phase->correctionNs;
        shareTime(lane->steps.at + phase->firstStep, lane->steps.at + endStep,
                  corrected > 0 ? (uint64_t)corrected : ns);
    }
    if (execution->isTimed)
        placeSteps(lane);
}

/* What the time of the execution's copies should be in proportion to. Zero if it has none. */
static uint64_t weighCopies(const Lane *lane)
{
    uint64_t bytes = 0;
    FOR_EACH (step, lane->steps)
        bytes += step->bytes;
    return bytes ? bytes + COPY_LATENCY_BYTES : 0;
}

/* The host's clock gives the execution's length. Copies and overhead are as the samples foretell, and the
 * rest is the kernel's, whose length nothing foretells. */
void estimateSteps(Lane *lane)
{
    const Execution *execution = &lane->execution;
    const Samples *samples = &execution->row->samples;
    uint64_t length = subtractOrZero(execution->endNs - execution->beginNs, execution->ownNs + execution->allocationNs);
    uint64_t kernelNs = samples->kernelNs.least;
    uint64_t copyNs = (uint64_t)((double)samples->copyNsPerMib.median * (double)weighCopies(lane) / MIB);
    uint64_t foretold = kernelNs + copyNs;
    if (foretold > length) { /* the events themselves lengthened the samples */
        kernelNs = shareOf(length, kernelNs, foretold);
        copyNs = length - kernelNs;
    }
    *(execution->hasLaunched ? &kernelNs : &copyNs) += subtractOrZero(length, foretold + samples->overheadNs.median);
    shareTime(lane->steps.at, lane->steps.at + lane->steps.count, copyNs);
    FOR_EACH (step, lane->steps)
        if (step->kind == STEP_KERNEL)
            step->ns = kernelNs;
    placeSteps(lane);
}

void addSample(const Lane *lane)
{
    const Execution *execution = &lane->execution;
    Samples *samples = &execution->row->samples;
    bool isFirst = samples->latestNs == 0; /* it pays for loading the kernel and for pinned memory */
    samples->latestNs = execution->endNs - execution->beginNs;
    if (!execution->isTimed || isFirst || isAlwaysTimed(execution))
        return;
    uint64_t weight = weighCopies(lane);
    if (weight)
        addRecent(&samples->copyNsPerMib, (uint64_t)((double)execution->copyNs * MIB / (double)weight));
    addRecent(&samples->kernelNs, execution->kernelNs);
    addRecent(&samples->overheadNs, subtractOrZero(execution->overheadNs, execution->allocationNs));
}
