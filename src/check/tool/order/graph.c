/* Follows the program's tasks and waits, as libomp's OMPT tool, and ends the pending constructs that a wait covers. */
#include "check/tool/host.h"
#include "check/tool/order/order.h"

#include <dlfcn.h>

/* From omp-tools.h, which a machine that builds Ferry need not have. Callbacks leave out their last, unused parameters.
 */
enum {
    ON_PARALLEL_BEGIN = 3,
    ON_TASK_CREATE = 5,
    ON_TASK_SCHEDULE,
    ON_IMPLICIT_TASK,
    ON_WAIT = 16,
    ON_DEPENDENCES = 18,
    ON_SYNC = 23
};
enum { SCOPE_BEGIN = 1, SYNC_TASKWAIT = 5, SYNC_TASKGROUP = 6, CALLBACK_IS_ALWAYS_MADE = 5 };
enum { TASK_INITIAL = 0x1, TASK_TASKWAIT = 0x10, TASK_UNDEFERRED = 0x8000000, TASK_FINAL = 0x20000000 };
enum { STATUS_COMPLETE = 1, STATUS_CANCEL = 3, STATUS_DETACH, STATUS_LATE_FULFILL = 6, STATUS_TASKWAIT_COMPLETE = 8 };

/* libomp calls a task's code from at most this far above the frame of its callback. */
enum { STACK_SLACK = 512 };

typedef struct Task {
    uint64_t id;
    TaskScope scope;
    unsigned openGroups;
    bool isFinal;
    /* A team of one runs its tasks at once, and so the parent goes on after it, although nothing orders the two.
     * Not in a taskgroup, whose end would have to cover the task's predecessors. */
    bool runsAtOnceByChance;
    uint64_t construct;         /* the number of the deferred construct that it runs; zero for host code */
    Predecessors predecessors;  /* of host code */
    struct Task *waitingParent; /* counts it among its unfinished dependents; null if it has no dependences */
    unsigned references;        /* one for itself until it ends, and one for each unfinished dependent */
    HeadStart *headStart;       /* null unless its creator waits for it, or did */
    /* Of an implicit task: what its thread ran before, and in which implicit task. */
    struct Task *interrupted, *outer;
} Task;

/* An implicit task's stays null. libomp keeps a copy of it where `taskwait depend` asserts that there is none. */
typedef union {
    uint64_t team;
    Task *task;
} ToolData;

static THREAD_LOCAL Task *running, *implicit;
/* The construct whose task this thread is about to create. */
static THREAD_LOCAL uint64_t announced;
THREAD_LOCAL uint64_t runningGccConstruct;
static bool isFollowing;
static int (*getTaskMemory)(void **address, size_t *size, int block);

static uint64_t newId(void)
{
    static uint64_t latest;
    return FETCH_ADD(latest, 1) + 1;
}

static Task *newTask(TaskScope scope)
{
    isInChecker = true; /* so that it is not taken for one of the program's blocks */
    Task *task = allocZeroed(1, sizeof *task);
    isInChecker = false;
    *task = (Task){.id = newId(), .scope = scope, .references = 1};
    return task;
}

static void releaseTask(Task *task)
{
    if (task && FETCH_ADD(task->references, -1) == 1)
        free(task);
}

static TaskScope scopeOfChild(const Task *parent)
{
    TaskScope scope = parent->scope;
    scope.parent = parent->id;
    if (parent->openGroups) {
        scope.groupOwner = parent->id;
        scope.groupDepth = parent->openGroups;
    }
    return scope;
}

bool knowsRunningTask(void)
{
    return running && LOAD(isFollowing);
}

bool isInFinalTask(void)
{
    return running->isFinal;
}

bool hasUnfinishedDependents(void)
{
    return LOAD(running->references) > 1;
}

HeadStart *runningHeadStart(void)
{
    return runningGccTask ? runningGccTask->headStart : running ? running->headStart : NULL;
}

/* Null if the thread's task is not known. */
static const Predecessors *runningPredecessors(void)
{
    return runningGccTask ? &runningGccTask->predecessors : running ? &running->predecessors : NULL;
}

static Range runningTaskPrivates(void)
{
    void *privates = NULL;
    size_t size = 0;
    getTaskMemory(&privates, &size, 0);
    return (Range){(uintptr_t)privates, (uintptr_t)privates + size};
}

Pending *runningPending(void)
{
    if (runningGccConstruct)
        return findPending(runningGccConstruct);
    return running && running->construct ? findPending(running->construct) : pendingOfHostTask(runningHeadStart());
}

