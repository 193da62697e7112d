/* The static loops of clang, which asks for a worker's bounds and then steps through them itself. */
#ifndef FERRY_DEVICERTL_STATICLOOPS_H
#define FERRY_DEVICERTL_STATICLOOPS_H

#include "devicertl/schedule.h"

typedef struct {
    Loop loop;
    uint64_t headroom; /* how many steps past its last iteration the loop variable's type can go */
    int32_t kind;
    uint64_t chunkSize;
} StaticLoop;

/* The compiler steps from chunk to chunk in the loop variable's own type. Where that would overflow
 * before it noticed the end, each worker gets its iterations in one piece instead. */
INLINE Share shareInSafeChunks(StaticLoop asked, Worker worker)
{
    uint64_t last = asked.loop.last, stride = saturatingProduct(asked.chunkSize, worker.count);
    if (stride <= last && stride + asked.chunkSize - 1 > asked.headroom)
        return shareEvenly(last, worker);
    return shareInChunks(last, asked.chunkSize, worker);
}

/* In a combined construct the compiler takes chunks of one on trust and ignores their upper bound, so
 * at the end of the type the only way out is to give one worker all. A chunk may lie past the loop's end. */
INLINE Share shareOneByOne(StaticLoop asked, Worker worker)
{
    uint64_t stride = worker.count <= asked.headroom ? worker.count : 1;
    Chunk chunk = {worker.index, worker.index, worker.index >= stride};
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the caller is a worker. */
    return (Share){chunk, stride, asked.loop.last % stride == worker.index};
}

/* An empty share lies just past the loop's end, where the compiler looks for it. If the type ends
 * there too, it is a pair of bounds in the wrong order. */
INLINE Chunk boundsOf(Share share, StaticLoop asked)
{
    uint64_t last = asked.loop.last - (asked.headroom == 0);
    return share.chunk.isEmpty ? (Chunk){.first = last + 1, .last = last} : share.chunk;
}

/* The body of __kmpc_for_static_init, with its parameters in scope. `sharing` makes a Share of the StaticLoop `asked`.
 * Where a worker has one chunk, the stride leads to just past the loop's end and no further.
 * An early return for an empty loop would cost a GPU's kernel registers. */
#define SHARE_STATIC_LOOP(Value, Step, firstValue, sharing)                                          \
    Value first = firstValue;                                                                        \
    Loop loop = LOOP_BETWEEN(first, *upper, step);                                                   \
    Value highest = (Value) - 1 > 0 ? (Value) - 1 : (Value)(UINT64_MAX >> (65 - 8 * sizeof(Value))); \
    Value end = (Value)valueAt(loop, loop.last), limit = step > 0 ? highest : ~highest;              \
    StaticLoop asked = {loop, LOOP_BETWEEN(end, limit, step).last, kind & SCHEDULE_KIND_MASK,        \
                        chunkSize > 1 ? (uint64_t)chunkSize : 1};                                    \
    Share share = sharing;                                                                           \
    Chunk bounds = boundsOf(share, asked);                                                           \
    *hasLast = share.hasLast && !loop.isEmpty;                                                       \
    *lower = loop.isEmpty ? *lower : (Value)valueAt(loop, bounds.first);                             \
    *upper = loop.isEmpty ? *upper : (Value)valueAt(loop, bounds.last);                              \
    *stride = loop.isEmpty ? step : (Step)(share.stride ? share.stride * step : (uint64_t)end + step - *lower)

#endif
