/* Follows the nowait constructs of GCC's OpenMP. libgomp has no OMPT, so explicit tasks are wrapped in order to tell
 * them apart. All else that a thread runs counts as one task, whose waits are taken to cover all that they might. */
#include "check/tool/host.h"
#include "check/tool/order/order.h"
#include "support/libgomp.h"

#include <string.h>

int omp_in_final(void), omp_get_num_threads(void), omp_get_cancellation(void);

#define LIBGOMP_CALLS(X) X(GOMP_task) X(omp_get_level) X(omp_in_final) X(omp_get_num_threads) X(omp_get_cancellation)
static struct {
#define DECLARE(name) __typeof__(name) *name;
    LIBGOMP_CALLS(DECLARE)
} libgomp;

void prepareGccTasks(void){
#define LOOK_UP(name) STORE(libgomp.name, LIBGOMP(name));
    LIBGOMP_CALLS(LOOK_UP)}

THREAD_LOCAL GccTask *runningGccTask;
THREAD_LOCAL size_t openGccGroups;

/* Until its next barrier, this thread may have tasks with dependences that have not finished. */
static THREAD_LOCAL bool hasDependentTasks;

/* No task of libomp's has such a number. */
static uint64_t ownTask(void)
{
    return runningGccTask ? runningGccTask->id : (uintptr_t)&hasDependentTasks;
}

static TaskScope scopeOfChild(void)
{
    return (TaskScope){.parent = ownTask(), .isGcc = true, .gccLevel = (unsigned)libgomp.omp_get_level()};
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
    forEachAmong(findPredecessors(ownTask(), dependences, count), endPending);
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
        bool isCovered = wait == WAIT_FOR_CHILDREN ? pending->scope.parent == ownTask()
                         : wait == WAIT_FOR_TEAM   ? pending->scope.gccLevel >= bound
                                                   : pending->number > bound;
        if (pending->scope.isGcc && isCovered) {
            forEachAmong(pending->predecessors, endPending);
            endPending(pending);
        }
    }
    if (wait == WAIT_FOR_CHILDREN)
        watchWhatIsLeft();
    leaveChecker();
}

/* libgomp gets this as a task's data. The program's own data follows it. */
typedef struct {
    GccTask task;
    GccTaskRequest request;
    size_t dataOffset;
    uint64_t construct; /* the number of the deferred construct that it runs; zero for host code */
} Wrapper;

/* The task that this thread is handing to libgomp, until that has begun. */
static THREAD_LOCAL uint64_t submitted;

static void copyWrapper(void *to, void *from)
{
    const Wrapper *wrapper = memcpy(to, from, sizeof *wrapper);
    char *data = (char *)to + wrapper->dataOffset;
    if (wrapper->request.copy)
        wrapper->request.copy(data, wrapper->request.data);
    else if (wrapper->request.size)
        memcpy(data, wrapper->request.data, (size_t)wrapper->request.size);
}

/* Its caller's stack pointer. */
static __attribute__((noinline)) uintptr_t findStackPointer(void)
{
    return (uintptr_t)__builtin_dwarf_cfa();
}

static void runWrapper(void *block)
{
    Wrapper *wrapper = block;
    GccTask *task = &wrapper->task, *interrupted = runningGccTask;
    uintptr_t data = (uintptr_t)block + wrapper->dataOffset;
    bool runsAtOnceByChance = submitted == task->id && !openGccGroups;
    submitted = 0;
    if (task->headStart) {
        task->headStart->stackTop = findStackPointer();
        task->headStart->variables = (Range){data, data + (size_t)wrapper->request.size};
    }
    beginHostTask(&task->predecessors, runsAtOnceByChance);
    runningGccTask = task;
    runningGccConstruct = wrapper->construct;
    wrapper->request.function((void *)data);
    runningGccConstruct = 0;
    endTaskBody(&task->headStart);
    if (runsAtOnceByChance && task->predecessors.newest) {
        enterChecker();
        forEachAmong(task->predecessors, closeGuardedPages);
        leaveChecker();
    }
    runningGccTask = interrupted;
}

static void followDependences(GccTask *task, void **depend)
{
    if (!depend || !(task->headStart || isAnyPending()))
        return;
    enterChecker();
    size_t count;
    Dependence *dependences = readDependences(depend, &count);
    task->predecessors = addHostSuccessor(ownTask(), dependences, count);
    for (size_t at = 0; task->headStart && at < count; at++)
        *PUSH(task->headStart->dependences) = dependences[at];
    free(dependences);
    leaveChecker();
}

static void submit(const GccTaskRequest *request, uint64_t construct)
{
    static uint64_t latestId = UINT64_MAX / 2;
    size_t alignment = maxSize((size_t)request->alignment, _Alignof(Wrapper));
    Wrapper wrapper = {{.id = FETCH_ADD(latestId, 1)}, *request, alignUp(sizeof wrapper, alignment), construct};
    bool mayBeDeferred = request->mayBeDeferred && !libgomp.omp_in_final();
    HeadStart *headStart = mayBeDeferred ? offerHeadStart((const void *)request->function) : NULL;
    wrapper.task.headStart = headStart ? takeHeadStart(scopeOfChild(), !construct) : NULL;
    if (!construct)
        followDependences(&wrapper.task, request->depend);
    submitted = mayBeDeferred ? wrapper.task.id : 0;
    libgomp.GOMP_task(runWrapper, &wrapper, copyWrapper, (long)wrapper.dataOffset + request->size, (long)alignment,
                      request->mayBeDeferred, request->flags, request->depend, request->priority, NULL);
    submitted = 0;
    /* In a team of one, there is no other thread to run it. */
    if (headStart && libgomp.omp_get_num_threads() == 1)
        STORE(headStart->isOver, true);
    awaitHeadStart(headStart, (const void *)request->function);
}

bool startGccHostTask(const GccTaskRequest *request)
{
    beforeStartingOthers();
    /* libgomp writes a detached task's event into its data, and does not cancel a task whose data a function copies. */
    if ((request->flags & GOMP_TASK_IS_DETACHED) || libgomp.omp_get_cancellation() || isForkedChild)
        return false;
    hasDependentTasks |= request->depend != NULL;
    submit(request, 0);
    return true;
}

static uint64_t announce(void **depend)
{
    enterChecker();
    suspendStretch();
    isInRuntime = false;
    size_t count;
    Dependence *dependences = readDependences(depend, &count);
    Pending *pending = addPending(scopeOfChild());
    pending->predecessors = findPredecessors(ownTask(), dependences, count);
    pending->dependences = (__typeof__(pending->dependences)){dependences, count, count};
    uint64_t number = pending->number;
    leaveChecker();
    return number;
}

void startGccTask(GccFunction *function, void *argument, void **depend, bool mayBeDeferred)
{
    prepareGccTasks();
    beforeStartingOthers();
    uint64_t number = isForkedChild || libgomp.omp_in_final() ? 0 : announce(depend);
    /* A host task, or through pinned memory the kernel, may be waiting for this thread. */
    bool mayHang =
        mayBeDeferred && ((depend && hasDependentTasks && libgomp.omp_get_level()) || LOAD(usesPinnedMemory));
    hasDependentTasks |= mayHang;
    submit(&(GccTaskRequest){function, (void *)&argument, NULL, sizeof argument, _Alignof(void *), mayHang,
                             depend ? GOMP_TASK_HAS_DEPEND : 0, depend, 0},
           number);
    watchAfterDeferred(number);
}
