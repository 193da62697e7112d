/* Stands in for the calls that make a nowait construct's task, and runs it at once, on the thread that meets it. */
#include "check/tool/host.h"
#include "check/tool/order/order.h"
#include "support/libomp.h"

/* The beginning of libomp's kmp_task_t. */
typedef struct {
    void *shared;
    int32_t (*routine)(int32_t thread, void *task);
} LibompTask;

/* Its kmp_depend_info. */
typedef struct {
    uintptr_t address;
    size_t size;
    uint8_t flags;
} LibompDependence;

enum { FLAG_IN = 0x1, FLAG_OUT = 0x2, FLAG_MUTEXINOUTSET = 0x4, FLAG_INOUTSET = 0x8, FLAG_ALL_MEMORY = 0x80 };

__typeof__(*targetTaskCalls.allocate) __kmpc_omp_target_task_alloc;
__typeof__(*targetTaskCalls.submit) __kmpc_omp_task;
__typeof__(*targetTaskCalls.submitAfter) __kmpc_omp_task_with_deps;
void *__kmpc_omp_task_alloc(const void *ident, int32_t thread, int32_t flags, size_t size, size_t sharedSize,
                            void (*routine)(void));
EXPORT void __kmpc_omp_wait_deps(const void *ident, int32_t thread, int32_t count, LibompDependence *dependences,
                                 int32_t unaliasedCount, void *unaliased);
EXPORT void __kmpc_omp_taskwait_deps_51(const void *ident, int32_t thread, int32_t count, LibompDependence *dependences,
                                        int32_t unaliasedCount, void *unaliased, int32_t hasNowait);
void __kmpc_omp_task_begin_if0(const void *ident, int32_t thread, void *task);
void __kmpc_omp_task_complete_if0(const void *ident, int32_t thread, void *task);

/* Host tasks are submitted by the same calls. */
static THREAD_LOCAL void *latestTargetTask;
static THREAD_LOCAL bool needsHelper;

static void *allocate(const void *ident, int32_t thread, int32_t flags, size_t size, size_t sharedSize,
                      void (*routine)(void), int64_t device)
{
    if (!knowsRunningTask() || needsUnifiedMemory || isForkedChild) {
        FETCH_ADD(counters->unfollowedTasks, !needsUnifiedMemory);
        return LIBOMP(__kmpc_omp_target_task_alloc)(ident, thread, flags, size, sharedSize, routine, device);
    }
    /* Through pinned memory, the kernel may wait for this thread, and then it needs one of libomp's hidden helpers.
     * Otherwise it is an ordinary task, since those count on getting theirs. */
    needsHelper = LOAD(usesPinnedMemory);
    pauseStepping();
    void *task = needsHelper
                     ? LIBOMP(__kmpc_omp_target_task_alloc)(ident, thread, flags, size, sharedSize, routine, device)
                     : LIBOMP(__kmpc_omp_task_alloc)(ident, thread, flags, size, sharedSize, routine);
    latestTargetTask = isInFinalTask() ? NULL : task;
    resumeStepping();
    return task;
}

void watchAfterDeferred(uint64_t number)
{
    enterChecker();
    const Pending *pending = findPending(number);
    if (pending && pending->isWatched)
        beginStretch();
    leaveChecker();
}

static void runAtOnce(const void *ident, int32_t thread, LibompTask *task, uint64_t number)
{
    LIBOMP(__kmpc_omp_task_begin_if0)(ident, thread, task);
    task->routine(thread, task);
    LIBOMP(__kmpc_omp_task_complete_if0)(ident, thread, task);
    watchAfterDeferred(number);
}

static uint64_t announceWith(const LibompDependence *list, size_t count)
{
    isInChecker = true; /* so that it is not taken for one of the program's blocks */
    Dependence *dependences = resizeArray(NULL, count + 1, sizeof *dependences);
    isInChecker = false;
    for (size_t at = 0; at < count; at++) {
        uint8_t flags = list[at].flags;
        int type = flags == FLAG_IN ? DEPEND_IN : flags == FLAG_INOUTSET ? DEPEND_INOUTSET : DEPEND_OUT;
        dependences[at] = (Dependence){list[at].address, flags & FLAG_ALL_MEMORY ? DEPEND_ALL_MEMORY : type};
    }
    uint64_t number = announceDeferredTask(dependences, count);
    free(dependences);
    return number;
}

static int32_t submitAfter(const void *ident, int32_t thread, void *task, int32_t count, void *dependences,
                           int32_t unaliasedCount, void *unaliased)
{
    if (task == latestTargetTask) {
        latestTargetTask = NULL;
        uint64_t number = announceWith(dependences, (size_t)count);
        /* To wait for a host task without limit could hang the program, as that task may be waiting for this thread. */
        if (!needsHelper && !(count && hasUnfinishedDependents())) {
            runAtOnce(ident, thread, task, number);
            return 0;
        }
    }
    const void *routine = (const void *)((LibompTask *)task)->routine;
    HeadStart *headStart = knowsRunningTask() ? offerHeadStart(routine) : NULL;
    int32_t result = count || unaliasedCount ? LIBOMP(__kmpc_omp_task_with_deps)(ident, thread, task, count,
                                                                                 dependences, unaliasedCount, unaliased)
                                             : LIBOMP(__kmpc_omp_task)(ident, thread, task);
    awaitHeadStart(headStart, routine);
    return result;
}

static int32_t submit(const void *ident, int32_t thread, void *task)
{
    return submitAfter(ident, thread, task, 0, NULL, 0, NULL);
}

const TargetTaskCalls targetTaskCalls = {allocate, submit, submitAfter, startGccTask, orderHostAfter};

/* When libomp tells a tool of a wait with one of these kinds, it writes beyond its list and damages its heap. So each
 * becomes `inout`, which waits for no less. */
static void avoidSetKinds(LibompDependence *dependences, int32_t count)
{
    for (int32_t at = 0; at < count; at++)
        if (dependences[at].flags & (FLAG_MUTEXINOUTSET | FLAG_INOUTSET))
            dependences[at].flags = FLAG_IN | FLAG_OUT;
}

void __kmpc_omp_wait_deps(const void *ident, int32_t thread, int32_t count, LibompDependence *dependences,
                          int32_t unaliasedCount, void *unaliased)
{
    avoidSetKinds(dependences, count);
    LIBOMP(__kmpc_omp_wait_deps)(ident, thread, count, dependences, unaliasedCount, unaliased);
}

void __kmpc_omp_taskwait_deps_51(const void *ident, int32_t thread, int32_t count, LibompDependence *dependences,
                                 int32_t unaliasedCount, void *unaliased, int32_t hasNowait)
{
    avoidSetKinds(dependences, count);
    LIBOMP(__kmpc_omp_taskwait_deps_51)(ident, thread, count, dependences, unaliasedCount, unaliased, hasNowait);
}
