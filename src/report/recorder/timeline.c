#include "report/recorder/timeline.h"

enum { FINEST_RESOLUTION_NS = 1024 };

static void joinSlices(Slice *into, const Slice *next)
{
    if (into->lane == MEMORY_LANE) {
        into->peakBytes = maxSize(into->peakBytes, next->peakBytes);
        into->lastBytes = next->lastBytes;
    } else {
        if ((next->kernelNs + next->copyNs) / next->count > (into->kernelNs + into->copyNs) / into->count)
            into->row = next->row;
        into->kernelNs += next->kernelNs;
        into->copyNs += next->copyNs;
    }
    into->endNs = next->endNs;
    into->count += next->count;
}

/* Where to remember the latest slice of the same lane. */
static Slice **latestBeside(const Slice *slice)
{
    uintptr_t key = ((uintptr_t)slice->device << 16 | slice->lane) + 1;
    Slice **latest = (Slice **)findExactly(&session.latestSlices, key);
    if (!latest)
        insertKey(&session.latestSlices, key, (void *)(latest = (Slice **)allocZeroed(1, sizeof(Slice *))));
    return latest;
}

static ALWAYS_INLINE void placeSlice(const Slice *slice, Slice **latest)
{
    Ledger *ledger = session.ledger;
    if (*latest && slice->endNs - (*latest)->beginNs < ledger->resolutionNs) {
        joinSlices(*latest, slice);
        return;
    }
    *latest = &ledger->slices[ledger->sliceCount];
    **latest = *slice;
    STORE(ledger->sliceCount, ledger->sliceCount + 1);
}

static void thinTimeline(void)
{
    Ledger *ledger = session.ledger;
    ledger->resolutionNs = maxSize(2 * ledger->resolutionNs, FINEST_RESOLUTION_NS);
    FOR_EACH_HIT (hit, &session.latestSlices)
        *(Slice **)hit.value = NULL;
    size_t count = ledger->sliceCount;
    ledger->sliceCount = 0;
    for (size_t at = 0; at < count; at++)
        placeSlice(&ledger->slices[at], latestBeside(&ledger->slices[at]));
}

/* `known` keeps the answer of latestBeside for the next slice. */
static void addSlice(const Slice *slice, Slice ***known)
{
    const Ledger *ledger = session.ledger;
    if (!*known)
        *known = latestBeside(slice);
    if (ledger->sliceCount == SLICE_CAPACITY)
        while (ledger->sliceCount > SLICE_CAPACITY * 3 / 4 && ledger->resolutionNs <= ledger->latestNs)
            thinTimeline();
    if (ledger->sliceCount < SLICE_CAPACITY)
        placeSlice(slice, *known);
}

/* One slice for a kernel, and one for each run of copies. */
void addExecutionToTimeline(Lane *lane)
{
    const Step *end = lane->watch.steps.at + lane->watch.steps.count;
    for (const Step *step = lane->watch.steps.at; step < end;) {
        Slice slice = {.beginNs = step->beginNs,
                       .count = 1,
                       .row = refOf(lane->execution.row->record),
                       .device = (uint16_t)lane->state->record->number,
                       .lane = (uint16_t)minSize(lane->number, MEMORY_LANE - 1)};
        for (bool isKernel = step->kind == STEP_KERNEL; step < end && (step->kind == STEP_KERNEL) == isKernel; step++) {
            *(isKernel ? &slice.kernelNs : &slice.copyNs) += step->ns;
            slice.endNs = step->beginNs + step->ns;
        }
        addSlice(&slice, &lane->latestSlice);
    }
}

void addMemoryToTimeline(DeviceState *device, uint64_t now)
{
    addSlice(&(Slice){.beginNs = now,
                      .endNs = now,
                      .peakBytes = device->liveBytes,
                      .lastBytes = device->liveBytes,
                      .count = 1,
                      .device = (uint16_t)device->record->number,
                      .lane = MEMORY_LANE},
             &device->latestMemorySlice);
}
