#include "device/stacks.h"

#include "device/device.h"

/* Further areas only let kernels overlap. So all together may have this share of the GPU's memory, and a new one that
 * share of what is free. */
enum { SHARE_OF_MEMORY = 16, SHARE_OF_FREE_MEMORY = 4, AREA_LIMIT = 64 };

static void forgetKernels(Stacks *stacks)
{
    stacks->users.count = 0;
    FOR_EACH (area, stacks->areas)
        area->latest.queue = NULL;
}

static void repairInChild(Lock *guard)
{
    Stacks *stacks = CONTAINER_OF(guard, Stacks, lock);
    forgetKernels(stacks);
    stacks->isGrowing = false;
}

void initStacks(Stacks *stacks)
{
    initLock(&stacks->lock, RANK_LEAF, repairInChild);
}

static bool mayBeRunning(QueuedWork work)
{
    return work.queue && LOAD(work.queue->waits) == work.waits;
}

/* The caller holds the lock. An event for each kernel would cost every launch a call, so it is recorded only now. */
static Status markEndOf(const Queue *queue)
{
    Device *device = queue->device;
    if (!device->stacks.done)
        TRY(device->plugin->createEvent(device->handle, false, &device->stacks.done));
    return device->plugin->recordEvent(queue->handle, device->stacks.done);
}

/* The same. */
static Status awaitKernels(Device *device)
{
    Stacks *stacks = &device->stacks;
    Status status = FERRY_OK;
    FOR_EACH (area, stacks->areas) {
        if (status != FERRY_OK || !mayBeRunning(area->latest))
            continue;
        status = markEndOf(area->latest.queue);
        if (status == FERRY_OK)
            status = device->plugin->waitEvent(stacks->done);
    }
    forgetKernels(stacks);
    return status;
}

Status awaitStacks(Device *device)
{
    lock(&device->stacks.lock);
    Status status = awaitKernels(device);
    unlock(&device->stacks.lock);
    return status;
}

Status releaseStacks(Device *device)
{
    Stacks *stacks = &device->stacks;
    lock(&stacks->lock);
    Status status = awaitKernels(device);
    __auto_type former = stacks->areas;
    stacks->areas = (__typeof__(former)){0};
    stacks->refusedSize = 0;
    unlock(&stacks->lock);
    FOR_EACH (area, former)
        if (status == FERRY_OK)
            status = releaseOwnMemory(device, FERRY_MEMORY_DEVICE, area->memory);
    free(former.at);
    return status;
}

static size_t sizeOf(const StackArea *area)
{
    return area->memory.end - area->memory.begin;
}

/* The caller holds the lock, here and below. Whether a kernel on `queue` comes after the work in any case. */
static bool follows(const Stacks *stacks, const Queue *queue, QueuedWork work)
{
    FOR_EACH (awaited, stacks->awaited)
        if (*awaited == work.queue)
            return true;
    return work.queue == queue || !mayBeRunning(work);
}

static bool writesTheSame(const StackUser *one, const StackUser *other)
{
    return one->runtime == other->runtime && one->threads == other->threads && one->teams == other->teams;
}

/* Lists the queues whose kernels the new one must follow, and forgets the kernels that are done. */
static void findConflicts(Stacks *stacks, const StackUser *next)
{
    size_t kept = stacks->awaited.count = 0;
    FOR_EACH (user, stacks->users) {
        bool conflicts = user->runtime == next->runtime && !(next->teams && writesTheSame(user, next));
        if (conflicts && !follows(stacks, next->work.queue, user->work))
            *PUSH(stacks->awaited) = user->work.queue;
        if (mayBeRunning(user->work))
            stacks->users.at[kept++] = *user;
    }
    stacks->users.count = kept;
}

typedef struct {
    StackArea *unused; /* the smallest that is large enough, and costs no further wait */
    StackArea *oldest; /* of the others that are large enough */
    bool couldOverlap;
    size_t totalBytes;
} AreaSurvey;

static AreaSurvey surveyAreas(Stacks *stacks, const Queue *queue, size_t size)
{
    AreaSurvey survey = {0};
    FOR_EACH (area, stacks->areas) {
        bool isUnused = follows(stacks, queue, area->latest);
        survey.couldOverlap |= !isUnused;
        survey.totalBytes += sizeOf(area);
        if (sizeOf(area) < size)
            continue;
        if (isUnused && (!survey.unused || sizeOf(area) < sizeOf(survey.unused)))
            survey.unused = area;
        if (!isUnused && (!survey.oldest || area->turn < survey.oldest->turn))
            survey.oldest = area;
    }
    return survey;
}

