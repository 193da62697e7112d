#include "runtime/nowait.h"

#include "readers/tool.h"
#include "runtime/execute.h"
#include "support/imports.h"
#include "support/libomp.h"

int omp_get_num_threads(void);
int omp_get_num_procs(void);
__typeof__(allocateTargetTask) __kmpc_omp_target_task_alloc;
void *__kmpc_omp_task_alloc(const void *ident, int32_t thread, int32_t flags, size_t size, size_t sharedSize,
                            TaskRoutine *routine);

static bool hostTeamFillsCores(void)
{
    int threads = LIBOMP(omp_get_num_threads)();
    return threads > 1 && threads >= LIBOMP(omp_get_num_procs)();
}

static bool runsOnHostCores(int64_t device)
{
    const Target *target = peekTarget(device == DEFAULT_DEVICE ? defaultDeviceNumber() : (int)device);
    return !target || target->device.kind == PLUGIN_HOST;
}

void *allocateTargetTask(const void *ident, int32_t thread, int32_t flags, size_t size, size_t sharedSize,
                         TaskRoutine *routine, int64_t device)
{
    if (UNLIKELY(toolsTaskCalls))
        return toolsTaskCalls->allocate(ident, thread, flags, size, sharedSize, routine, device);
    /* A tool expects libomp to report it as a target task. */
    if (hostTeamFillsCores() && runsOnHostCores(device) && mayTakeShortcut(NEEDS_EVERY_ENTRY))
        return LIBOMP(__kmpc_omp_task_alloc)(ident, thread, flags, size, sharedSize, routine);
    return LIBOMP(__kmpc_omp_target_task_alloc)(ident, thread, flags, size, sharedSize, routine, device);
}

void adoptTargetTasks(const Library *library)
{
    bool hasCpuImage = false;
    FOR_EACH (image, library->contents.images)
        hasCpuImage |= !image->whyUnusable && image->plugin == PLUGIN_HOST;
    LoadedObject owner;
    if (!hasCpuImage || !findLoadedObject((uintptr_t)library->descriptor, &owner))
        return;
    rebindImport(&owner, "__kmpc_omp_target_task_alloc", (TaskRoutine *)allocateTargetTask);
    if (toolsTaskCalls) {
        rebindImport(&owner, "__kmpc_omp_task", (TaskRoutine *)toolsTaskCalls->submit);
        rebindImport(&owner, "__kmpc_omp_task_with_deps", (TaskRoutine *)toolsTaskCalls->submitAfter);
    }
}