bool isOrderedAfter(const Pending *pending)
{
    if (pending->isUnderWay)
        return true;
    if (!runningGccConstruct && !(running && running->construct))
        return runningPredecessors() && isAmong(runningPredecessors(), pending);
    /* Nothing is known any more about a construct that has been forgotten. */
    const Pending *own = runningPending();
    return !own || own == pending || isAmong(&own->predecessors, pending);
}

/* What the task starts is ordered after its predecessors too, and is not followed further. */
void beforeStartingOthers(void)
{
    const Predecessors *predecessors = runningPredecessors();
    /* With libgomp, what it starts may pass for the task itself, so even its later constructs are not followed. */
    bool isAffected = runningHeadStart() ? runningGccTask || isAnyPending() : predecessors && predecessors->newest;
    if (!isAffected)
        return;
    enterChecker();
    abandonHostTask();
    forEachAmong(*predecessors, endPending);
    leaveChecker();
}

uint64_t announceDeferredTask(const Dependence *dependences, size_t count)
{
    beforeStartingOthers();
    enterChecker();
    suspendStretch();
    Pending *pending = addPending(scopeOfChild(running));
    pending->predecessors = findPredecessors(running->id, dependences, count);
    for (size_t at = 0; at < count; at++)
        *PUSH(pending->dependences) = dependences[at];
    announced = pending->number;
    leaveChecker();
    return announced;
}

static void onTaskCreate(ToolData *parent, const void *frame, ToolData *created, int flags, int hasDependences)
{
    (void)parent, (void)frame;
    /* `taskwait depend` and the wait before an undeferred task come as a task too. */
    if ((flags & TASK_TASKWAIT) || !running)
        return;
    beforeStartingOthers();
    Task *task = created->task = newTask(scopeOfChild(running));
    task->isFinal = flags & TASK_FINAL;
    task->runsAtOnceByChance = (flags & TASK_UNDEFERRED) && !running->isFinal && !running->openGroups;
    task->construct = announced;
    announced = 0;
    task->headStart = running->isFinal ? NULL : takeHeadStart(task->scope, !task->construct);
    if (hasDependences) {
        task->waitingParent = running;
        FETCH_ADD(running->references, 1);
    }
}

static void onDependences(ToolData *data, const Dependence *dependences, int count)
{
    Task *task = data->task; /* null for a wait */
    bool isOfLoop = count > 0 && (dependences->type == DEPEND_SOURCE || dependences->type == DEPEND_SINK);
    bool hasHeadStart = task && task->headStart;
    if (!running || isOfLoop || (task && task->construct) || !(isAnyPending() || hasHeadStart))
        return;
    enterChecker();
    for (int at = 0; hasHeadStart && at < count; at++)
        *PUSH(task->headStart->dependences) = dependences[at];
    if (task)
        task->predecessors = addHostSuccessor(running->id, dependences, (size_t)count);
    else
        forEachAmong(findPredecessors(running->id, dependences, (size_t)count), endPending);
    leaveChecker();
}

static void endTask(Task *task)
{
    if ((task->construct || task->predecessors.newest) && isAnyPending()) {
        enterChecker();
        forEachAmong(task->predecessors, closeGuardedPages);
        /* With a false `if`, the region ran on the host, and was free to change what its predecessors had copied. */
        const Pending *own = findPending(task->construct);
        if (own && !own->hasRun)
            forEachAmong(own->predecessors, forgetPending);
        leaveChecker();
    }
    releaseTask(task->waitingParent);
    endTaskBody(&task->headStart);
    releaseTask(task);
}

static void onTaskSchedule(ToolData *prior, int status, ToolData *next)
{
    if (status == STATUS_TASKWAIT_COMPLETE)
        return;
    if (next)
        running = next->task ? next->task : implicit;
    if (next && running && running->headStart && !running->headStart->stackTop) {
        running->headStart->stackTop = (uintptr_t)__builtin_frame_address(0) + STACK_SLACK;
        running->headStart->variables = runningTaskPrivates();
    }
    if (status == STATUS_DETACH && prior->task)
        endTaskBody(&prior->task->headStart);
    bool hasEnded = status == STATUS_COMPLETE || status == STATUS_CANCEL || status == STATUS_LATE_FULFILL;
    if (hasEnded && prior->task) {
        Task *ended = prior->task;
        prior->task = NULL;
        endTask(ended);
    } else if (next && running) {
        beginHostTask(&running->predecessors, running->runsAtOnceByChance);
    }
}

