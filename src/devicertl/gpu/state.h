/* What a team, which is a block, knows about itself. */
#ifndef FERRY_DEVICERTL_STATE_H
#define FERRY_DEVICERTL_STATE_H

#include "abi.h"

#define MAX_REGION_ARGUMENTS 64
#define ARENA_BYTES 2048
#define ALIGNMENT 16

/* In an SPMD kernel every thread writes these, with the same values and straight after a barrier.
 * Each then reads what it wrote itself, so ordinary optimisations remove the variable altogether. */
typedef struct {
    uint8_t mode;
    bool mayNest;
    bool inRegion;              /* of the outermost parallel construct */
    uint32_t size;              /* 1 outside it */
    bool isReducing;            /* across teams, in a kernel that was SPMD from the start */
    uint32_t interleavableLast; /* the last iteration of a loop that may be interleaved, or 0 */
    bool isInterleaved;         /* see interleaving.h */
    bool inDoacrossLoop;
    uintptr_t launchEnvironment; /* as a pointer, it would be kept for leak checkers */
} Team;

typedef struct {
    int32_t kind; /* an omp_sched_t; 0 while not set */
    int32_t chunkSize;
} RunSchedule;

/* The loop that the team's threads take chunks from. */
typedef struct {
    Loop loop;
    Schedule schedule;
    uint64_t nextChunk;
    bool isStatic;
    bool isOrdered;
    bool isChunkRunning;
} Dispatch;

typedef struct {
    uintptr_t host;
    uintptr_t device;
} IndirectCall;

/* The host writes this once the image is loaded. */
typedef struct {
    uint32_t debugKind;
    uint32_t deviceCount;
    uint32_t deviceNumber;
    uint32_t dynamicSharedBytes;
    uint64_t clockHertz;
    const IndirectCall *indirectCalls; /* sorted by host address */
    uint64_t indirectCallCount;
    uint64_t hardwareThreads;
} DeviceEnvironment;

#define TEAM_VARIABLES(X)                                                                                             \
    X(Team, team, )                                                                                                   \
    X(bool, isLastTeam, )             /* to finish that reduction */                                                  \
    X(uint32_t, defaultTeamSize, )    /* from omp_set_num_threads, or 0 */                                            \
    X(RunSchedule, initialSchedule, ) /* from omp_set_schedule outside the region */                                  \
    X(RunSchedule, regionSchedule, )  /* and inside it */                                                             \
    X(void *, work, )                 /* for a generic kernel's workers; null ends them */                            \
    X(void *, workArguments, [MAX_REGION_ARGUMENTS])                                                                  \
    X(void *, copiedVariables, )             /* of a copyprivate clause */                                            \
    X(uint8_t, finalLevel, [MAX_BLOCK_SIZE]) /* of each thread: 1 + the level of the final task that it runs, or 0 */ \
    X(uint32_t, barrierState, )                                                                                       \
    X(Dispatch, dispatch, )                                                                                           \
    X(uint32_t, arenaState, )                                                                                         \
    X(ArenaUnit, arena, [ARENA_BYTES / ALIGNMENT])                                                                    \
    X(uint8_t, nestingDepth, [MAX_BLOCK_SIZE]) /* of each thread, below the outermost region; if team.mayNest */

typedef struct {
    _Alignas(ALIGNMENT) char bytes[ALIGNMENT];
} ArenaUnit;

#define DECLARE_TEAM_VARIABLE(Type, name, extent) extern Type __gpu_local name extent INTERNAL(name);
TEAM_VARIABLES(DECLARE_TEAM_VARIABLE)

extern DeviceEnvironment __omp_rtl_device_environment;
/* The compiler makes this nonzero under -fopenmp-target-debug. */
extern const uint32_t __omp_rtl_debug_kind;

/* True only if the optimiser can tell. */
bool isProven(bool condition) INTERNAL(isProven);

/* Prints the message and stops the kernel. */
_Noreturn void fail(const char *message) INTERNAL(fail);
void traceCall(const char *function) INTERNAL(traceCall);

#define DEBUG_TRACE 2
#define TRACE()                                                                           \
    do {                                                                                  \
        if (__omp_rtl_debug_kind && __omp_rtl_device_environment.debugKind & DEBUG_TRACE) \
            traceCall(__func__);                                                          \
    } while (0)

INLINE bool isSpmd(void)
{
    return team.mode & MODE_SPMD;
}

/* A generic kernel keeps its last warp for the initial thread. */
INLINE uint32_t genericInitialThread(void)
{
    return (blockSize() - 1) / warpSize() * warpSize();
}

INLINE uint32_t threadLimit(void)
{
    return isSpmd() ? blockSize() : blockSize() > warpSize() ? blockSize() - warpSize() : 1;
}

/* A kernel that was SPMD from the start has no code outside its region to change the default. */
INLINE uint32_t threadsByDefault(void)
{
    return team.mode != MODE_SPMD && defaultTeamSize ? defaultTeamSize : threadLimit();
}

INLINE uint32_t nestedLevels(void)
{
    return team.mayNest ? nestingDepth[threadInBlock()] : 0;
}

/* Only the outermost parallel region has more than one thread. */
INLINE bool inOutermostRegion(void)
{
    return team.inRegion && nestedLevels() == 0;
}

INLINE uint32_t outermostThreadNumber(void)
{
    return isSpmd() || team.size > 1 ? threadInBlock() : 0;
}

INLINE Worker thisThread(void)
{
    return inOutermostRegion() ? (Worker){team.size, outermostThreadNumber()} : (Worker){1, 0};
}

INLINE Worker thisTeam(void)
{
    return (Worker){__gpu_num_blocks_x(), __gpu_block_id_x()};
}

/* Field by field, so that each value stays known. Writing what is there already carries that
 * knowledge across a barrier or a fence. */
INLINE void setTeam(Team value)
{
    team.mode = value.mode;
    team.mayNest = value.mayNest;
    team.isReducing = value.isReducing;
    team.isInterleaved = value.isInterleaved;
    team.inDoacrossLoop = value.inDoacrossLoop;
    team.inRegion = value.inRegion;
    team.size = value.size;
    team.interleavableLast = value.interleavableLast;
    team.launchEnvironment = value.launchEnvironment;
}

INLINE Team getTeam(void)
{
    return (Team){team.mode,          team.mayNest,        team.inRegion,
                  team.size,          team.isReducing,     team.interleavableLast,
                  team.isInterleaved, team.inDoacrossLoop, team.launchEnvironment};
}

INLINE Team teamOutsideRegions(void)
{
    return (Team){team.mode, team.mayNest,          false, 1, team.isReducing, team.interleavableLast, false,
                  false,     team.launchEnvironment};
}

/* Every thread of an SPMD kernel calls this and leaveSpmdRegion. */
INLINE void enterSpmdRegion(Team outside, uint32_t size)
{
    syncBlock();
    outside.inRegion = true;
    outside.size = size;
    setTeam(outside);
}

INLINE void leaveRegion(Team outside)
{
    setTeam(outside);
    regionSchedule.kind = 0;
}

INLINE void leaveSpmdRegion(Team outside)
{
    syncBlock();
    leaveRegion(outside);
}

void syncFirstThreads(uint32_t threads) INTERNAL(syncFirstThreads);

/* A barrier in the outermost region, after which the team is as given. */
INLINE void syncTeamAs(Team next)
{
    if (isSpmd() && next.size == blockSize())
        syncBlock();
    else if (next.size > 1)
        syncFirstThreads(next.size);
    setTeam(next);
}

INLINE void syncTeam(void)
{
    if (inOutermostRegion())
        syncTeamAs(getTeam());
}

#endif
