#include "readers/omptactivity.h"

#include "device/clock.h"
#include "device/kernel.h"
#include "mapping/construct.h"
#include "readers/omptbuffers.h"
#include "readers/omptclock.h"
#include "support/index.h"

/* On the CPU device, reading the clock twice would take longer than a small copy. So a thread times such copies only
 * while that stays far below a hundredth of its time, and records the others as instants. It may save up for a burst.
 */
#define SMALL_COPY_BYTES (16 * KIB)
enum { NS_PER_TIMED_COPY = 20000, LONGEST_BURST = 1000 };

/* What a GPU's queue keeps from one activity to the next. */
typedef struct QueueTrace {
    Stopwatch watch; /* a step's subject is the position of its record */
    Index samplesBySite;
} QueueTrace;

struct Activity {
    const Construct *construct; /* null for a routine */
    const Queue *queue;
    int number;
    RecordTypes types;
    bool isFinished;
    bool isTimingCopy; /* on the CPU device */
    size_t openCopies;
    size_t kernelRecord;  /* its position */
    TraceRecords records; /* with those that are not wanted, whose type is zero */
    size_t stampedCount;  /* the records after these get the clock's next reading */
    /* On a GPU; otherwise the first is null. */
    Stopwatch *watch;
    Samples *samples;
    size_t sentSteps;
    uint64_t waitedNs;
    /* These outlast it. A tool's callback, or a kernel on the CPU device, may begin an activity inside another. */
    Activity *outer;
    Activity *inner;
    uint64_t threadId;
    ThreadClock clock;
    uintptr_t likelyAddress; /* of its records in the tool's buffer */
    uint64_t copiesPaidUntilNs;
};

static pthread_key_t freesActivities;
static THREAD_LOCAL Activity *outermost;
static THREAD_LOCAL Activity *current;

static void freeActivities(void *unused)
{
    (void)unused;
    while (outermost) {
        Activity *activity = outermost;
        outermost = activity->inner;
        free(activity->records.at);
        free(activity);
    }
    current = NULL;
}

void prepareActivities(void)
{
    pthread_key_create(&freesActivities, freeActivities);
}

static NOINLINE Activity *createActivity(void)
{
    Activity *activity = allocCacheLines(sizeof *activity);
    activity->outer = current;
    activity->threadId = current ? current->threadId : newEventId();
    *(current ? &current->inner : &outermost) = activity;
    pthread_setspecific(freesActivities, outermost);
    return activity;
}

static Activity *openActivity(const Event *event)
{
    RecordTypes types = {.any = LOAD(tracedTypes[event->device->number].any)};
    if (!types.any)
        return NULL;
    Activity *activity = current ? current->inner : outermost;
    if (UNLIKELY(!activity))
        activity = createActivity();
    activity->construct = event->construct;
    activity->queue = event->queue;
    activity->number = event->device->number;
    activity->types = types;
    activity->isFinished = false;
    activity->watch = NULL;
    return current = activity;
}

static NOINLINE void startStopwatch(Activity *activity, const Event *event)
{
    Queue *queue = event->queue;
    if (!queue->trace) {
        queue->trace = allocCacheLines(sizeof *queue->trace);
        queue->trace->watch.queue = queue;
    }
    const Construct *construct = event->construct;
    const void *site = !construct ? routineCallSite : construct->kernelKey ? construct->kernelKey : construct->callSite;
    uintptr_t key = (uintptr_t)site + 1; /* never zero */
    activity->samples = findExactly(&queue->trace->samplesBySite, key);
    if (!activity->samples) {
        activity->samples = allocZeroed(1, sizeof(Samples));
        insertKey(&queue->trace->samplesBySite, key, activity->samples);
    }
    activity->watch = &queue->trace->watch;
    activity->sentSteps = activity->waitedNs = 0;
    resetStopwatch(activity->watch, options.timesAll || isSampleDue(activity->samples, event->id));
}

ALWAYS_INLINE Activity *beginActivity(const Event *event)
{
    Activity *activity = openActivity(event);
    if (activity && event->queue && !event->queue->isImmediate)
        startStopwatch(activity, event);
    return activity;
}

ALWAYS_INLINE Activity *findActivity(const Event *event)
{
    Activity *activity = current;
    if (!activity || activity->isFinished)
        return NULL;
    bool isOwn = event->construct ? event->construct == activity->construct
                                  : event->queue == activity->queue && (activity->watch || !activity->construct);
    return isOwn ? activity : NULL;
}

