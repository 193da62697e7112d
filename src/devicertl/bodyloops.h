/* The loop calls of flang, which hands over a loop's body and its number of iterations.
 *
 * A file that includes this defines, before it does:
 *   LOOP_ENTRY                   the attributes of an entry point
 *   PREFERRED_CHUNK_SIZE         for threads, where the program names none; 0 is one chunk each
 *   thisTeam(), thisThread()     as Workers
 *   finishWorksharing(location)  a barrier for the threads of the team */
#ifndef FERRY_DEVICERTL_BODYLOOPS_H
#define FERRY_DEVICERTL_BODYLOOPS_H

#include "devicertl/schedule.h"

typedef struct {
    void (*narrow)(uint32_t iteration, void *context);
    void (*wide)(uint64_t iteration, void *context);
    void *context;
} Body;

INLINE void runIteration(Body body, uint64_t iteration)
{
    if (body.narrow)
        body.narrow((uint32_t)iteration, body.context);
    else
        body.wide(iteration, body.context);
}

/* An iteration count fits its type, so `last + 1` cannot wrap. */
INLINE void runPart(Body body, Chunk whole, uint64_t chunkSize, Worker worker)
{
    uint64_t last = whole.last - whole.first;
    Share share = shareAsAsked(last, chunkSize, worker);
    for (bool more = !share.chunk.isEmpty; more; more = advanceShare(&share, last))
        for (uint64_t at = share.chunk.first; at <= share.chunk.last; at++)
            runIteration(body, whole.first + at);
}

INLINE void runLoop(Body body, uint64_t count, uint64_t chunkSize, Worker worker)
{
    if (count > 0)
        runPart(body, (Chunk){.last = count - 1}, chunkSize, worker);
}

INLINE void runCombinedLoop(Body body, uint64_t count, uint64_t teamChunkSize, uint64_t threadChunkSize)
{
    Worker league = thisTeam(), thread = thisThread();
    uint64_t chunkSize = threadChunkSize ? threadChunkSize : PREFERRED_CHUNK_SIZE;
    if (teamChunkSize == 0 && threadChunkSize == 0) {
        runLoop(body, count, chunkSize,
                (Worker){league.count * thread.count, league.index * thread.count + thread.index});
    } else if (count > 0) {
        Share share = shareAsAsked(count - 1, teamChunkSize, league);
        for (bool more = !share.chunk.isEmpty; more; more = advanceShare(&share, count - 1))
            runPart(body, share.chunk, chunkSize, thread);
    }
}

#define BODY_OF(function, context)                                                   \
    (sizeof(count) == 4 ? (Body){.narrow = (void *)(function), .context = (context)} \
                        : (Body){.wide = (void *)(function), .context = (context)})
#define NOT_BELOW_ZERO(value) ((value) > 0 ? (uint64_t)(value) : 0)

/* flang emits no barrier after a worksharing loop, and does not say whether it is `nowait`. The last
 * parameter promises a thread for each iteration, which only saves a test. */
#define DEFINE_BODY_LOOPS(suffix, Value, Step)                                                                         \
    LOOP_ENTRY void __kmpc_for_static_loop_##suffix(void *location, void (*body)(Value, void *), void *context,        \
                                                    Value count, Value threads, Value chunkSize, int8_t onlyOnce)      \
    {                                                                                                                  \
        (void)threads, (void)onlyOnce;                                                                                 \
        runLoop(BODY_OF(body, context), NOT_BELOW_ZERO(count), chunkSize > 0 ? chunkSize : PREFERRED_CHUNK_SIZE,       \
                thisThread());                                                                                         \
        finishWorksharing(location);                                                                                   \
    }                                                                                                                  \
    LOOP_ENTRY void __kmpc_distribute_static_loop_##suffix(void *location, void (*body)(Value, void *), void *context, \
                                                           Value count, Value chunkSize, int8_t onlyOnce)              \
    {                                                                                                                  \
        (void)location, (void)onlyOnce;                                                                                \
        runLoop(BODY_OF(body, context), NOT_BELOW_ZERO(count), NOT_BELOW_ZERO(chunkSize), thisTeam());                 \
    }                                                                                                                  \
    LOOP_ENTRY void __kmpc_distribute_for_static_loop_##suffix(                                                        \
        void *location, void (*body)(Value, void *), void *context, Value count, Value threads, Value teamChunkSize,   \
        Value threadChunkSize, int8_t onlyOnce)                                                                        \
    {                                                                                                                  \
        (void)location, (void)threads, (void)onlyOnce;                                                                 \
        runCombinedLoop(BODY_OF(body, context), NOT_BELOW_ZERO(count), NOT_BELOW_ZERO(teamChunkSize),                  \
                        NOT_BELOW_ZERO(threadChunkSize));                                                              \
    }

FOR_EACH_LOOP_TYPE(DEFINE_BODY_LOOPS)

#endif
