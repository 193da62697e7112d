/* Follows the nowait constructs of GCC's OpenMP. libgomp has no OMPT, so this knows threads and not tasks, and takes
 * each wait to cover all that it might. A task never changes its thread, so one thread has created all its children. */
#include "check/tool/host.h"
#include "check/tool/order/order.h"
#include "support/libgomp.h"

int omp_in_final(void);

/* Until its next barrier, this thread may have tasks with dependences that have not finished. */
static THREAD_LOCAL bool hasDependentTasks;

/* No task of libomp's has such a number. */
static uint64_t ownThread(void)
{
    return (uintptr_t)&hasDependentTasks;
}

static Dependence readDependObject(const uintptr_t *object)
{
    enum { KIND_IN = 1, KIND_INOUTSET = 5 };
    return (Dependence){object[0], object[1] == KIND_IN         ? DEPEND_IN
                                   : object[1] == KIND_INOUTSET ? DEPEND_INOUTSET
                                                                : DEPEND_OUT};
}

/* The list has a count, how many of them write, and the addresses. Its longer form has a zero, the count, how many
 * write, exclude each other and read, those addresses, and then depend objects. The caller frees the result. */
static Dependence *readDependences(void **depend, size_t *count)
{
    const uintptr_t *words = (const uintptr_t *)depend;
    bool isLong = words && !words[0];
    *count = words ? words[isLong] : 0;
    Dependence *dependences = resizeArray(NULL, *count + 1, sizeof *dependences);
    for (size_t at = 0; at < *count; at++) {
        size_t writers = isLong ? words[2] + words[3] : words[1];
        uintptr_t address = words[(isLong ? 5 : 2) + at];
        dependences[at] = isLong && at >= writers + words[4]
                              ? readDependObject((const uintptr_t *)address)
                              : (Dependence){address, at < writers ? DEPEND_OUT : DEPEND_IN};
    }
    return dependences;
}

void orderHostAfter(void **depend, bool isTask)
{
    if (!depend) {
        endGccWait(WAIT_FOR_CHILDREN, 0);
        return;
    }
    hasDependentTasks |= isTask;
    if (!isAnyPending())
        return;
    enterChecker();
    size_t count;
    Dependence *dependences = readDependences(depend, &count);
    forEachAmong(findPredecessors(ownThread(), dependences, count), endPending);
    free(dependences);
    leaveChecker();
}

void endGccWait(GccWait wait, uint64_t bound)
{
    hasDependentTasks &= wait != WAIT_FOR_TEAM;
    if (!isAnyPending())
        return;
    enterChecker();
    FOR_EACH_PENDING (pending) {
        bool isCovered = wait == WAIT_FOR_CHILDREN ? pending->scope.parent == ownThread()
                         : wait == WAIT_FOR_TEAM   ? pending->gccLevel >= bound
                                                   : pending->number > bound;
        if (pending->isGccTask && isCovered) {
            forEachAmong(pending->predecessors, endPending);
            endPending(pending);
        }
    }
    if (wait == WAIT_FOR_CHILDREN)
        watchWhatIsLeft();
    leaveChecker();
}

typedef struct {
    GccFunction *function;
    void *argument;
    uint64_t number;
} DeferredWork;

static void runDeferred(void *data)
{
    DeferredWork *work = data;
    runningGccConstruct = work->number;
    work->function(&work->argument);
    runningGccConstruct = 0;
}

static uint64_t announce(void **depend, unsigned level)
{
    enterChecker();
    suspendStretch();
    isInRuntime = false;
    size_t count;
    Dependence *dependences = readDependences(depend, &count);
    Pending *pending = addPending((TaskScope){.parent = ownThread()});
    pending->isGccTask = true;
    pending->gccLevel = level;
    pending->predecessors = findPredecessors(ownThread(), dependences, count);
    pending->dependences = (__typeof__(pending->dependences)){dependences, count, count};
    uint64_t number = pending->number;
    leaveChecker();
    return number;
}

void startGccTask(GccFunction *function, void *argument, void **depend)
{
    unsigned level = (unsigned)LIBGOMP(omp_get_level)();
    DeferredWork work = {function, argument, isForkedChild || LIBGOMP(omp_in_final)() ? 0 : announce(depend, level)};
    /* A host task, or through pinned memory the kernel, may be waiting for this thread. */
    bool mayHang = (depend && hasDependentTasks && level) || LOAD(usesPinnedMemory);
    hasDependentTasks |= mayHang;
    LIBGOMP(GOMP_task)(runDeferred, &work, NULL, sizeof work, _Alignof(DeferredWork), mayHang,
                       depend ? GOMP_TASK_HAS_DEPEND : 0, depend, 0, NULL);
    watchAfterDeferred(work.number);
}
