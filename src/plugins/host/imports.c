/* Decides what a loaded image's imports lead to, so that its code sees a device and not the host. */
#include "devicertl/cpu/flang.h"
#include "loops.h"
#include "module.h"
#include "parallel.h"
#include "reduction.h"
#include "shared.h"
#include "teams.h"

#include <dlfcn.h>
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
    ThunkRegister moduleRegister; /* where the function takes its module */
} Replacement;

static const Replacement deviceCalls[] = {
    {"omp_get_device_num", (Function)getDeviceNumber, FIRST_ARGUMENT},
    {"omp_get_num_devices", (Function)getDeviceCount, FIRST_ARGUMENT},
    {"omp_get_initial_device", (Function)getDeviceCount, FIRST_ARGUMENT},
    {"omp_is_initial_device", (Function)answerZero, FIRST_ARGUMENT},
    {"__llvm_omp_indirect_call_lookup", (Function)translateFunction, SECOND_ARGUMENT},
    {"__cxa_atexit", (Function)addExitHandler, FOURTH_ARGUMENT},
};

#define CALL(name, function) {#name, (Function)(function), NO_REGISTER}

static const Replacement sharedMemoryCalls[] = {
    CALL(llvm_omp_target_dynamic_shared_alloc, getSharedMemory),
    CALL(llvm_omp_get_dynamic_shared, getSharedMemory),
    CALL(omp_get_dyn_gprivate_ptr, getSharedMemoryAt),
    CALL(omp_get_dyn_gprivate_nofb_ptr, getSharedMemoryAt),
    CALL(omp_get_dyn_gprivate_size, getSharedMemorySize),
    CALL(omp_get_dyn_gprivate_memspace, getSharedMemorySpace),
};

static const Replacement regionCalls[] = {
    CALL(omp_get_thread_num, getThreadNumber),
    CALL(omp_get_num_threads, getThreadCount),
    CALL(omp_get_team_num, getTeamNumber),
    CALL(omp_get_num_teams, getTeamCount),
    CALL(omp_get_level, getLevel),
    CALL(omp_get_active_level, getActiveLevel),
    CALL(omp_in_parallel, isInParallel),
    CALL(omp_get_ancestor_thread_num, getAncestorThread),
    CALL(omp_get_team_size, getTeamSize),
    CALL(omp_get_thread_limit, getThreadLimit),
    CALL(omp_get_max_threads, getMaxThreads),
    CALL(omp_set_num_threads, setThreadCount),
    CALL(__kmpc_global_thread_num, getGlobalThread),
    CALL(__kmpc_target_init, beginFlangKernel),
    CALL(__kmpc_push_num_teams, pushTeams),
    CALL(__kmpc_push_num_teams_51, pushTeamsBetween),
    CALL(__kmpc_fork_teams, runTeams),
    CALL(__kmpc_push_num_threads, pushThreads),
    CALL(__kmpc_push_num_threads_strict, pushThreads),
    CALL(__kmpc_push_proc_bind, pushBinding),
    CALL(__kmpc_fork_call, runParallel),
    CALL(__kmpc_fork_call_if, runParallelIf),
    CALL(__kmpc_serialized_parallel, beginSerialized),
    CALL(__kmpc_end_serialized_parallel, endSerialized),
    CALL(__kmpc_barrier, waitAtBarrier),
    CALL(__kmpc_for_static_init_4, beginLoop4),
    CALL(__kmpc_for_static_init_4u, beginLoop4u),
    CALL(__kmpc_for_static_init_8, beginLoop8),
    CALL(__kmpc_for_static_init_8u, beginLoop8u),
    CALL(__kmpc_for_static_fini, endLoop),
    CALL(__kmpc_dispatch_init_4, beginDispatch4),
    CALL(__kmpc_dispatch_init_4u, beginDispatch4u),
    CALL(__kmpc_dispatch_init_8, beginDispatch8),
    CALL(__kmpc_dispatch_init_8u, beginDispatch8u),
    CALL(__kmpc_dispatch_next_4, takeChunk4),
    CALL(__kmpc_dispatch_next_4u, takeChunk4u),
    CALL(__kmpc_dispatch_next_8, takeChunk8),
    CALL(__kmpc_dispatch_next_8u, takeChunk8u),
    CALL(__kmpc_reduce, beginReduction),
    CALL(__kmpc_reduce_nowait, beginReductionNowait),
    CALL(__kmpc_end_reduce, endReduction),
    CALL(__kmpc_end_reduce_nowait, endReductionNowait),
};

