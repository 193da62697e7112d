/* Static loop schedules. */
#include "interleaving.h"

#define LOOP_ENTRY ENTRY
/* Neighbouring threads take neighbouring iterations, so that their memory accesses coalesce. */
#define PREFERRED_CHUNK_SIZE 1

INLINE void finishWorksharing(LOCATION)
{
    syncTeam();
}

#include "devicertl/bodyloops.h"
#include "devicertl/staticloops.h"

INLINE Share shareAmongThreads(StaticLoop asked)
{
    Worker thread = isLoopInterleaved() ? interleavedThread((uint32_t)asked.loop.last) : thisThread();
    if (team.inDoacrossLoop && inOutermostRegion())
        return shareOfOneChunk(asked.loop.last, (Chunk){0, asked.loop.last, thread.index != 0});
    if (asked.kind == SCHEDULE_STATIC)
        return shareEvenly(asked.loop.last, thread);
    if (asked.kind == SCHEDULE_ACROSS_TEAMS)
        thread = (Worker){thisTeam().count * thread.count, thisTeam().index * thread.count + thread.index};
    return asked.chunkSize == 1 ? shareOneByOne(asked, thread) : shareInSafeChunks(asked, thread);
}

INLINE Share shareByDefault(StaticLoop asked)
{
    uint64_t last = asked.loop.last;
    bool isInterleavable = canInterleave(last, asked.headroom);
    if (team.isReducing)
        offerInterleaving(isInterleavable ? (uint32_t)last : 0);
    if (isInterleavable)
        return shareOfOneChunk(last, contiguousBlocks((uint32_t)last));
    return shareAligned(last, 1u << (31 - __builtin_clz(blockSize())), thisTeam());
}

/* Without dist_schedule, clang asks for chunks of the block's size, and starts a parallel region, with
 * its barriers and its reduction, for each. One chunk per team does that once. A clause that merely
 * has the same value is told apart by what the optimiser can prove. */
INLINE Share shareAmongTeams(StaticLoop asked, bool isDefault)
{
    Share share = asked.kind == SCHEDULE_DISTRIBUTE ? shareEvenly(asked.loop.last, thisTeam())
                  : isDefault                       ? shareByDefault(asked)
                                                    : shareInSafeChunks(asked, thisTeam());
    /* In an SPMD kernel each thread has its own copy of the team's lastprivate variables, and only the
     * copy of the thread that runs the last iteration holds their values. */
    if (team.mode == MODE_SPMD) {
        uint64_t place = asked.loop.last - share.chunk.first;
        share.hasLast &= (share.stride ? place % share.stride : place) % blockSize() == threadInBlock();
    }
    return share;
}

#define DEFINE_STATIC_INIT(name, Value, Step, sharing)                                                           \
    ENTRY void name(CALLER, int32_t kind, int32_t *hasLast, Value *lower, Value *upper, Step *stride, Step step, \
                    Step chunkSize)                                                                              \
    {                                                                                                            \
        TRACE();                                                                                                 \
        SHARE_STATIC_LOOP(Value, Step, isLoopInterleaved() ? 0 : *lower, sharing);                               \
    }

#define DEFINE_STATIC_LOOPS(suffix, Value, Step)                                               \
    DEFINE_STATIC_INIT(__kmpc_for_static_init_##suffix, Value, Step, shareAmongThreads(asked)) \
    DEFINE_STATIC_INIT(__kmpc_distribute_static_init_##suffix, Value, Step,                    \
                       shareAmongTeams(asked, isProven(chunkSize == (Step)blockSize())))
FOR_EACH_LOOP_TYPE(DEFINE_STATIC_LOOPS)

ENTRY void __kmpc_for_static_fini(CALLER)
{
}

ENTRY void __kmpc_distribute_static_fini(CALLER)
{
}

/* A doacross loop runs its iterations in order, which satisfies every dependence: a lane of an AMD GPU could not
 * wait for its neighbour. A static loop goes to the first thread, and any other runs like an `ordered` one. */
INLINE void setDoacross(bool isStarting)
{
    if (!inOutermostRegion())
        return;
    Team next = getTeam();
    next.inDoacrossLoop = isStarting;
    syncTeamAs(next);
}

ENTRY void __kmpc_doacross_init(CALLER, int32_t depth UNUSED, void *bounds UNUSED)
{
    TRACE();
    setDoacross(true);
}

ENTRY void __kmpc_doacross_fini(CALLER)
{
    setDoacross(false);
}

ENTRY void __kmpc_doacross_wait(CALLER, void *iteration UNUSED)
{
}

ENTRY void __kmpc_doacross_post(CALLER, void *iteration UNUSED)
{
}
