#include "runtime/groupprivate.h"

#include "runtime/reduction.h"

static bool fitsOnChip(const Device *device, const Kernel *kernel, uint32_t bytes)
{
    return (uint64_t)device->plugin->measureSharedBytes(kernel->handle) + bytes <= device->info.maxSharedBytes;
}

Status prepareGroupMemory(Construct *construct, const Region *region, PreparedLaunch *prepared)
{
    /* It is copied before the launch, on this thread. */
    static _Thread_local _Alignas(32) TeamLaunchEnvironment environment;
    const Device *device = construct->table->device;
    const KernelTraits *traits = &prepared->kernel->traits;
    uint32_t bytes = region->request.sharedBytes;
    GroupFallback fallback = fitsOnChip(device, prepared->kernel, bytes) ? FALLBACK_NONE : region->groupFallback;
    if (fallback != FALLBACK_NONE)
        prepared->launch.sharedBytes = 0;
    TRY(chooseGeometry(&device->info, traits, &region->request, &prepared->launch));
    if (prepared->environmentSlot == NO_ENVIRONMENT_SLOT)
        return FERRY_OK;
    environment = (TeamLaunchEnvironment){.groupBytes = fallback == FALLBACK_NULL ? 0 : bytes, .fallback = fallback};
    uint32_t item = addEnvironmentItems(construct, prepared, &environment, sizeof environment);
    if (fallback == FALLBACK_DEVICE_MEMORY)
        addEnvironmentBuffer(construct, item, offsetof(TeamLaunchEnvironment, fallbackMemory),
                             (size_t)bytes * prepared->launch.blocks[0], "the memory of dyn_groupprivate");
    return FERRY_OK;
}