static bool startsWith(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const Replacement *findIn(const Replacement *table, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, table[i].name) == 0)
            return &table[i];
    return NULL;
}

#define FIND_IN(table, name) findIn(table, COUNT_OF(table), name)

static bool isRuntimeCall(const char *name)
{
    return startsWith(name, "__kmpc_") || startsWith(name, "omp_") || startsWith(name, "ompc_") ||
           startsWith(name, "kmp_");
}

/* These lead back to the plugin, by way of serveFlang. */
static bool isFlangCall(const char *name)
{
    return strstr(name, "_static_loop_") || startsWith(name, "__kmpc_parallel_") || startsWith(name, "__kmpc_target_");
}

/* These work the same in any region, so libomp need not hear of the kernel's. */
static bool ignoresRegion(const char *name)
{
    bool isSimpleLock = strstr(name, "_lock") && !strstr(name, "_nest_");
    return isSimpleLock || strstr(name, "_critical") || startsWith(name, "__kmpc_atomic_") ||
           startsWith(name, "omp_get_wti") || startsWith(name, "__kmpc_flush");
}

/* Fortran code that does not use omp_lib adds an underscore, and passes any arguments by reference. */
static const Replacement *findReplacement(const char *name)
{
    char plain[64];
    size_t length = strlen(name);
    bool takesReference = strstr(name, "omp_set_") || strstr(name, "_ancestor_") || strstr(name, "_team_size");
    if (length > 0 && length < sizeof plain && name[length - 1] == '_' && !takesReference) {
        memcpy(plain, name, length - 1);
        plain[length - 1] = '\0';
        name = plain;
    }
    const Replacement *found = FIND_IN(deviceCalls, name);
    found = found ? found : FIND_IN(sharedMemoryCalls, name);
    return found ? found : FIND_IN(regionCalls, name);
}

bool isReplacedImport(const char *name)
{
    return findReplacement(name) != NULL;
}

/* flang's loops and regions are in the core library, where the linker needs them. */
static void serveFlang(const FerryModule *module)
{
    static const KernelCalls calls = {
        .__kmpc_global_thread_num = getGlobalThread,
        .omp_get_thread_num = getThreadNumber,
        .omp_get_num_threads = getThreadCount,
        .omp_get_team_num = getTeamNumber,
        .omp_get_num_teams = getTeamCount,
        .__kmpc_barrier = waitAtBarrier,
        .__kmpc_push_num_threads = pushThreads,
        .__kmpc_push_proc_bind = pushBinding,
        .__kmpc_fork_call = runParallel,
    };
    const KernelCalls **slot = (const KernelCalls **)dlsym(module->library, "ferryKernelCalls");
    if (slot)
        STORE(*slot, &calls);
}

void classifyImports(FerryModule *module)
{
    const SharedObject *object = &module->object;
    bool callsRuntime = false, isFlang = false;
    for (size_t i = 0; i < object->symbolCount; i++) {
        if (object->symbols[i].st_shndx != SHN_UNDEF)
            continue;
        const char *name = object->strings + object->symbols[i].st_name;
        const Replacement *replacement = findReplacement(name);
        module->usesSharedMemory |= replacement && FIND_IN(sharedMemoryCalls, replacement->name);
        module->createsTasks |= strcmp(name, "__kmpc_omp_task_alloc") == 0;
        module->detachesTasks |= strcmp(name, "__kmpc_task_allow_completion_event") == 0;
        isFlang |= strcmp(name, "__kmpc_target_init") == 0;
        callsRuntime |= replacement ? replacement->moduleRegister == NO_REGISTER : isRuntimeCall(name);
    }
    module->hasLibomp = callsRuntime && findLibomp(module->library);
    if (isFlang && module->hasLibomp)
        serveFlang(module);
}

bool redirectImport(const FerryModule *module, const char *name, Function bound, Redirection *redirection)
{
    const Replacement *replacement = findReplacement(name);
    if (replacement && (module->hasLibomp || replacement->moduleRegister != NO_REGISTER)) {
        *redirection = (Redirection){replacement->function, replacement->moduleRegister, (uintptr_t)module};
        return true;
    }
    if (!module->hasLibomp || !bound || !isRuntimeCall(name) || isFlangCall(name) || ignoresRegion(name))
        return false;
    *redirection = (Redirection){runtimeGate, GATE_TARGET, (uintptr_t)bound};
    return true;
}
