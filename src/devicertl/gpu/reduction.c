/* Reductions in a warp, a team and a league. Each gives 1 to the thread whose list holds the result. */
#include "state.h"

/* With this method the compiler's function combines on even lanes only, so the lane number that it
 * is given says whether to. */
#define COMBINE_IF_EVEN 2

typedef struct {
    void *list;
    ShuffleAndCombine *shuffle;
    GatherFromWarps *gather;
} Reduction;

/* The host zeroes the counters, and the kernel leaves them so. */
typedef struct {
    uint32_t arrivals;
    uint32_t contributions;
    void *buffer;
} SlotLaunch;

typedef struct {
    void *buffer;
    uint32_t count;
    uint32_t *arrivals;
    uint32_t *contributions;
    SlotOperation *copyTo, *addTo, *copyFrom, *addFrom;
} Slots;

/* All of the team's lanes in the warp take part in every shuffle. */
ENTRY int32_t __kmpc_shuffle_int32(int32_t value, int16_t distance, int16_t width UNUSED)
{
    uint32_t source = (laneInWarp() + (uint32_t)distance) % warpSize();
    return (int32_t)__gpu_shuffle_idx_u32(laneMaskAmong(team.size), source, (uint32_t)value, warpSize());
}

ENTRY int64_t __kmpc_shuffle_int64(int64_t value, int16_t distance, int16_t width)
{
    uint32_t low = (uint32_t)__kmpc_shuffle_int32((int32_t)value, distance, width);
    uint32_t high = (uint32_t)__kmpc_shuffle_int32((int32_t)(value >> 32), distance, width);
    return (int64_t)((uint64_t)high << 32 | low);
}

INLINE void combineLanes(Reduction reduction, uint32_t lanes)
{
#pragma nounroll
    for (uint32_t distance = 1; distance < lanes; distance *= 2) {
        bool combines = (laneInWarp() & (2 * distance - 1)) == 0 && laneInWarp() + distance < lanes;
        reduction.shuffle(reduction.list, !combines, (int16_t)distance, COMBINE_IF_EVEN);
    }
}

/* The whole team calls this. Thread 0 gets what the first `threads` threads held. */
INLINE void combineThreads(Reduction reduction, uint32_t threads)
{
    combineLanes(reduction, lanesAmong(threads));
    if (threads <= warpSize())
        return;
    reduction.gather(reduction.list, (int32_t)warpsFor(threads));
    combineLanes(reduction, lanesAmong(warpsFor(threads)));
}

ENTRY int32_t __kmpc_nvptx_parallel_reduce_nowait_v2(LOCATION, uint64_t bytes UNUSED, void *list,
                                                     ShuffleAndCombine *shuffle, GatherFromWarps *gather)
{
    TRACE();
    Worker thread = thisThread();
    if (thread.count > 1)
        combineThreads((Reduction){list, shuffle, gather}, (uint32_t)thread.count);
    return thread.index == 0;
}

/* With more teams than slots, teams take slots in the order they arrive, and wait for the round before
 * theirs. All of that round are running already, whatever order the hardware starts blocks in. */
INLINE void addToSharedSlot(Slots slots, void *list)
{
    uint32_t ticket = ATOMIC_ADD(*slots.arrivals, 1, fenceDevice), slot = ticket % slots.count;
    while (ATOMIC_LOAD(*slots.contributions, fenceDevice) < ticket - slot)
        __gpu_thread_suspend();
    if (ticket < slots.count)
        slots.copyTo(slots.buffer, (int32_t)slot, list);
    else
        slots.addTo(slots.buffer, (int32_t)slot, list);
}

/* One thread of each team calls this. True for the last, which then sees every slot. */
INLINE bool contribute(Slots slots, void *list)
{
    uint32_t teams = __gpu_num_blocks_x();
    if (slots.addTo && teams > slots.count)
        addToSharedSlot(slots, list);
    else
        slots.copyTo(slots.buffer, (int32_t)__gpu_block_id_x(), list);
    if (fencedCount(slots.contributions) != teams - 1)
        return false;
    *slots.contributions = 0;
    if (slots.addTo)
        *slots.arrivals = 0;
    return true;
}

