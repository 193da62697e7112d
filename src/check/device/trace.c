/* Records which bytes a kernel touches, while the program looks for a missing wait; see check/tool/order/order.h. */
#include "check/device/device.h"

bool isTracing(void)
{
    return LOAD(CHANNEL->trace.count) < CHANNEL->trace.limit;
}

void traceAccess(Range range, TraceKind kind)
{
    if (!isTracing() || !homeOf(range.begin) || !sizeOf(range))
        return;
    Trace *trace = &CHANNEL->trace;
    size_t at = FETCH_ADD(trace->count, 1);
    if (at < trace->limit)
        trace->accesses[at] =
            (TracedAccess){deviceAddressOf(range.begin), (uint32_t)minSize(sizeOf(range), UINT32_MAX), kind};
}

void traceInstruction(const Instruction *instruction)
{
    for (const Access *access = instruction->accesses; access < instruction->accesses + instruction->count; access++) {
        bool isWide = sizeOf(access->range) > sizeof(uint64_t) && !instruction->isRepeated;
        TraceKind kind = instruction->isAtomic ? TRACE_ATOMIC : isWide ? TRACE_WIDE_READ : TRACE_READ;
        if (access->reads)
            traceAccess(access->range, kind);
        if (access->writes && !instruction->isAtomic)
            traceAccess(access->range, TRACE_WRITE);
    }
}