static bool isCovered(const Pending *pending, const Task *waiter, int kind)
{
    const TaskScope *scope = &pending->scope;
    if (kind == SYNC_TASKWAIT)
        return scope->parent == waiter->id;
    if (kind == SYNC_TASKGROUP)
        return scope->groupOwner == waiter->id && scope->groupDepth == waiter->openGroups;
    return scope->team == waiter->scope.team && scope->barriers <= waiter->scope.barriers;
}

void watchWhatIsLeft(void)
{
    if (hasOpenGuards() && canAffordWatching())
        beginStretch();
}

static void endCovered(const Task *waiter, int kind, void (*end)(Pending *))
{
    if (!isAnyPending())
        return;
    enterChecker();
    FOR_EACH_PENDING (pending) {
        if (isCovered(pending, waiter, kind)) {
            forEachAmong(pending->predecessors, end);
            end(pending);
        }
    }
    if (kind == SYNC_TASKWAIT)
        watchWhatIsLeft();
    leaveChecker();
}

static void onSync(int kind, int endpoint)
{
    Task *task = running;
    if (!task)
        return;
    if (endpoint == SCOPE_BEGIN) {
        task->openGroups += kind == SYNC_TASKGROUP;
        return;
    }
    endCovered(task, kind, endPending);
    if (kind == SYNC_TASKGROUP)
        task->openGroups--;
    else if (kind != SYNC_TASKWAIT)
        task->scope.barriers++;
}

/* A taskgroup's reductions are combined after its wait, and before its end. */
static void onWait(int kind, int endpoint)
{
    if (running && kind == SYNC_TASKGROUP && endpoint != SCOPE_BEGIN)
        endCovered(running, kind, endPending);
}

static void onParallelBegin(ToolData *encountering, const void *frame, ToolData *parallel)
{
    (void)encountering, (void)frame;
    beforeStartingOthers();
    parallel->team = newId();
}

static void onImplicitTask(int endpoint, ToolData *parallel, ToolData *data, unsigned threads, unsigned index,
                           int flags)
{
    (void)data, (void)threads, (void)index;
    if (endpoint == SCOPE_BEGIN) {
        Task *task = newTask((TaskScope){.team = flags & TASK_INITIAL ? newId() : parallel->team});
        task->interrupted = running;
        task->outer = implicit;
        running = implicit = task;
    } else if (implicit) {
        Task *task = implicit;
        /* When a thread ends, the frames of its variables are gone, and say nothing. */
        endCovered(task, 0, flags & TASK_INITIAL ? forgetPending : endPending);
        running = task->interrupted;
        implicit = task->outer;
        releaseTask(task);
    }
}

typedef void Callback(void);

static int startFollowing(Callback *(*lookUp)(const char *name))
{
    static const struct {
        int number;
        Callback *function;
    } callbacks[] = {{ON_PARALLEL_BEGIN, (Callback *)onParallelBegin},
                     {ON_TASK_CREATE, (Callback *)onTaskCreate},
                     {ON_TASK_SCHEDULE, (Callback *)onTaskSchedule},
                     {ON_IMPLICIT_TASK, (Callback *)onImplicitTask},
                     {ON_DEPENDENCES, (Callback *)onDependences},
                     {ON_SYNC, (Callback *)onSync},
                     {ON_WAIT, (Callback *)onWait}};
    int (*setCallback)(int, Callback *) = (int (*)(int, Callback *))lookUp("ompt_set_callback");
    getTaskMemory = (__typeof__(getTaskMemory))lookUp("ompt_get_task_memory");
    bool hasAll = getTaskMemory;
    for (size_t at = 0; at < COUNT_OF(callbacks); at++)
        hasAll &= setCallback(callbacks[at].number, callbacks[at].function) == CALLBACK_IS_ALWAYS_MADE;
    STORE(isFollowing, hasAll);
    return true;
}

static void stopFollowing(void)
{
    STORE(isFollowing, false);
}

EXPORT void *ompt_start_tool(unsigned version, const char *runtime);

/* libomp serves one tool, and the program's own comes first. */
void *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct {
        __typeof__(startFollowing) *initialize;
        __typeof__(stopFollowing) *finalize;
        ToolData data;
    } start = {startFollowing, stopFollowing, {0}};
    __typeof__(ompt_start_tool) *next = dlsym(RTLD_NEXT, "ompt_start_tool");
    void *others = next ? next(version, runtime) : NULL;
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");
    return others || (libraries && *libraries) ? others : &start;
}
