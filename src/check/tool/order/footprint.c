#include "check/tool/order/footprint.h"

void addRun(Footprint *footprint, Range run)
{
    Range *last = footprint->runs.count ? &footprint->runs.at[footprint->runs.count - 1] : NULL;
    if (last && run.begin <= last->end)
        *last = unionOf(*last, run);
    else /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a vector with room has storage. */
        *PUSH(footprint->runs) = run;
}

Range hullOf(const Footprint *footprint)
{
    const Range *runs = footprint->runs.at;
    return footprint->runs.count ? (Range){runs[0].begin, runs[footprint->runs.count - 1].end} : (Range){0, 0};
}

static bool shareStorage(const Footprint *a, const Footprint *b)
{
    if (a->hasHostAddresses != b->hasHostAddresses || !rangesOverlap(hullOf(a), hullOf(b)))
        return false;
    bool areKernelsOfOneDevice = a->actor == ACTOR_KERNEL && b->actor == ACTOR_KERNEL && a->device == b->device &&
                                 a->device != SHARES_NO_MAPPING;
    return !a->hasHostAddresses || areKernelsOfOneDevice || (a->reachesHost && b->reachesHost);
}

/* An `atomic write` is an ordinary store, as when several kernels raise one flag. */
static bool mayBeAtomicWrite(const Footprint *footprint)
{
    return footprint->actor == ACTOR_KERNEL && footprint->kind == TRACE_WRITE &&
           sizeOf(hullOf(footprint)) <= sizeof(uint64_t);
}

static bool isHarmless(const Footprint *writer, const Footprint *other)
{
    return (writer->actor == ACTOR_RELEASE && other->needsNoOuterMap) ||
           (other->actor == ACTOR_RELEASE && writer->needsNoOuterMap) ||
           (mayBeAtomicWrite(writer) && mayBeAtomicWrite(other));
}

uintptr_t findConflict(const Footprint *a, const Footprint *b)
{
    if (sizeOf(b->wholeBuffer) &&
        (a->actor == ACTOR_KERNEL || a->runs.count != 1 || !containsRange(hullOf(a), b->wholeBuffer)))
        return 0;
    const Footprint *writer = isWriting(a->kind) ? a : b, *other = writer == a ? b : a;
    if (!isWriting(writer->kind) || !shareStorage(writer, other) || isHarmless(writer, other))
        return 0;
    for (size_t left = 0, right = 0; left < writer->runs.count && right < other->runs.count;) {
        Range written = writer->runs.at[left], used = other->runs.at[right];
        if (other->kind == TRACE_WIDE_READ ? isCertainOverlap(used, written) : rangesOverlap(used, written))
            return maxSize(written.begin, used.begin);
        if (written.end <= used.end)
            left++;
        else
            right++;
    }
    return 0;
}
