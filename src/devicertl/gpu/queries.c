/* The omp_* routines that read or set a thread's surroundings. */
#include "routines.h"
#include "state.h"

#define QUERY(name, value)   \
    ENTRY int name(void)     \
    {                        \
        return (int)(value); \
    }

QUERY(omp_get_thread_num, thisThread().index)
QUERY(omp_get_num_threads, thisThread().count)
QUERY(omp_get_max_threads, threadsByDefault())
QUERY(omp_get_thread_limit, threadLimit())
QUERY(omp_get_teams_thread_limit, threadLimit())
QUERY(omp_get_num_procs, blockSize())
QUERY(omp_get_level, team.inRegion + nestedLevels())
QUERY(omp_get_active_level, team.size > 1)
QUERY(omp_in_parallel, team.size > 1)
QUERY(omp_get_team_num, thisTeam().index)
QUERY(omp_get_num_teams, thisTeam().count)
QUERY(omp_is_initial_device, false)
QUERY(omp_get_device_num, __omp_rtl_device_environment.deviceNumber)
QUERY(omp_get_default_device, __omp_rtl_device_environment.deviceNumber)
QUERY(omp_get_num_devices, __omp_rtl_device_environment.deviceCount)
QUERY(omp_get_initial_device, __omp_rtl_device_environment.deviceCount)

/* These are fixed on a GPU, and OpenMP lets their setters do nothing. */
QUERY(omp_get_dynamic, false)
QUERY(omp_get_nested, false)
QUERY(omp_get_cancellation, false)
QUERY(omp_get_max_active_levels, 1)
QUERY(omp_get_supported_active_levels, 1)
QUERY(omp_get_max_task_priority, 0)
QUERY(omp_get_max_teams, 0)
QUERY(omp_get_proc_bind, false)
QUERY(omp_get_num_places, 0)
QUERY(omp_get_partition_num_places, 0)
QUERY(omp_get_place_num, -1)

ENTRY void omp_set_dynamic(int isDynamic UNUSED)
{
}

ENTRY void omp_set_nested(int isNested UNUSED)
{
}

ENTRY void omp_set_max_active_levels(int levels UNUSED)
{
}

/* Inside a region it could only concern nested ones, which get one thread whatever it says. */
ENTRY void omp_set_num_threads(int threads)
{
    if (!team.inRegion && threads > 0)
        defaultTeamSize = (uint32_t)threads;
}

ENTRY int omp_get_team_size(int level)
{
    return level < 0 || level > omp_get_level() ? -1 : level == 1 ? (int)team.size : 1;
}

ENTRY int omp_get_ancestor_thread_num(int level)
{
    return level < 0 || level > omp_get_level() ? -1 : level == 1 ? (int)outermostThreadNumber() : 0;
}

/* The threads of a region share one setting, as they must agree on it anyway. */
ENTRY void omp_set_schedule(int32_t kind, int chunkSize)
{
    RunSchedule schedule = {kind, chunkSize > 0 ? chunkSize : (kind & OMP_KIND_MASK) != OMP_STATIC};
    if (team.inRegion)
        regionSchedule = schedule;
    else
        initialSchedule = schedule;
}

ENTRY void omp_get_schedule(int32_t *kind, int *chunkSize)
{
    RunSchedule schedule = {OMP_STATIC, 1};
    if (regionSchedule.kind)
        schedule = regionSchedule;
    else if (initialSchedule.kind)
        schedule = initialSchedule;
    *kind = schedule.kind;
    *chunkSize = schedule.chunkSize;
}

ENTRY double omp_get_wtick(void)
{
    return 1.0 / (double)__omp_rtl_device_environment.clockHertz;
}

ENTRY double omp_get_wtime(void)
{
    return (double)readClock() * omp_get_wtick();
}

/* An address that is not in the table is a device function's already. */
ENTRY void *__llvm_omp_indirect_call_lookup(void *hostFunction)
{
    const IndirectCall *calls = __omp_rtl_device_environment.indirectCalls;
    for (uint64_t low = 0, high = __omp_rtl_device_environment.indirectCallCount; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (calls[middle].host == (uintptr_t)hostFunction)
            return (void *)calls[middle].device;
        if (calls[middle].host < (uintptr_t)hostFunction)
            low = middle + 1;
        else
            high = middle;
    }
    return hostFunction;
}