/* The other kinds of record are shorter than an operation's, and do not reach its end time. */
static ALWAYS_INLINE uint64_t stampRecords(Activity *activity)
{
    uint64_t now = readThreadClock(&activity->clock);
    TraceRecord *end = activity->records.at + activity->records.count;
    for (TraceRecord *record = activity->records.at + activity->stampedCount; record < end; record++)
        record->ns = record->operation.endNs = now;
    activity->stampedCount = activity->records.count;
    return now;
}

/* The tool's buffer is too large to stay in the cache, so publishing would wait for memory. Each new record fetches the
 * room for one that comes a construct or more later. A wrong address does no harm. */
static ALWAYS_INLINE void prefetchRoom(const Activity *activity)
{
    enum { RECORDS_AHEAD = 40 };
    uintptr_t room = activity->likelyAddress + (activity->records.count + RECORDS_AHEAD) * sizeof(TraceRecord);
    __builtin_prefetch((const void *)room, true);
    __builtin_prefetch((const void *)(room + CACHE_LINE), true);
}

static ALWAYS_INLINE TraceRecord *addRecord(Activity *activity, TraceKind kind, uint64_t targetId)
{
    prefetchRoom(activity);
    TraceRecord *record = PUSH(activity->records);
    record->type = activity->types.of[kind];
    record->threadId = activity->threadId;
    record->targetId = targetId;
    return record;
}

static TraceRecord *lastRecord(const Activity *activity)
{
    return &activity->records.at[activity->records.count - 1];
}

static void addStep(Activity *activity, StepKind kind, size_t bytes)
{
    *PUSH(activity->watch->steps) = (Step){kind, (void *)(activity->records.count - 1), bytes, 0, 0};
}

/* The steps so far are about to be handed to the plugin. */
static NOINLINE void sendSteps(Activity *activity)
{
    Stopwatch *watch = activity->watch;
    if (activity->sentSteps == watch->steps.count)
        return; /* copies of the runtime's own */
    uint64_t now = stampRecords(activity);
    while (activity->sentSteps < watch->steps.count)
        watch->steps.at[activity->sentSteps++].beginNs = now;
    openInterval(watch);
}

ALWAYS_INLINE void traceTarget(Activity *activity, const TargetRecord *target)
{
    TraceRecord *record = addRecord(activity, TRACE_TARGET, target->targetId);
    record->target = *target;
    record->ns = activity->clock.latestNs; /* for an end, which comes after the last reading */
}

void traceMap(Activity *activity, const MapRecord *map)
{
    addRecord(activity, TRACE_MAP, map->targetId)->map = *map;
}

bool tracesMaps(const Activity *activity)
{
    return activity->types.of[TRACE_MAP];
}

ALWAYS_INLINE void traceKernel(Activity *activity, uint64_t targetId, uint64_t id, unsigned requestedTeams)
{
    addRecord(activity, TRACE_KERNEL, targetId)->kernel = (SubmitRecord){.id = id, .requestedTeams = requestedTeams};
    activity->kernelRecord = activity->records.count - 1;
    if (activity->watch) {
        addStep(activity, STEP_KERNEL, 0);
        sendSteps(activity);
    } else {
        stampRecords(activity);
    }
}

static unsigned countGrantedTeams(const Device *device, const FerryLaunch *launch)
{
    bool isChosenByPlugin = device->plugin->countLatestTeams && launch->hasTeams && launch->teamCount != 1;
    return isChosenByPlugin ? device->plugin->countLatestTeams()
                            : launch->blocks[0] * launch->blocks[1] * launch->blocks[2];
}

ALWAYS_INLINE void timeLaunch(Activity *activity, const Event *launch)
{
    if (activity->watch)
        closeInterval(activity->watch);
    if (!launch->isEnd)
        return;
    SubmitRecord *kernel = &activity->records.at[activity->kernelRecord].kernel;
    if (!activity->watch)
        kernel->endNs = stampRecords(activity);
    kernel->grantedTeams = countGrantedTeams(launch->device, launch->launch);
}

static bool payForSmallCopy(Activity *activity)
{
    if (activity->copiesPaidUntilNs > activity->clock.latestNs + (uint64_t)LONGEST_BURST * NS_PER_TIMED_COPY)
        return false;
    activity->copiesPaidUntilNs = maxSize(activity->copiesPaidUntilNs, activity->clock.latestNs) + NS_PER_TIMED_COPY;
    return true;
}

