/* Decides what a loaded image's imports lead to, so that its code sees a device and not the host. */
#include "module.h"
#include "shared.h"

#include <stdlib.h>
#include <string.h>

static int getDeviceNumber(const FerryModule *module)
{
    return module->device->number;
}

static int getDeviceCount(const FerryModule *module)
{
    return module->settings.deviceCount;
}

static int answerZero(void)
{
    return 0;
}

static int compareHostAddress(const void *address, const void *call)
{
    uintptr_t host = ((const FerryIndirectCall *)call)->host;
    return ((uintptr_t)address > host) - ((uintptr_t)address < host);
}

static void *translateFunction(void *function, const FerryModule *module)
{
    const FerryModuleSettings *settings = &module->settings;
    if (!settings->indirectCallCount)
        return function;
    const FerryIndirectCall *call =
        bsearch(function, settings->indirectCalls, settings->indirectCallCount, sizeof *call, compareHostAddress);
    return call ? (void *)call->device : function;
}

typedef struct {
    const char *name;
    Function function;
    /* Where the function takes its module. Those of shared memory go through the gate instead. */
    ThunkRegister moduleRegister;
} Replacement;

static const Replacement replacements[] = {
    {"omp_get_device_num", (Function)getDeviceNumber, FIRST_ARGUMENT},
    {"omp_get_num_devices", (Function)getDeviceCount, FIRST_ARGUMENT},
    {"omp_get_initial_device", (Function)getDeviceCount, FIRST_ARGUMENT},
    {"omp_is_initial_device", (Function)answerZero, FIRST_ARGUMENT},
    {"__llvm_omp_indirect_call_lookup", (Function)translateFunction, SECOND_ARGUMENT},
    {"__cxa_atexit", (Function)addExitHandler, FOURTH_ARGUMENT},
    {"llvm_omp_target_dynamic_shared_alloc", (Function)getSharedMemory, GATE_TARGET},
    {"llvm_omp_get_dynamic_shared", (Function)getSharedMemory, GATE_TARGET},
    {"omp_get_dyn_gprivate_ptr", (Function)getSharedMemoryAt, GATE_TARGET},
    {"omp_get_dyn_gprivate_nofb_ptr", (Function)getSharedMemoryAt, GATE_TARGET},
    {"omp_get_dyn_gprivate_size", (Function)getSharedMemorySize, GATE_TARGET},
    {"omp_get_dyn_gprivate_memspace", (Function)getSharedMemorySpace, GATE_TARGET},
};

static bool startsWith(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Fortran's names for the routines end in an underscore. */
static const Replacement *findReplacement(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(replacements); i++) {
        size_t length = strlen(replacements[i].name);
        if (strncmp(name, replacements[i].name, length) == 0 && (!name[length] || strcmp(name + length, "_") == 0))
            return &replacements[i];
    }
    return NULL;
}

bool isReplacedImport(const char *name)
{
    return findReplacement(name) != NULL;
}

static bool isRuntimeCall(const char *name)
{
    return startsWith(name, "__kmpc_") || startsWith(name, "omp_") || startsWith(name, "ompc_") ||
           startsWith(name, "kmp_");
}

static bool setsControlVariable(const char *name)
{
    return (startsWith(name, "omp_set_") || startsWith(name, "ompc_set_")) && !strstr(name, "_lock");
}

static Function wrapFork(const char *name, Function bound)
{
    if (strcmp(name, "__kmpc_fork_call") == 0) {
        forkThreads = bound;
        return (Function)forkThreadsSharing;
    }
    if (strcmp(name, "__kmpc_fork_teams") == 0) {
        forkTeams = bound;
        return (Function)forkTeamsSharing;
    }
    return bound;
}

void classifyImports(FerryModule *module)
{
    const SharedObject *object = &module->object;
    bool callsRuntime = false;
    for (size_t i = 0; i < object->symbolCount; i++) {
        if (object->symbols[i].st_shndx != SHN_UNDEF)
            continue;
        const char *name = object->strings + object->symbols[i].st_name;
        const Replacement *replacement = findReplacement(name);
        module->usesSharedMemory |= replacement && replacement->moduleRegister == GATE_TARGET;
        module->setsControlVariables |= setsControlVariable(name);
        module->expectsThreadLimit |= strcmp(name, "__kmpc_target_init") == 0;
        callsRuntime |= !replacement && isRuntimeCall(name);
    }
    module->hasLibomp = (callsRuntime || module->usesSharedMemory) && findLibomp(module->library, &module->libomp);
}

bool redirectImport(const FerryModule *module, const char *name, Function bound, Redirection *redirection)
{
    const Replacement *replacement = findReplacement(name);
    if (replacement && replacement->moduleRegister != GATE_TARGET) {
        *redirection = (Redirection){replacement->function, replacement->moduleRegister, (uintptr_t)module};
        return true;
    }
    if (!module->hasLibomp || !(replacement || (bound && isRuntimeCall(name))))
        return false;
    if (replacement)
        bound = replacement->function;
    else if (module->usesSharedMemory)
        bound = wrapFork(name, bound);
    *redirection = (Redirection){runtimeGate, GATE_TARGET, (uintptr_t)bound};
    return true;
}
