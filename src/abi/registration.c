/* The library's start, and the registration of device code. Neither touches a driver. */
#include "abi/dialects.h"
#include "abi/exports.h"
#include "readers/info.h"
#include "readers/tool.h"
#include "runtime/ahead.h"
#include "runtime/module.h"
#include "runtime/nowait.h"
#include "support/units.h"

/* Clang 14 to 16 pass them in a call of their own, just before the library that they belong to. */
static THREAD_LOCAL uint64_t pendingRequirements;

__attribute__((constructor(110))) static void startRuntime(void)
{
    onLastFailureStep(failKeepingFortranOutput);
    readOptions();
    setInfoMask((uint32_t)options.info);
    if (options.debug)
        startDebugText();
    if (*options.checkDirectory)
        loadTool("check");
    if (*options.reportDirectory || *options.profile || options.offloadReport)
        loadTool("report");
}

void abandonRoutine(const char *routine)
{
    addKernelsInFlight();
    addContext(FERRY_FAILED, "%s", routine);
    exitWithFailure();
}

ENTRY_POINT(const char *ferry_version(void))
{
    return FERRY_VERSION;
}

ENTRY_POINT(void __tgt_register_requires(int64_t requirements))
{
    pendingRequirements |= (uint64_t)requirements;
}

ENTRY_POINT(void __tgt_register_lib(const Descriptor *descriptor))
{
    if (descriptor)
        adoptTargetTasks(registerLibrary(descriptor, pendingRequirements));
    pendingRequirements = 0;
}

/* At exit everything stays, because destructors and other threads may still offload. */
ENTRY_POINT(void __tgt_unregister_lib(const Descriptor *descriptor))
{
    bool isClosing;
    Library *library = unregisterLibrary(descriptor, &isClosing);
    if (library) {
        retireModules(library, isClosing);
        if (isClosing)
            forgetListDialects(library->extent);
        dropLibrary(library);
    }
}

/* The runtime is ready from the moment it is loaded until the process ends, so these have nothing to do. */
ENTRY_POINT(void __tgt_rtl_init(void))
{
}

ENTRY_POINT(void __tgt_rtl_deinit(void))
{
}

ENTRY_POINT(void __tgt_init_all_rtls(void))
{
    for (int number = 0; number < countTargets(); number++)
        requireTarget(number, __func__);
}
