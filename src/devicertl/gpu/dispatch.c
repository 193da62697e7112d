/* Loops whose chunks are asked for one at a time: dynamic, guided, runtime, auto and ordered.
 *
 * A thread needs no storage of its own for this. clang passes the same four variables to each call of a
 * loop, and starts them at the whole loop's bounds, a stride of 1 that it never reads, and "not last". */
#include "interleaving.h"
#include "routines.h"

#define ALL_TAKEN UINT64_MAX

typedef enum { NO_MORE_CHUNKS, ASK_AGAIN, RUN_CHUNK } Answer;

typedef struct {
    Answer answer;
    uint64_t lower;
    uint64_t upper;
    bool hasLast;
} Grant;

INLINE int32_t kindOfRunSchedule(int64_t *chunkSize)
{
    int32_t kind;
    int size;
    omp_get_schedule(&kind, &size);
    *chunkSize = size;
    kind &= OMP_KIND_MASK;
    if (kind == OMP_STATIC)
        return size > 0 ? SCHEDULE_STATIC_CHUNKED : SCHEDULE_STATIC;
    return kind == OMP_DYNAMIC ? SCHEDULE_DYNAMIC : kind == OMP_GUIDED ? SCHEDULE_GUIDED : SCHEDULE_AUTO;
}

INLINE Dispatch describeDispatch(Loop loop, int32_t kind, int64_t chunkSize)
{
    kind &= SCHEDULE_KIND_MASK;
    bool isOrdered = kind >= SCHEDULE_STATIC_CHUNKED + SCHEDULE_ORDERED;
    if (isOrdered)
        kind -= SCHEDULE_ORDERED;
    if (kind == SCHEDULE_RUNTIME)
        kind = kindOfRunSchedule(&chunkSize);
    Split split = kind == SCHEDULE_STATIC ? SPLIT_EVENLY : kind == SCHEDULE_GUIDED ? SPLIT_GUIDED : SPLIT_IN_CHUNKS;
    return (Dispatch){
        .loop = loop,
        .schedule = {split, chunkSize > 1 ? (uint64_t)chunkSize : 1, team.size},
        .isStatic = kind != SCHEDULE_DYNAMIC && kind != SCHEDULE_GUIDED,
        .isOrdered = isOrdered || team.inDoacrossLoop,
    };
}

/* After `nowait` some threads may still be in the loop before, hence the first barrier. */
INLINE void startLoop(Loop loop, int32_t kind, int64_t chunkSize)
{
    if (!inOutermostRegion())
        return;
    syncTeam();
    if (thisThread().index == 0)
        dispatch = describeDispatch(loop, kind, chunkSize);
    syncTeam();
}

INLINE Grant grantChunk(uint64_t index)
{
    Loop loop = dispatch.loop;
    Chunk chunk = chunkAt(loop.last, dispatch.schedule, index);
    return (Grant){loop.isEmpty || chunk.isEmpty ? NO_MORE_CHUNKS : RUN_CHUNK, valueAt(loop, chunk.first),
                   valueAt(loop, chunk.last), chunk.last == loop.last};
}

/* The chunks of an ordered loop run one after the other. A lane that waited here could hold up the
 * very lane that it waits for, so it gets a chunk with no iterations, and waits in the program's loop. */
INLINE Grant takeOrderedChunk(Worker thread)
{
    __gpu_sync_lane(__gpu_lane_mask());
    uint64_t turn = ATOMIC_LOAD(dispatch.nextChunk, fenceBlock);
    int64_t step = dispatch.loop.step;
    Grant wait = {ASK_AGAIN, step > 0, step < 0, false};
    if (turn == ALL_TAKEN)
        return (Grant){.answer = NO_MORE_CHUNKS};
    if (turn % thread.count != thread.index)
        return wait;
    dispatch.isChunkRunning = !dispatch.isChunkRunning;
    if (!dispatch.isChunkRunning) {
        ATOMIC_STORE(dispatch.nextChunk, turn + 1, fenceBlock);
        return wait;
    }
    Grant grant = grantChunk(turn);
    if (grant.answer == NO_MORE_CHUNKS)
        ATOMIC_STORE(dispatch.nextChunk, ALL_TAKEN, fenceBlock);
    return grant;
}

INLINE Grant takeChunk(uint64_t callsSoFar)
{
    Worker thread = thisThread();
    if (dispatch.isOrdered)
        return takeOrderedChunk(thread);
    return grantChunk(dispatch.isStatic ? callsSoFar * thread.count + thread.index : ATOMIC_COUNT(dispatch.nextChunk));
}

/* A thread that is alone takes the whole loop, whose bounds it has already. */
INLINE bool takeWholeLoop(int32_t *hasLast)
{
    bool isFirstCall = !*hasLast;
    *hasLast = true;
    return isFirstCall;
}

/* The compiler reads `hasLast` after the final call, so only a real chunk may change it. */
#define DEFINE_DISPATCH(suffix, Value, Step)                                                                        \
    ENTRY void __kmpc_dispatch_init_##suffix(CALLER, int32_t kind, Value lower, Value upper, Step step,             \
                                             Step chunkSize)                                                        \
    {                                                                                                               \
        TRACE();                                                                                                    \
        if (isLoopInterleaved())                                                                                    \
            upper = (Value)contiguousBlocks((uint32_t)upper).last;                                                  \
        startLoop(LOOP_BETWEEN(lower, upper, step), kind, chunkSize);                                               \
    }                                                                                                               \
    ENTRY int32_t __kmpc_dispatch_next_##suffix(CALLER, int32_t *hasLast, Value *lower, Value *upper, Step *stride) \
    {                                                                                                               \
        TRACE();                                                                                                    \
        if (!inOutermostRegion())                                                                                   \
            return takeWholeLoop(hasLast);                                                                          \
        Grant grant = takeChunk((Value) * stride - 1);                                                              \
        if (grant.answer == NO_MORE_CHUNKS)                                                                         \
            return 0;                                                                                               \
        if (grant.answer == RUN_CHUNK)                                                                              \
            *hasLast = grant.hasLast;                                                                               \
        *lower = (Value)grant.lower;                                                                                \
        *upper = (Value)grant.upper;                                                                                \
        *stride = (Step)((uint64_t)*stride + 1);                                                                    \
        return 1;                                                                                                   \
    }                                                                                                               \
    ENTRY void __kmpc_dispatch_fini_##suffix(CALLER)                                                                \
    {                                                                                                               \
    }
FOR_EACH_LOOP_TYPE(DEFINE_DISPATCH)

ENTRY void __kmpc_dispatch_deinit(CALLER)
{
}

ENTRY void __kmpc_ordered(CALLER)
{
}

ENTRY void __kmpc_end_ordered(CALLER)
{
}