static NOINLINE void addCopyStep(Activity *activity, const Event *copy, size_t bytes)
{
    if (copy->kind != EVENT_COPY_BETWEEN) {
        addStep(activity, copy->kind == EVENT_COPY_TO_DEVICE ? STEP_TO : STEP_FROM, bytes);
        return;
    }
    activity->watch->isTimed = false; /* it may pass through another device's queue, which only the host sees */
    addStep(activity, STEP_BETWEEN, bytes);
    sendSteps(activity);
}

ALWAYS_INLINE void traceCopy(Activity *activity, const Event *copy, uint64_t targetId, const OperationRecord *operation)
{
    addRecord(activity, TRACE_OPERATION, targetId)->operation = *operation;
    activity->openCopies++;
    if (activity->watch) {
        addCopyStep(activity, copy, operation->size);
        return;
    }
    activity->isTimingCopy = operation->size >= SMALL_COPY_BYTES || options.timesAll;
    if (!activity->isTimingCopy)
        activity->isTimingCopy = payForSmallCopy(activity);
    if (activity->isTimingCopy)
        stampRecords(activity);
}

ALWAYS_INLINE bool timeEndOfCopy(Activity *activity)
{
    if (activity->isTimingCopy)
        lastRecord(activity)->operation.endNs = stampRecords(activity);
    activity->isTimingCopy = false;
    activity->openCopies--;
    bool endsRoutine = !activity->construct && activity->openCopies == 0;
    if (endsRoutine)
        finishActivity(activity);
    return endsRoutine;
}

ALWAYS_INLINE void traceInstant(const Event *event, uint64_t targetId, const OperationRecord *operation)
{
    Activity *activity = event->construct ? findActivity(event) : openActivity(event);
    if (!activity)
        return;
    addRecord(activity, TRACE_OPERATION, targetId)->operation = *operation;
    if (!event->construct) {
        finishActivity(activity);
        publishActivity(activity);
    }
}

void timeQueue(Activity *activity, const Event *event)
{
    Stopwatch *watch = activity->watch;
    if (event->kind == EVENT_SEND_COPIES) {
        sendSteps(activity);
    } else if (!event->isEnd) {
        closeInterval(watch);
    } else {
        watch->hasWaited = true;
        activity->waitedNs = readThreadClock(&activity->clock);
    }
}

/* Not all of a construct's time is the device's: only that from its first step until its last wait ended. */
static NOINLINE void timeSteps(Activity *activity)
{
    Stopwatch *watch = activity->watch;
    uint64_t beginNs = activity->sentSteps ? watch->steps.at[0].beginNs : activity->clock.latestNs;
    HostTimes host = {beginNs, activity->waitedNs > beginNs ? activity->waitedNs : activity->clock.latestNs, 0};
    measureSteps(watch, host);
    if (!watch->isTimed)
        estimateSteps(watch, activity->samples, host);
    addSample(activity->samples, watch, host);
    FOR_EACH (step, watch->steps) {
        TraceRecord *record = &activity->records.at[(size_t)step->subject];
        record->ns = step->beginNs;
        *(step->kind == STEP_KERNEL ? &record->kernel.endNs : &record->operation.endNs) = step->beginNs + step->ns;
    }
}

ALWAYS_INLINE void finishActivity(Activity *activity)
{
    if (activity->stampedCount < activity->records.count || activity->watch)
        stampRecords(activity);
    if (activity->watch && activity->watch->steps.count)
        timeSteps(activity);
    activity->isFinished = true;
}

static NOINLINE void dropUnwanted(TraceRecords *records)
{
    size_t kept = 0;
    FOR_EACH (record, *records)
        if (record->type)
            records->at[kept++] = *record;
    records->count = kept;
}

static void publishRecordsSoFar(Activity *activity)
{
    const uint8_t *types = activity->types.of;
    if (UNLIKELY(!types[TRACE_TARGET] || !types[TRACE_OPERATION] || !types[TRACE_KERNEL]))
        dropUnwanted(&activity->records);
    size_t count = activity->records.count;
    activity->records.count = activity->stampedCount = 0;
    activity->likelyAddress = publishRecords(activity->number, activity->records.at, count);
}

ALWAYS_INLINE void publishActivity(Activity *activity)
{
    publishRecordsSoFar(activity);
    current = activity->outer;
}

void publishFinishedRecords(void)
{
    if (current && current->isFinished && current->construct)
        publishRecordsSoFar(current);
}
