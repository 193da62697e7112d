#include "device/clock.h"

#include "device/device.h"

/* After its first samples a directive gets one for every 2^22 ns, or 4 ms, that it runs. So timing takes the same small
 * share of a program's time, however long its constructs are. */
enum { FIRST_SAMPLES = RECENT_COUNT, SAMPLING_BITS = 22 };
/* Starting a batch of copies takes about as long as moving this much. */
#define COPY_LATENCY_BYTES (128 * KIB)

bool isSampleDue(const Samples *samples, uint64_t serial)
{
    /* Drawn at random, because every nth could fall in step with the program's loop. */
    return hashAddress(serial, SAMPLING_BITS) < samples->latestNs || samples->overheadNs.count < FIRST_SAMPLES;
}

/* A driver that refuses, as at exit, leaves the execution to be estimated. */
static void takeTimestamp(Stopwatch *watch, FerryEvent **timestamp)
{
    if (!watch->isTimed)
        return;
    const Device *device = watch->queue->device;
    FerryStatus status = *timestamp ? FERRY_OK : device->plugin->createEvent(device->handle, true, timestamp);
    if (status == FERRY_OK)
        status = device->plugin->recordEvent(watch->queue->handle, *timestamp);
    watch->isTimed = status == FERRY_OK;
    watch->hasWaited = false;
}

/* The last interval that there is room for takes in all further steps. */
void openInterval(Stopwatch *watch)
{
    if (!watch->isIntervalOpen && watch->intervalCount < MAX_INTERVALS) {
        Interval *interval = &watch->intervals[watch->intervalCount++];
        interval->correctionNs = 0;
        takeTimestamp(watch, &interval->timestamps[0]);
    }
    watch->isIntervalOpen = true;
}

void closeInterval(Stopwatch *watch)
{
    if (!watch->isIntervalOpen)
        return;
    Interval *interval = &watch->intervals[watch->intervalCount - 1];
    interval->endStep = watch->steps.count;
    takeTimestamp(watch, &interval->timestamps[1]);
    watch->isIntervalOpen = false;
}

void correctInterval(Stopwatch *watch, int64_t ns)
{
    if (watch->intervalCount)
        watch->intervals[watch->intervalCount - 1].correctionNs += ns;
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

/* Each step starts when the host queued it or the one before it ended, unless it would then end too late. */
static void placeSteps(Stopwatch *watch, HostTimes host)
{
    uint64_t free = host.beginNs;
    FOR_EACH (step, watch->steps) {
        step->beginNs = maxSize(step->beginNs, free);
        free = step->beginNs + step->ns;
    }
    uint64_t limit = host.endNs;
    for (size_t at = watch->steps.count; at-- > 0;) {
        Step *step = &watch->steps.at[at];
        step->ns = minSize(step->ns, limit - host.beginNs);
        limit = step->beginNs = minSize(step->beginNs, limit - step->ns);
    }
}

void measureSteps(Stopwatch *watch, HostTimes host)
{
    const FerryPlugin *plugin = watch->queue->device->plugin;
    closeInterval(watch);
    if (watch->isTimed && watch->intervalCount && !watch->hasWaited)
        watch->isTimed = plugin->waitEvent(watch->intervals[watch->intervalCount - 1].timestamps[1]) == FERRY_OK;
    size_t firstStep = 0;
    for (size_t at = 0; at < watch->intervalCount && watch->isTimed; at++) {
        const Interval *interval = &watch->intervals[at];
        uint64_t ns = 0;
        watch->isTimed = plugin->measureEvents(interval->timestamps[0], interval->timestamps[1], &ns) == FERRY_OK;
        /* A driver that delays work takes the first timestamp after the caller's own work, which then needs no
         * correction. That shows as a negative length. */
        int64_t corrected = (int64_t)ns + interval->correctionNs;
        shareTime(watch->steps.at + firstStep, watch->steps.at + interval->endStep,
                  corrected > 0 ? (uint64_t)corrected : ns);
        firstStep = interval->endStep;
    }
    if (watch->isTimed)
        placeSteps(watch, host);
}

typedef struct {
    bool hasKernel;
    uint64_t kernelNs;
    uint64_t copyNs;
    uint64_t copyWeight; /* the bytes, with the latency counted as bytes too; zero if there are no copies */
} Totals;

static Totals addUp(const Stopwatch *watch)
{
    Totals totals = {0};
    FOR_EACH (step, watch->steps) {
        totals.hasKernel |= step->kind == STEP_KERNEL;
        *(step->kind == STEP_KERNEL ? &totals.kernelNs : &totals.copyNs) += step->ns;
        totals.copyWeight += step->bytes;
    }
    totals.copyWeight += totals.copyWeight ? COPY_LATENCY_BYTES : 0;
    return totals;
}

static uint64_t lengthOf(HostTimes host)
{
    return excessOver(host.endNs - host.beginNs, host.otherNs);
}

/* The host's clock gives the execution's length. Copies and overhead are predicted from the samples. The rest is the
 * kernel's, because a kernel's length cannot be predicted. */
void estimateSteps(Stopwatch *watch, const Samples *samples, HostTimes host)
{
    Totals totals = addUp(watch);
    uint64_t length = lengthOf(host);
    uint64_t kernelNs = samples->kernelNs.least;
    uint64_t copyNs = (uint64_t)((double)samples->copyNsPerMib.median * (double)totals.copyWeight / MIB);
    uint64_t predicted = kernelNs + copyNs;
    if (predicted > length) { /* taking timestamps made the samples longer */
        kernelNs = shareOf(length, kernelNs, predicted);
        copyNs = length - kernelNs;
    }
    *(totals.hasKernel ? &kernelNs : &copyNs) += excessOver(length, predicted + samples->overheadNs.median);
    shareTime(watch->steps.at, watch->steps.at + watch->steps.count, copyNs);
    FOR_EACH (step, watch->steps)
        if (step->kind == STEP_KERNEL)
            step->ns = kernelNs;
    placeSteps(watch, host);
}

void addSample(Samples *samples, const Stopwatch *watch, HostTimes host)
{
    bool isFirst = samples->latestNs == 0; /* it pays for loading the kernel and for pinned memory */
    samples->latestNs = host.endNs - host.beginNs;
    if (!watch->isTimed || isFirst)
        return;
    Totals totals = addUp(watch);
    if (totals.copyWeight)
        addRecent(&samples->copyNsPerMib, (uint64_t)((double)totals.copyNs * MIB / (double)totals.copyWeight));
    addRecent(&samples->kernelNs, totals.kernelNs);
    addRecent(&samples->overheadNs, excessOver(lengthOf(host), totals.kernelNs + totals.copyNs));
}
