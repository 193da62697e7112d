/* The queries about the dyn_groupprivate clause, which clang has from release 23. */
#include "state.h"

enum { NULL_MEMORY_SPACE = 0, GROUP_MEMORY_SPACE = 5, DEFAULT_MEMORY_SPACE = 99 };

void *llvm_omp_target_dynamic_shared_alloc(void);

/* Null if the region has no such memory. */
static const TeamLaunchEnvironment *findGroupMemory(void)
{
    const TeamLaunchEnvironment *launch = (const TeamLaunchEnvironment *)team.launchEnvironment;
    return team.launchEnvironment != UINTPTR_MAX && launch->groupBytes ? launch : NULL;
}

ENTRY void *omp_get_dyn_gprivate_nofb_ptr(uint64_t offset, int accessGroup UNUSED)
{
    const TeamLaunchEnvironment *launch = findGroupMemory();
    return launch && launch->fallback == FALLBACK_NONE ? (char *)llvm_omp_target_dynamic_shared_alloc() + offset : NULL;
}

ENTRY void *omp_get_dyn_gprivate_ptr(uint64_t offset, int accessGroup)
{
    const TeamLaunchEnvironment *launch = findGroupMemory();
    if (!launch || launch->fallback != FALLBACK_DEVICE_MEMORY)
        return omp_get_dyn_gprivate_nofb_ptr(offset, accessGroup);
    return launch->fallbackMemory + (uint64_t)launch->groupBytes * __gpu_block_id_x() + offset;
}

ENTRY uint64_t omp_get_dyn_gprivate_size(int accessGroup UNUSED)
{
    const TeamLaunchEnvironment *launch = findGroupMemory();
    return launch ? launch->groupBytes : 0;
}

ENTRY uintptr_t omp_get_dyn_gprivate_memspace(int accessGroup UNUSED)
{
    const TeamLaunchEnvironment *launch = findGroupMemory();
    if (!launch)
        return NULL_MEMORY_SPACE;
    return launch->fallback == FALLBACK_NONE ? GROUP_MEMORY_SPACE : DEFAULT_MEMORY_SPACE;
}
