/* A module's constructors and destructors. They run as kernels, when the core says so. */
#include "module.h"

#include <stdlib.h>

struct ExitHandler {
    Function function;
    uint64_t argument;
    ExitHandler *next;
};

/* Left to libc, a device's objects would be destroyed before host destructors that still use them. */
int addExitHandler(Function function, void *argument, void *library, FerryModule *module)
{
    (void)library;
    ExitHandler *handler = malloc(sizeof *handler);
    if (!handler)
        return -1;
    *handler = (ExitHandler){function, (uintptr_t)argument, module->exitHandlers};
    while (!atomic_compare_exchange_weak(&module->exitHandlers, &handler->next, handler))
        ;
    return 0;
}

static void runExitHandlers(FerryModule *module)
{
    for (ExitHandler *handler; (handler = module->exitHandlers);) {
        if (!atomic_compare_exchange_strong(&module->exitHandlers, &handler, handler->next))
            continue;
        launchKernel(NULL, &(FerryKernel){.function = handler->function, .module = module},
                     &(FerryLaunch){.arguments = &handler->argument, .argumentCount = 1});
        free(handler);
    }
}

void dropExitHandlers(FerryModule *module)
{
    for (ExitHandler *handler = module->exitHandlers, *next; handler; handler = next) {
        next = handler->next;
        free(handler);
    }
}

static const Function *findFunctions(const FerryModule *module, int64_t arrayTag, int64_t sizeTag, size_t *count)
{
    *count = tagValue(&module->object, sizeTag) / sizeof(Function);
    return (const Function *)(module->base + tagValue(&module->object, arrayTag));
}

static FerryStatus runAsKernel(FerryModule *module, Function function)
{
    if (!isLoaded(&module->object, (uintptr_t)function - (uintptr_t)module->base, 1, PF_X))
        return core->fail(FERRY_FAILED, "the x86-64 image has a damaged list of constructors and destructors");
    return launchKernel(NULL, &(FerryKernel){.function = function, .module = module}, &(FerryLaunch){0});
}

static FerryStatus runTagged(FerryModule *module, int64_t tag)
{
    uint64_t offset = tagValue(&module->object, tag);
    return offset ? runAsKernel(module, (Function)(module->base + offset)) : FERRY_OK;
}

FerryStatus startModule(FerryModule *module, const FerryModuleSettings *settings)
{
    module->settings = *settings;
    size_t count;
    const Function *constructors = findFunctions(module, DT_INIT_ARRAY, DT_INIT_ARRAYSZ, &count);
    FerryStatus status = runTagged(module, DT_INIT);
    for (size_t i = 0; i < count && status == FERRY_OK; i++)
        status = runAsKernel(module, constructors[i]);
    return status;
}

FerryStatus stopModule(FerryModule *module)
{
    runExitHandlers(module);
    size_t count;
    const Function *destructors = findFunctions(module, DT_FINI_ARRAY, DT_FINI_ARRAYSZ, &count);
    FerryStatus status = FERRY_OK;
    while (count > 0 && status == FERRY_OK)
        status = runAsKernel(module, destructors[--count]);
    return status == FERRY_OK ? runTagged(module, DT_FINI) : status;
}
