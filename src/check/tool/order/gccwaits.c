/* Stands in for the calls with which GCC's code waits for tasks, or orders host tasks; see gcctasks.c. */
#include "check/tool/order/order.h"
#include "support/libgomp.h"
#include "support/loaded.h"

#include <dlfcn.h>
#include <string.h>

#define BARRIERS(X)        \
    X(GOMP_barrier)        \
    X(GOMP_barrier_cancel) \
    X(GOMP_loop_end)       \
    X(GOMP_loop_end_cancel) X(GOMP_sections_end) X(GOMP_sections_end_cancel) X(GOMP_workshare_task_reduction_unregister)
/* These wait for all the tasks that are created inside them. */
#define ENCLOSURES(X)                          \
    X(GOMP_parallel)                           \
    X(GOMP_parallel_reductions)                \
    X(GOMP_parallel_sections)                  \
    X(GOMP_parallel_loop_static)               \
    X(GOMP_parallel_loop_dynamic)              \
    X(GOMP_parallel_loop_guided)               \
    X(GOMP_parallel_loop_runtime)              \
    X(GOMP_parallel_loop_nonmonotonic_dynamic) \
    X(GOMP_parallel_loop_nonmonotonic_guided)  \
    X(GOMP_parallel_loop_nonmonotonic_runtime) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime) X(GOMP_teams_reg) X(GOMP_taskloop) X(GOMP_taskloop_ull)
#define ALL_CALLS(X)        \
    BARRIERS(X)             \
    ENCLOSURES(X)           \
    X(GOMP_task)            \
    X(GOMP_taskwait)        \
    X(GOMP_taskwait_depend) \
    X(GOMP_taskwait_depend_nowait) X(GOMP_taskgroup_start) X(GOMP_taskgroup_end) X(omp_get_level)

/* No call has more arguments, nor any that is not an integer or a pointer. */
#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k
typedef long Call(PARAMETERS);

/* The functions that one loaded object would have called. A library that was opened later may bring its own runtime. */
typedef struct Runtime {
    Range callers;
    const struct Runtime *next;
    bool isLibgomp; /* libomp has these calls too */
#define DECLARE(name) Call *name;
    ALL_CALLS(DECLARE)
} Runtime;

static const Runtime *runtimes;

/* All at once, since a team's other threads could not ask the dynamic loader while its first is in a constructor. */
static COLD const Runtime *findRuntime(uintptr_t caller)
{
    LoadedObject object;
    bool isGlobal = dlsym(RTLD_NEXT, "GOMP_parallel") || !findLoadedObject(caller, &object);
    void *scope = isGlobal ? RTLD_NEXT : dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
    Runtime *runtime = allocZeroed(1, sizeof *runtime);
    runtime->callers = isGlobal ? (Range){0, UINTPTR_MAX} : object.extent;
    /* After a tail call, the caller may be an object that has no runtime. */
    bool hasOwn =
        isGlobal ? dlsym(scope, "GOMP_parallel") != NULL : dlsym(scope, "GOMP_atomic_start") && !object.isProgram;
#define LOOK_UP(name) runtime->name = (Call *)(hasOwn ? dlsym(scope, #name) : findLibgompFunction(#name));
    ALL_CALLS(LOOK_UP)
    runtime->isLibgomp = findLoadedObject((uintptr_t)runtime->GOMP_task, &object) && strstr(object.path, "/libgomp.so");
    if (runtime->isLibgomp)
        prepareGccTasks();
    do
        runtime->next = LOAD(runtimes);
    while (!__sync_bool_compare_and_swap(&runtimes, runtime->next, runtime));
    return runtime;
}

static const Runtime *runtimeOf(uintptr_t caller)
{
    for (const Runtime *runtime = LOAD(runtimes); runtime; runtime = runtime->next)
        if (isWithin(caller, runtime->callers))
            return runtime;
    return findRuntime(caller);
}

/* The C name differs, because some of these are declared with their real parameters. */
#define STAND_IN(name, before, after)                     \
    EXPORT long name##StandIn(PARAMETERS) __asm__(#name); \
    long name##StandIn(PARAMETERS)                        \
    {                                                     \
        const Runtime *runtime = runtimeOf(CALLER);       \
        before;                                           \
        long result = runtime->name(ARGUMENTS);           \
        after;                                            \
        return result;                                    \
    }

#define BARRIER(name) STAND_IN(name, , endGccWait(WAIT_FOR_TEAM, (unsigned)runtime->omp_get_level(ARGUMENTS)))
BARRIERS(BARRIER)

#define ENCLOSURE(name) \
    STAND_IN(name, beforeStartingOthers(); uint64_t newest = newestPending(), endGccWait(WAIT_FOR_LATER, newest))
ENCLOSURES(ENCLOSURE)

static bool startFollowedTask(const Runtime *runtime, PARAMETERS)
{
    (void)j, (void)k;
    void **depend = g & GOMP_TASK_HAS_DEPEND ? (void **)h : NULL;
    GccTaskRequest request = {(GccFunction *)a, (void *)b, (void (*)(void *, void *))c, d, e, (uint8_t)f, (unsigned)g,
                              depend,           (int)i};
    if (runtime->isLibgomp && !knowsRunningTask() && startGccHostTask(&request))
        return true;
    if (depend)
        orderHostAfter(depend, true);
    return false;
}

STAND_IN(GOMP_task, if (startFollowedTask(runtime, ARGUMENTS)) return 0, )
STAND_IN(GOMP_taskwait, , endGccWait(WAIT_FOR_CHILDREN, 0))
STAND_IN(GOMP_taskwait_depend, , orderHostAfter((void **)a, false))
STAND_IN(GOMP_taskwait_depend_nowait, orderHostAfter((void **)a, true), )

/* The newest pending construct at the start of each open taskgroup. Deeper ones are taken to begin with the last. */
static THREAD_LOCAL uint64_t groupStarts[8];

STAND_IN(GOMP_taskgroup_start, ,
         if (openGccGroups++ < COUNT_OF(groupStarts)) groupStarts[openGccGroups - 1] = newestPending())
STAND_IN(GOMP_taskgroup_end, ,
         endGccWait(WAIT_FOR_LATER, groupStarts[minSize(openGccGroups--, COUNT_OF(groupStarts)) - 1]))
