/* The calls that GCC emits for OpenMP's target directives. libgomp keeps the host's tasks and their dependences. */
#include "gcc/openmp.h"

#include "gcc/calls.h"
#include "gcc/dependences.h"
#include "gcc/naming.h"
#include "gcc/objects.h"
#include "readers/tool.h"
#include "runtime/hostcode.h"
#include "support/libgomp.h"

void GOMP_taskwait_depend(void **depend);

enum { DEVICE_NOT_GIVEN = -1, OMP_DEFAULT_DEVICE = -5 };
enum { FLAG_NOWAIT = 1, FLAG_EXIT_DATA = 2 };

#define LIST_PARAMETERS size_t count, void **addresses, const size_t *sizes, const uint16_t *kinds
#define DIRECTIVE(kind, flags, function)                                                             \
    (&(Directive){{kind, ((flags) & FLAG_NOWAIT) != 0, NULL, __builtin_return_address(0), function}, \
                  {.convention = FERRY_CALL_GCC_OPENMP},                                             \
                  {count, addresses, sizes, kinds, NULL}})

/* A directive with all that it needs to run later. */
typedef struct {
    Directive directive;
    Target *target;
    LaunchRequest request;
} Work;

static ALWAYS_INLINE Target *chooseTarget(const Directive *directive, int device)
{
    noteCaller(directive->site.callSite);
    if (LIKELY(device == DEVICE_NOT_GIVEN || device == OMP_DEFAULT_DEVICE))
        return findGccTarget(directive, gccDefaultDevice());
    if (device == GOMP_HOST_DEVICE && findRunningDevice() >= 0) {
        fail(FERRY_UNSUPPORTED, "reverse offload, as with device(ancestor: 1), is not supported");
        exitWithFailure();
    }
    return findGccTarget(directive, device == GOMP_HOST_DEVICE ? INITIAL_DEVICE : device);
}

/* Each word has a device type, a subject, and a value there or in the next. Values below 1 leave the choice open. */
static ALWAYS_INLINE LaunchRequest readLaunchWords(void *const *words)
{
    enum { DEVICE_TYPE_MASK = 0x7f, VALUE_FOLLOWS = 0x80, TEAMS = 1, THREAD_LIMIT = 2, NO_TEAMS = -2 };
    LaunchRequest request = {.hasTeams = true};
    for (; words && *words; words++) {
        intptr_t word = (intptr_t)*words, value = word & VALUE_FOLLOWS ? (intptr_t)*++words : word >> 16;
        uint32_t count = value > 0 ? (uint32_t)minSize((size_t)value, INT32_MAX) : 0;
        uint8_t subject = word & DEVICE_TYPE_MASK ? 0 : (uint8_t)(word >> 8);
        if (subject == TEAMS) {
            request.teams[0] = count;
            request.hasTeams = value != NO_TEAMS && value != 1;
            request.areTeamsLate = value < 0 && value != NO_TEAMS;
        } else if (subject == THREAD_LIMIT) {
            request.threads[0] = count;
            request.areThreadsLate = value < 0;
        }
    }
    return request;
}

/* Outside a team, libgomp makes one up to defer a `nowait` region. It then forgets the loop, sections or task that the
 * thread is in, and drops later tasks at exit. */
static bool canDeferRegion(bool isInTeam)
{
    return isInTeam || !LOAD(mayHaveStatefulConstructs);
}

static COLD void runOnHost(const Directive *directive, unsigned flags, void **depend, void *const *launchWords)
{
    const GccList *list = &directive->list;
    if (depend && toolsTaskCalls)
        toolsTaskCalls->noteGccDependences(depend, directive->site.isNowait);
    if (!canDeferRegion(LIBGOMP(omp_get_level)() > 0))
        flags &= ~(unsigned)FLAG_NOWAIT;
    LIBGOMP(GOMP_target_ext)(GOMP_HOST_DEVICE, (GccFunction *)directive->site.kernelKey, list->count, list->addresses,
                             list->sizes, list->kinds, flags, depend, launchWords);
}

/* Without a target, a data directive only orders its task. */
static ALWAYS_INLINE void runWork(const Directive *directive, Target *target, const LaunchRequest *request)
{
    if (directive->site.kind != CONSTRUCT_TARGET) {
        if (target)
            runGccData(directive, target, 0);
    } else if (UNLIKELY(!runGccRegion(directive, target, request))) {
        runOnHost(directive, 0, NULL, NO_LAUNCH_WORDS);
    }
}