static bool mayAddArea(const Device *device, const AreaSurvey *survey, size_t size)
{
    const Stacks *stacks = &device->stacks;
    return survey->couldOverlap && stacks->areas.count < AREA_LIMIT &&
           survey->totalBytes + size <= device->info.memoryBytes / SHARE_OF_MEMORY &&
           (!stacks->refusedSize || size < stacks->refusedSize);
}

/* Without the lock. Nothing is given back to make room for it, and null is no failure. */
static void *allocFurtherArea(Device *device, size_t size)
{
    void *memory;
    if (size > device->plugin->measureFreeMemory(device->handle) / SHARE_OF_FREE_MEMORY ||
        device->plugin->allocate(device->handle, FERRY_MEMORY_DEVICE, size, &memory) != FERRY_OK)
        return NULL;
    addOwnMemory(&device->suspects, (Range){(uintptr_t)memory, (uintptr_t)memory + size});
    return memory;
}

/* The same. It replaces all the smaller ones. */
static Status allocOnlyArea(Device *device, size_t size, void **memory)
{
    TRY(releaseStacks(device));
    Status status = allocOwnMemory(device, FERRY_MEMORY_DEVICE, size, memory);
    return status == FERRY_OK ? status : addContext(status, "allocating %zu bytes for the kernel's stacks", size);
}

/* The lock is free meanwhile. */
static COLD Status addArea(Device *device, size_t size, bool isFurther)
{
    Stacks *stacks = &device->stacks;
    stacks->isGrowing = true;
    unlock(&stacks->lock);
    void *memory = isFurther ? allocFurtherArea(device, size) : NULL;
    Status status = isFurther ? FERRY_OK : allocOnlyArea(device, size, &memory);
    lock(&stacks->lock);
    if (status == FERRY_OK && memory)
        *PUSH(stacks->areas) = (StackArea){.memory = {(uintptr_t)memory, (uintptr_t)memory + size}};
    else
        stacks->refusedSize = size;
    stacks->isGrowing = false;
    announceChange(&stacks->lock);
    return status;
}

/* Also lists the queues to wait for. */
static Status chooseArea(Device *device, const StackUser *next, size_t size, StackArea **chosen)
{
    Stacks *stacks = &device->stacks;
    for (;;) {
        findConflicts(stacks, next);
        AreaSurvey survey = surveyAreas(stacks, next->work.queue, size);
        if (LIKELY(survey.unused)) {
            *chosen = survey.unused;
            return FERRY_OK;
        }
        bool isFurther = mayAddArea(device, &survey, size);
        if (survey.oldest && !isFurther) {
            *chosen = survey.oldest;
            *PUSH(stacks->awaited) = survey.oldest->latest.queue;
            return FERRY_OK;
        }
        if (stacks->isGrowing)
            awaitChange(&stacks->lock);
        else
            TRY(addArea(device, size, isFurther));
    }
}

/* A kernel stands for an earlier one in its area that wrote the same. */
static void addUser(Stacks *stacks, const StackUser *next)
{
    FOR_EACH (user, stacks->users) {
        if (user->area == next->area && writesTheSame(user, next)) {
            *user = *next;
            return;
        }
    }
    *PUSH(stacks->users) = *next;
}

static Status launchInTurn(Queue *queue, FerryKernel *kernel, const void *runtime, FerryLaunch launch)
{
    Device *device = queue->device;
    Stacks *stacks = &device->stacks;
    StackUser user = {.work.queue = queue, .runtime = runtime, .threads = launch.threads[1], .teams = launch.teamCount};
    StackArea *area;
    TRY(chooseArea(device, &user, (size_t)launch.blocks[0] * launch.threads[1] * STACK_BYTES_PER_WARP, &area));
    FOR_EACH (awaited, stacks->awaited) {
        TRY(markEndOf(*awaited));
        TRY(device->plugin->queueAfterEvent(queue->handle, stacks->done));
    }
    /* An allocation may have waited for the queue. */
    queue->isBusy = true;
    user.work.waits = queue->waits;
    user.area = area->memory.begin;
    addUser(stacks, &user);
    area->latest = user.work;
    area->turn = ++stacks->turns;
    const uint64_t arguments[] = {launch.arguments[0], area->memory.begin, STACK_BYTES_PER_WARP};
    launch.arguments = arguments;
    launch.argumentCount = COUNT_OF(arguments);
    return device->plugin->launch(queue->handle, kernel, &launch);
}

Status launchWithStacks(Queue *queue, FerryKernel *kernel, const void *runtime, const FerryLaunch *launch)
{
    lock(&queue->device->stacks.lock);
    Status status = launchInTurn(queue, kernel, runtime, *launch);
    unlock(&queue->device->stacks.lock);
    return status;
}
