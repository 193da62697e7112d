/* Readers of the event stream that live in shared objects beside the plugins, so that their libraries
 * stay out of an ordinary start. A tool reads the core's own structs, so it is built with the core. */
#ifndef FERRY_READERS_TOOL_H
#define FERRY_READERS_TOOL_H

#include "device/plugins.h"
#include "observe/event.h"
#include "support/crew.h"
#include "support/lock.h"
#include "support/options.h"
#include "support/strided.h"

/* libomp's __kmpc_omp_target_task_alloc, __kmpc_omp_task and __kmpc_omp_task_with_deps, as a tool replaces them. */
typedef struct {
    void *(*allocate)(const void *ident, int32_t thread, int32_t flags, size_t size, size_t sharedSize,
                      void (*routine)(void), int64_t device);
    int32_t (*submit)(const void *ident, int32_t thread, void *task);
    int32_t (*submitAfter)(const void *ident, int32_t thread, void *task, int32_t count, void *dependences,
                           int32_t unaliasedCount, void *unaliased);
    /* For GCC. The first starts a nowait construct's task, whose function takes the address of `argument`. The second
     * only tells that host code, now or in a task, follows a list of dependences; a null one is all of its child tasks.
     */
    void (*startGccTask)(void (*function)(void *), void *argument, void **depend, bool mayBeDeferred);
    void (*noteGccDependences)(void **depend, bool isTask);
} TargetTaskCalls;

/* Null unless a tool has set it as it started. */
extern const TargetTaskCalls *toolsTaskCalls;

typedef struct {
    const Options *options;
    __typeof__(addEventReader) *addEventReader;
    __typeof__(initLock) *initLock;
    __typeof__(shareWork) *shareWork;
    const void *(*routineCallSite)(void);
    __typeof__(wrapHostPlugin) *wrapHostPlugin;
    const TargetTaskCalls **taskCalls;
    Status (*copySection)(struct Device *toDevice, struct Device *fromDevice, const Section *section);
} ToolCore;

/* What a tool exports. The name holds the version, so that another release's tool is not found. */
#define TOOL_ENTRY_NAME "ferryStartTool_" FERRY_VERSION
EXPORT void startTool(const ToolCore *core) __asm__(TOOL_ENTRY_NAME);

/* Loads and starts NAME.so, before any library has registered. Failure ends the process. */
void loadTool(const char *name);

#endif
