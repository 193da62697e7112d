/* Splits static loops among teams and threads, which libomp does far more slowly. Dynamic loops stay libomp's. */
#include "loops.h"

#include "devicertl/staticloops.h"

INLINE Share shareLoop(StaticLoop asked)
{
    if (asked.kind != SCHEDULE_DISTRIBUTE && asked.kind != SCHEDULE_DISTRIBUTE_CHUNKED) {
        Worker thread = {(uint64_t)getThreadCount(), (uint64_t)getThreadNumber()};
        if (asked.kind != SCHEDULE_STATIC && asked.chunkSize == 1)
            return shareOneByOne(asked, thread);
        bool isEven = asked.kind == SCHEDULE_STATIC || thread.count == 1;
        return isEven ? shareEvenly(asked.loop.last, thread) : shareInSafeChunks(asked, thread);
    }
    Team *team = here.region->team;
    team->isDistributing = true;
    Worker worker = {(uint64_t)team->count, (uint64_t)team->number};
    bool isEven = asked.kind == SCHEDULE_DISTRIBUTE || team->count == 1;
    return isEven ? shareEvenly(asked.loop.last, worker) : shareInSafeChunks(asked, worker);
}

/* clang's loops all have a step of one, and a copy of the arithmetic for that saves its divisions. */
#define DEFINE_BEGIN_LOOP(suffix, Value, Step)                                                                 \
    INLINE void shareLoop##suffix(int kind, int *hasLast, Value *lower, Value *upper, Step *stride, Step step, \
                                  Step chunkSize)                                                              \
    {                                                                                                          \
        SHARE_STATIC_LOOP(Value, Step, *lower, shareLoop(asked));                                              \
    }                                                                                                          \
    void beginLoop##suffix(LOOP(Value, Step))                                                                  \
    {                                                                                                          \
        (void)location, (void)globalThread;                                                                    \
        if (step == 1)                                                                                         \
            shareLoop##suffix(kind, hasLast, lower, upper, stride, 1, chunkSize);                              \
        else                                                                                                   \
            shareLoop##suffix(kind, hasLast, lower, upper, stride, step, chunkSize);                           \
    }
FOR_EACH_LOOP_TYPE(DEFINE_BEGIN_LOOP)

void endLoop(CALLER)
{
    (void)location, (void)globalThread;
    if (isOnlyThread() && getLevel() == 0)
        here.region->team->isDistributing = false;
}

static void prepareDispatch(int kind)
{
    if (here.kind == ONE_THREAD_UNANNOUNCED)
        announceRegion();
    kind &= SCHEDULE_KIND_MASK;
    bool maySteal = kind == SCHEDULE_DYNAMIC || kind == SCHEDULE_RUNTIME || kind == SCHEDULE_AUTO;
    here.lastChunk = maySteal && !isOnlyThread() ? LAST_CHUNK_AWAITED : LAST_CHUNK_IN_ORDER;
}

/* A thread that has run a loop's last chunk may steal earlier ones, and then libomp loses the values of lastprivate
 * variables. So the last chunk is held back until the thread has no other. */
#define DEFINE_DISPATCH(suffix, Value, Step)                                                           \
    void beginDispatch##suffix(DISPATCH(Value, Step))                                                  \
    {                                                                                                  \
        prepareDispatch(kind);                                                                         \
        libomp->beginDispatch##suffix(location, globalThread, kind, lower, upper, step, chunkSize);    \
    }                                                                                                  \
    int takeChunk##suffix(CHUNK(Value, Step))                                                          \
    {                                                                                                  \
        if (here.lastChunk == LAST_CHUNK_GIVEN)                                                        \
            return false;                                                                              \
        bool hasChunk = libomp->takeChunk##suffix(location, globalThread, isLast, lower, upper, step); \
        if (hasChunk && *isLast && here.lastChunk == LAST_CHUNK_AWAITED) {                             \
            here.lastChunk = LAST_CHUNK_HELD;                                                          \
            here.heldLower = (uint64_t)*lower;                                                         \
            here.heldUpper = (uint64_t)*upper;                                                         \
            hasChunk = libomp->takeChunk##suffix(location, globalThread, isLast, lower, upper, step);  \
        }                                                                                              \
        if (hasChunk || here.lastChunk != LAST_CHUNK_HELD)                                             \
            return hasChunk;                                                                           \
        here.lastChunk = LAST_CHUNK_GIVEN;                                                             \
        *lower = (Value)here.heldLower;                                                                \
        *upper = (Value)here.heldUpper;                                                                \
        *isLast = true;                                                                                \
        return true;                                                                                   \
    }
FOR_EACH_LOOP_TYPE(DEFINE_DISPATCH)