/* The loads of a batch are under way together. Gives the slot after it. */
INLINE uint32_t addBatch(Slots slots, void *list, uint32_t first, uint32_t stride, uint32_t count)
{
    for (uint32_t at = 0; at < count; at++)
        slots.addFrom(slots.buffer, (int32_t)(first + at * stride), list);
    return first + count * stride;
}

/* Gives the number of workers that got a value. */
INLINE uint32_t collectSlots(Slots slots, void *list, uint32_t workers, uint32_t worker)
{
    uint32_t used = (uint32_t)smallerOf(slots.count, __gpu_num_blocks_x());
    if (worker < used)
        slots.copyFrom(slots.buffer, (int32_t)worker, list);
    uint32_t slot = worker + workers;
    while (slot + 7 * workers < used)
        slot = addBatch(slots, list, slot, workers, 8);
    if (slot + 3 * workers < used)
        slot = addBatch(slots, list, slot, workers, 4);
    if (slot + workers < used)
        slot = addBatch(slots, list, slot, workers, 2);
    if (slot < used)
        addBatch(slots, list, slot, workers, 1);
    return (uint32_t)smallerOf(used, workers);
}

/* In a kernel that was SPMD from the start, every thread has a copy of the team's variables. */
INLINE bool combineCopies(Reduction reduction, Slots slots)
{
    Team known = getTeam();
    uint32_t threads = known.size;
    combineThreads(reduction, threads);
    if (__gpu_num_blocks_x() == 1)
        return true;
    if (threadInBlock() == 0)
        isLastTeam = contribute(slots, reduction.list);
    setTeam(known);
    syncTeam();
    if (!isLastTeam)
        return false;
    uint32_t holders = collectSlots(slots, reduction.list, threads, threadInBlock());
    setTeam(known);
    combineThreads(reduction, holders);
    return true;
}

/* clang calls this after the parallel region, and flang inside it. */
INLINE bool combineTeams(Reduction reduction, Slots slots)
{
    if (team.mode == MODE_SPMD) {
        Team outside = teamOutsideRegions();
        bool wasInRegion = team.inRegion;
        if (!wasInRegion)
            enterSpmdRegion(outside, blockSize());
        bool isFinished = combineCopies(reduction, slots);
        if (!wasInRegion)
            leaveSpmdRegion(outside);
        return isFinished && threadInBlock() == 0;
    }
    if (isSpmd() ? threadInBlock() != 0 : thisThread().index != 0)
        return false;
    if (__gpu_num_blocks_x() == 1)
        return true;
    return contribute(slots, reduction.list) && collectSlots(slots, reduction.list, 1, 0);
}

ENTRY void *__kmpc_reduction_get_fixed_buffer(void)
{
    return ((SlotLaunch *)team.launchEnvironment)->buffer;
}

ENTRY int32_t __kmpc_nvptx_teams_reduce_nowait_v2(LOCATION, void *buffer, uint32_t slots, uint64_t bytes UNUSED,
                                                  void *list, ShuffleAndCombine *shuffle, GatherFromWarps *gather,
                                                  SlotOperation *copyToSlot, SlotOperation *addToSlot,
                                                  SlotOperation *copyFromSlot, SlotOperation *addFromSlot)
{
    TRACE();
    SlotLaunch *launch = (SlotLaunch *)team.launchEnvironment;
    return combineTeams((Reduction){list, shuffle, gather},
                        (Slots){buffer, slots, &launch->arrivals, &launch->contributions, copyToSlot, addToSlot,
                                copyFromSlot, addFromSlot});
}

ENTRY int32_t __kmpc_gpu_xteam_reduce_nowait(LOCATION, void *list, ShuffleAndCombine *shuffle, GatherFromWarps *gather,
                                             SlotOperation *copyToSlot, SlotOperation *copyFromSlot,
                                             SlotOperation *addFromSlot)
{
    TRACE();
    TeamLaunchEnvironment *launch = (TeamLaunchEnvironment *)team.launchEnvironment;
    return combineTeams((Reduction){list, shuffle, gather},
                        (Slots){launch->buffer, __gpu_num_blocks_x(), NULL, &launch->contributions, copyToSlot, NULL,
                                copyFromSlot, addFromSlot});
}