static void runTask(void *argument)
{
    Work *work = *(Work **)argument;
    runWork(&work->directive, work->target, &work->request);
    free(work);
}

/* These have their values now, and not when the task runs. */
static size_t bytesToKeep(const GccList *list, size_t at)
{
    return meaningAt(list, at).role == ROLE_FIRSTPRIVATE && list->addresses[at] ? list->sizes[at] : 0;
}

static size_t alignmentAt(const GccList *list, size_t at)
{
    return (size_t)1 << (list->kinds[at] >> 8);
}

/* The list is on the caller's stack. */
static Work *copyWork(const Directive *directive, Target *target, const LaunchRequest *request)
{
    const GccList *list = &directive->list;
    size_t size = sizeof(Work) + list->count * (sizeof *list->addresses + sizeof *list->sizes + sizeof *list->kinds);
    for (size_t at = 0; at < list->count; at++)
        size += bytesToKeep(list, at) ? bytesToKeep(list, at) + alignmentAt(list, at) : 0;
    Work *work = resizeArray(NULL, size, 1);
    *work = (Work){*directive, target, *request};
    void **addresses = (void **)(work + 1);
    size_t *sizes = (size_t *)(addresses + list->count);
    uint16_t *kinds = (uint16_t *)(sizes + list->count);
    uintptr_t unused = (uintptr_t)(kinds + list->count);
    for (size_t at = 0; at < list->count; at++) {
        addresses[at] = list->addresses[at];
        sizes[at] = list->sizes[at];
        kinds[at] = list->kinds[at];
        if (pointsIntoList(list, at))
            addresses[at] = (void *)(addresses + ((void **)addresses[at] - list->addresses));
        if (bytesToKeep(list, at)) {
            addresses[at] = memcpy((void *)alignUp(unused, alignmentAt(list, at)), addresses[at], sizes[at]);
            unused = (uintptr_t)addresses[at] + sizes[at];
        }
    }
    work->directive.list = (GccList){list->count, addresses, sizes, kinds, list->names};
    return work;
}

/* gfortran lists pointers, descriptors and bounds that are its own temporaries, and may be gone before a task runs. */
static bool mayHaveTemporaries(const Directive *directive)
{
    const GccList *list = &directive->list;
    for (size_t at = 0; directive->site.kind == CONSTRUCT_TARGET && at < list->count; at++) {
        Role role = meaningAt(list, at).role;
        if ((role == ROLE_POINTER || role == ROLE_DESCRIPTOR || mayBeBound(list, at)) && list->addresses[at] &&
            !liesInStatics(addressAt(list, at)) && !liesInConstants(addressAt(list, at)))
            return true;
    }
    return false;
}

static NOINLINE void startTask(const Directive *directive, Target *target, const LaunchRequest *request, void **depend)
{
    Work *work = copyWork(OBSERVING && target ? nameDirective(directive, &(Directive){0}) : directive, target, request);
    bool mayBeDeferred = !mayHaveTemporaries(directive);
    if (toolsTaskCalls)
        toolsTaskCalls->startGccTask(runTask, work, depend, mayBeDeferred);
    else
        LIBGOMP(GOMP_task)(runTask, (void *)&work, NULL, sizeof(Work *), _Alignof(Work *), mayBeDeferred,
                           depend ? GOMP_TASK_HAS_DEPEND : 0, depend, 0, NULL);
}

void awaitGccDependences(void **depend)
{
    LIBGOMP(GOMP_taskwait_depend)(depend);
    if (toolsTaskCalls)
        toolsTaskCalls->noteGccDependences(depend, false);
}

/* A running region is finished by a task, which cancellation would discard. */
static bool canFinishInTask(bool isInTeam)
{
    return !LIBGOMP(omp_get_cancellation)() && canDeferRegion(isInTeam);
}

/* libgomp may not begin a task until the program waits for it, and outside a team it runs one to its end at once. So a
 * GPU's kernel is launched now, unless that means a wait for dependences which a team could do without. */
static bool isLaunchedAtOnce(const Directive *directive, const Target *target, void **depend)
{
    if (directive->site.kind != CONSTRUCT_TARGET || !isGpu(&target->device) || OBSERVING || !mayLeaveRegionRunning())
        return false;
    bool isInTeam = LIBGOMP(omp_get_level)() > 0;
    return canFinishInTask(isInTeam) && (!depend || !isInTeam || mayHaveTemporaries(directive));
}

