#include "routines/tasks.h"

#include "readers/tool.h"
#include "runtime/execute.h"
#include "runtime/nowait.h"
#include "support/libomp.h"

#include <string.h>

/* libomp's own fields come first. */
typedef struct {
    void *shared;
    void *routine;
    int32_t part;
    void *compilerData[2];
    TaskFunction *function;
    uint64_t arguments[];
} Task;

enum { TASK_TIED = 0x1 };

int32_t __kmpc_global_thread_num(const Ident *ident);
__typeof__(*toolsTaskCalls->submit) __kmpc_omp_task;
__typeof__(*toolsTaskCalls->submitAfter) __kmpc_omp_task_with_deps;
void __kmpc_omp_wait_deps(const Ident *ident, int32_t thread, int32_t count, Dependence *dependences,
                          int32_t unaliasedCount, Dependence *unaliased);

void awaitDependences(const Ident *ident, int32_t count, Dependence *dependences)
{
    if (count > 0)
        LIBOMP(__kmpc_omp_wait_deps)(ident, LIBOMP(__kmpc_global_thread_num)(ident), count, dependences, 0, NULL);
}

static int32_t runTask(int32_t thread, Task *task)
{
    (void)thread;
    task->function(task->arguments);
    return 0;
}

/* A depend object points at its dependences, and the slot before them holds their number. */
static size_t dependencesIn(const Dependence *object)
{
    return object ? (size_t)object[-1].address : 0;
}

void startTargetTask(TaskFunction *function, const void *arguments, size_t size, int objectCount, void *const *objects)
{
    static const Ident ident = {.place = ";unknown;unknown;0;0;;"};
    if (!LIBOMP(__kmpc_omp_task)) { /* without libomp there are no other tasks to follow */
        function(arguments);
        return;
    }
    int32_t thread = LIBOMP(__kmpc_global_thread_num)(&ident);
    Task *task =
        allocateTargetTask(&ident, thread, TASK_TIED, sizeof *task + size, 0, (TaskRoutine *)runTask, DEFAULT_DEVICE);
    task->function = function;
    memcpy(task->arguments, arguments, size);
    VECTOR(Dependence) all = {0};
    for (int at = 0; at < objectCount; at++)
        for (size_t each = 0; each < dependencesIn(objects[at]); each++)
            *PUSH(all) = ((const Dependence *)objects[at])[each];
    TargetTaskCalls libomps = {.submit = LIBOMP(__kmpc_omp_task), .submitAfter = LIBOMP(__kmpc_omp_task_with_deps)};
    const TargetTaskCalls *calls = toolsTaskCalls ? toolsTaskCalls : &libomps;
    if (all.count)
        calls->submitAfter(&ident, thread, task, (int32_t)all.count, all.at, 0, NULL);
    else
        calls->submit(&ident, thread, task);
    free(all.at);
}
