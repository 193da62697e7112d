/* Tasks. The thread that meets one runs it at once, which satisfies every dependence and every wait. */
#include "state.h"

#define IS_FINAL 2
#define HAS_DESTRUCTORS 8

enum { TASKLOOP_GRAINSIZE = 1, TASKLOOP_NUM_TASKS };

/* Stands before the task, whose shared variables come after it. */
typedef struct {
    _Alignas(ALIGNMENT) uint64_t size; /* of all three */
    bool hasDestructors;
    bool isFinal;
    uint8_t outerFinalLevel;
    bool isRunning;
    bool runsAgain;
} TaskHeader;

INLINE TaskHeader *headerOf(Task *task)
{
    return (TaskHeader *)task - 1;
}

Task *__kmpc_omp_task_alloc(CALLER, int32_t flags, uint64_t size, uint64_t sharedSize, TaskFunction *run)
{
    TRACE();
    uint64_t sharedOffset = sizeof(TaskHeader) + (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    TaskHeader *header = __kmpc_alloc_shared(sharedOffset + sharedSize);
    *header = (TaskHeader){
        .size = sharedOffset + sharedSize, .hasDestructors = flags & HAS_DESTRUCTORS, .isFinal = flags & IS_FINAL};
    Task *task = (Task *)(header + 1);
    *task = (Task){.sharedVariables = (char *)header + sharedOffset, .run = run};
    return task;
}

/* The implicit tasks of a parallel region inside a final task are not final. */
INLINE uint8_t thisFinalLevel(void)
{
    return (uint8_t)(1 + team.inRegion + nestedLevels());
}

ENTRY int omp_in_final(void)
{
    return finalLevel[threadInBlock()] == thisFinalLevel();
}

void __kmpc_omp_task_begin_if0(CALLER, Task *task)
{
    TaskHeader *header = headerOf(task);
    header->isRunning = true;
    header->outerFinalLevel = finalLevel[threadInBlock()];
    if (header->isFinal)
        finalLevel[threadInBlock()] = thisFinalLevel();
}

/* An untied task submits itself again at each of its scheduling points, and returns. */
void __kmpc_omp_task_complete_if0(CALLER, Task *task)
{
    TaskHeader *header = headerOf(task);
    while (header->runsAgain) {
        header->runsAgain = false;
        task->run(caller, task);
    }
    if (header->hasDestructors)
        task->destroy(caller, task);
    finalLevel[threadInBlock()] = header->outerFinalLevel;
    __kmpc_free_shared(header, header->size);
}

int32_t __kmpc_omp_task(CALLER, Task *task)
{
    TRACE();
    headerOf(task)->runsAgain = true;
    if (!headerOf(task)->isRunning) {
        __kmpc_omp_task_begin_if0(location, caller, task);
        __kmpc_omp_task_complete_if0(location, caller, task);
    }
    return 0;
}

#define DEPENDENCES int32_t count UNUSED, void *items UNUSED, int32_t otherCount UNUSED, void *otherItems UNUSED

int32_t __kmpc_omp_task_with_deps(CALLER, Task *task, DEPENDENCES)
{
    return __kmpc_omp_task(location, caller, task);
}

/* The address in `copy` of what lies at `place` in `original`. */
INLINE void *samePlace(Task *copy, Task *original, void *place)
{
    return (char *)copy + ((char *)place - (char *)original);
}

INLINE Task *copyTask(Task *original)
{
    TaskHeader *header = __kmpc_alloc_shared(headerOf(original)->size);
    __builtin_memcpy(header, headerOf(original), headerOf(original)->size);
    Task *copy = (Task *)(header + 1);
    copy->sharedVariables = samePlace(copy, original, original->sharedVariables);
    return copy;
}

INLINE Schedule scheduleOfTaskloop(uint64_t last, int32_t clause, uint64_t value, bool isStrict)
{
    value = largerOf(value, 1);
    if (clause == TASKLOOP_GRAINSIZE && isStrict)
        return (Schedule){SPLIT_IN_CHUNKS, value, 1};
    uint64_t tasks = clause == TASKLOOP_GRAINSIZE ? (last + 1) / value : clause == TASKLOOP_NUM_TASKS ? value : 1;
    return (Schedule){SPLIT_EVENLY, 1, largerOf(tasks, 1)};
}

/* The task itself is only the pattern for those that run. */
void __kmpc_taskloop_5(CALLER, Task *task, int32_t condition UNUSED, uint64_t *lower, uint64_t *upper, int64_t step,
                       int32_t noGroup UNUSED, int32_t clause, uint64_t clauseValue, int32_t isStrict,
                       DuplicateTask *duplicate)
{
    TRACE();
    Loop loop = LOOP_BETWEEN((int64_t)*lower, (int64_t)*upper, step);
    Schedule schedule = scheduleOfTaskloop(loop.last, clause, clauseValue, isStrict);
    Chunk chunk;
    for (uint64_t index = 0; !loop.isEmpty && !(chunk = chunkAt(loop.last, schedule, index)).isEmpty; index++) {
        Task *copy = copyTask(task);
        *(uint64_t *)samePlace(copy, task, lower) = valueAt(loop, chunk.first);
        *(uint64_t *)samePlace(copy, task, upper) = valueAt(loop, chunk.last);
        if (duplicate)
            duplicate(copy, task, chunk.last == loop.last);
        __kmpc_omp_task(location, caller, copy);
    }
    __kmpc_omp_task_begin_if0(location, caller, task);
    __kmpc_omp_task_complete_if0(location, caller, task);
}

void __kmpc_taskloop(CALLER, Task *task, int32_t condition, uint64_t *lower, uint64_t *upper, int64_t step,
                     int32_t noGroup, int32_t clause, uint64_t clauseValue, DuplicateTask *duplicate)
{
    __kmpc_taskloop_5(location, caller, task, condition, lower, upper, step, noGroup, clause, clauseValue, false,
                      duplicate);
}

/* No two tasks of a reduction run at once, so all of them work on the variable itself. */
ENTRY void *__kmpc_task_reduction_get_th_data(int32_t caller UNUSED, void *group UNUSED, void *variable)
{
    return variable;
}

ENTRY void *__kmpc_taskred_init(int32_t caller UNUSED, int32_t count UNUSED, void *items)
{
    return items;
}

ENTRY void *__kmpc_taskred_modifier_init(CALLER, int32_t isWorksharing UNUSED, int32_t count UNUSED, void *items)
{
    return items;
}

ENTRY void __kmpc_task_reduction_modifier_fini(CALLER, int32_t isWorksharing UNUSED)
{
}

ENTRY int32_t __kmpc_omp_reg_task_with_affinity(CALLER, Task *task UNUSED, int32_t count UNUSED, void *items UNUSED)
{
    return 0;
}

ENTRY int32_t __kmpc_omp_taskwait(CALLER)
{
    return 0;
}

ENTRY int32_t __kmpc_omp_taskyield(CALLER, int32_t part UNUSED)
{
    return 0;
}

ENTRY void __kmpc_omp_wait_deps(CALLER, DEPENDENCES)
{
}

ENTRY void __kmpc_omp_taskwait_deps_51(CALLER, DEPENDENCES, int32_t noWait UNUSED)
{
}

ENTRY void __kmpc_taskgroup(CALLER)
{
}

ENTRY void __kmpc_end_taskgroup(CALLER)
{
}