/* Running regions keep their storage until the program waits, so they may have only this share of a GPU's memory. */
enum { RUNNING_SHARE = 8 };
static size_t runningBytes[MAX_DEVICES]; /* atomic */

static size_t measureNewStorage(const Construct *construct)
{
    size_t bytes = 0;
    FOR_EACH (request, construct->requests)
        bytes += request->storage.size;
    return bytes;
}

static void finishRegion(void *words)
{
    Construct *construct = *(Construct **)words;
    FETCH_ADD(runningBytes[construct->table->device->number], -measureNewStorage(construct));
    finishRunningRegion(construct);
}

/* The rest of the region is a `nowait` region for the host, which libgomp defers even outside a team. */
static NOINLINE void launchAtOnce(const Directive *directive, Target *target, const LaunchRequest *request,
                                  void **depend)
{
    if (depend)
        LIBGOMP(GOMP_taskwait_depend)(depend);
    void *construct = startGccRegion(directive, target, request);
    if (!construct) {
        runOnHost(directive, 0, NULL, NO_LAUNCH_WORDS);
        return;
    }
    size_t bytes = measureNewStorage(construct), others = FETCH_ADD(runningBytes[target->device.number], bytes);
    if (others + bytes > target->device.info.memoryBytes / RUNNING_SHARE)
        finishRegion((void *)&construct);
    else
        LIBGOMP(GOMP_target_ext)(GOMP_HOST_DEVICE, finishRegion, 1, &construct, &(size_t){0}, &(uint16_t){KIND_VALUE},
                                 FLAG_NOWAIT, depend, NO_LAUNCH_WORDS);
}

static ALWAYS_INLINE void runNowOrInTask(const Directive *directive, Target *target, const LaunchRequest *request,
                                         void **depend)
{
    if (UNLIKELY(directive->site.isNowait)) {
        if (depend)
            noteDependentConstruct();
        if (isLaunchedAtOnce(directive, target, depend))
            launchAtOnce(directive, target, request, depend);
        else
            startTask(directive, target, request, depend);
        return;
    }
    if (UNLIKELY(depend))
        awaitGccDependences(depend);
    runWork(directive, target, request);
}

static void runTarget(int device, GccFunction *function, LIST_PARAMETERS, unsigned flags, void **depend,
                      void *const *launchWords)
{
    Directive *directive = DIRECTIVE(CONSTRUCT_TARGET, flags, (const void *)function);
    Target *target = chooseTarget(directive, device);
    if (LIKELY(target && !depend))
        mendDependences(directive);
    LaunchRequest request = readLaunchWords(launchWords);
    /* For a task reduction outside a team, libgomp makes one up and leaves the thread in it. A kernel must not do that
     * to the host's thread, nor have its tasks deferred to such a team. */
    request.needsOwnState = LOAD(mayReduceTasks);
    if (LIKELY(target))
        runNowOrInTask(directive, target, &request, depend);
    else
        runOnHost(directive, flags, depend, launchWords);
}
SERVE(GOMP_target_ext, runTarget);

static void enterOrExitData(int device, LIST_PARAMETERS, unsigned flags, void **depend)
{
    const Directive *directive =
        DIRECTIVE(flags & FLAG_EXIT_DATA ? CONSTRUCT_EXIT_DATA : CONSTRUCT_ENTER_DATA, flags, NULL);
    runNowOrInTask(directive, chooseTarget(directive, device), &(LaunchRequest){0}, depend);
}
SERVE(GOMP_target_enter_exit_data, enterOrExitData);

static void updateTarget(int device, LIST_PARAMETERS, unsigned flags, void **depend)
{
    const Directive *directive = DIRECTIVE(CONSTRUCT_UPDATE, flags, NULL);
    runNowOrInTask(directive, chooseTarget(directive, device), &(LaunchRequest){0}, depend);
}
SERVE(GOMP_target_update_ext, updateTarget);

static void beginTargetData(int device, LIST_PARAMETERS)
{
    Directive *directive = DIRECTIVE(CONSTRUCT_ENTER_DATA, 0, NULL);
    directive->traits.isStructured = true;
    beginDataRegion(directive, chooseTarget(directive, device));
}
SERVE(GOMP_target_data_ext, beginTargetData);

static void endTargetData(void)
{
    endDataRegion(__builtin_return_address(0));
}
SERVE(GOMP_target_end_data, endTargetData);
