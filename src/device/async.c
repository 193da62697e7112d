#include "device/async.h"

#include "device/hostcopy.h"
#include "device/numbered.h"
#include "support/thread.h"

#include <stdlib.h>
#include <sys/queue.h>

/* Queues share these few lanes. That orders more than was asked for, but cannot deadlock, since a step waits only for
 * earlier ones. */
enum { LANE_COUNT = 16 };
/* Beyond these, the host helps before it goes on. */
enum { STEP_LIMIT = 1024 };
#define PARKED_BYTE_LIMIT (256 * MIB)
/* A small upload is often of a variable that will be gone by its turn. GPU drivers take such bytes at once too. */
#define SMALL_UPLOAD_LIMIT (64 * KIB)
/* Kernels keep private arrays there, and under `ulimit -s unlimited` a thread's default is only 2 MiB. */
#define STACK_BYTES (256 * MIB)
/* A lane's thread looks for steps now and then, so that adding one needs no system call. After a while it sleeps. */
enum { POLL_NANOSECONDS = 100000, POLLS_BEFORE_SLEEP = 100 };

typedef enum { STEP_COPY, STEP_DOWNLOAD, STEP_KERNEL, STEP_WAIT } StepKind;

typedef struct Step {
    StepKind kind;
    uint64_t ticket; /* counts the device's steps */
    STAILQ_ENTRY(Step) inLane;
    LIST_ENTRY(Step) inCopies;
    union {
        FerryCopy copy;
        struct {
            FerryKernel *kernel;
            FerryLaunch launch;
            void *privates;
        };
        int32_t awaited;
    };
    uint64_t words[]; /* a kernel's arguments, or the bytes of an upload */
} Step;

typedef struct {
    Queue queue;
    STAILQ_HEAD(, Step) steps; /* a step leaves when it is done */
    bool isRunning;            /* some thread is at work on the first */
    bool hasThread;
    bool isAsleep;
} Lane;

typedef struct {
    Lanes common;
    Device *device;
    Lock lock; /* guards the rest; a change is the end of a step, or work for a lane that is asleep */
    uint64_t latestTicket;
    LIST_HEAD(, Step) copies; /* the steps of all lanes that are copies */
    size_t downloadCount;
    size_t waiterCount;
    VECTOR(Parked) parked;
    size_t parkedBytes;
    unsigned usedLanes; /* a bit for each that has ever had a step */
    Lane lanes[LANE_COUNT];
} AsyncWork;

static AsyncWork *workOf(const Device *device)
{
    return (AsyncWork *)LOAD(device->lanes);
}

static bool isCopy(const Step *step)
{
    return step->kind == STEP_COPY || step->kind == STEP_DOWNLOAD;
}

static Lane *laneOf(AsyncWork *work, int32_t number)
{
    return &work->lanes[(uint32_t)number % LANE_COUNT];
}

static unsigned bitOf(const AsyncWork *work, const Lane *lane)
{
    return 1U << (lane - work->lanes);
}

/* The lane with the earliest step up to `ticket` that is not done, of those that `number` names. Null if there is none.
 */
static Lane *findUnfinished(AsyncWork *work, int32_t number, uint64_t ticket)
{
    Lane *found = NULL;
    for (unsigned rest = number == ALL_QUEUES ? work->usedLanes : bitOf(work, laneOf(work, number)); rest;
         rest &= rest - 1) {
        Lane *lane = &work->lanes[__builtin_ctz(rest)];
        const Step *step = STAILQ_FIRST(&lane->steps);
        if (step && step->ticket <= ticket) {
            ticket = step->ticket;
            found = lane;
        }
    }
    return found;
}

static void require(Status status, const Device *device)
{
    if (status != FERRY_OK) {
        addContext(status, "asynchronous work on device %d", device->number);
        exitWithFailure();
    }
}

/* From here on, the caller holds the lock, which may be free for a while. */

static void releaseParked(AsyncWork *work)
{
    while (work->parked.count && !findUnfinished(work, ALL_QUEUES, work->parked.at[0].ticket)) {
        Storage storage = work->parked.at[0].storage;
        memmove(work->parked.at, work->parked.at + 1, --work->parked.count * sizeof *work->parked.at);
        work->parkedBytes -= storage.size;
        unlock(&work->lock);
        require(returnToPool(&work->device->pool, &storage, 1), work->device);
        lock(&work->lock);
    }
}

static void finishUpTo(AsyncWork *work, int32_t number, uint64_t ticket);

static void runFirstStep(AsyncWork *work, Lane *lane)
{
    Step *step = STAILQ_FIRST(&lane->steps);
    lane->isRunning = true;
    if (step->kind == STEP_WAIT) {
        finishUpTo(work, step->awaited, step->ticket - 1);
    } else {
        unlock(&work->lock);
        if (step->kind == STEP_KERNEL)
            require(work->device->plugin->launch(NULL, step->kernel, &step->launch), work->device);
        else
            copyBytes(step->copy.to, step->copy.from, step->copy.width);
        lock(&work->lock);
    }
    lane->isRunning = false;
    STAILQ_REMOVE_HEAD(&lane->steps, inLane);
    if (isCopy(step))
        LIST_REMOVE(step, inCopies);
    STORE(work->common.copyCount, work->common.copyCount - isCopy(step));
    work->downloadCount -= step->kind == STEP_DOWNLOAD;
    STORE(work->common.stepCount, work->common.stepCount - 1);
    if (step->kind == STEP_KERNEL && step->privates)
        free(step->privates);
    free(step);
    if (work->waiterCount)
        announceChange(&work->lock);
    releaseParked(work);
}

static void finishUpTo(AsyncWork *work, int32_t number, uint64_t ticket)
{
    for (Lane *lane; (lane = findUnfinished(work, number, ticket));) {
        if (!lane->isRunning) {
            runFirstStep(work, lane);
            continue;
        }
        work->waiterCount++;
        awaitChange(&work->lock);
        work->waiterCount--;
    }
}

static void *serveLane(void *argument)
{
    Lane *lane = argument;
    AsyncWork *work = workOf(lane->queue.device);
    /* A kernel's fault should reach the program's handler, such as gfortran's backtrace. */
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGFPE);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    for (unsigned idlePolls = 0;; idlePolls++) {
        nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
        lock(&work->lock);
        lane->isAsleep = idlePolls >= POLLS_BEFORE_SLEEP && STAILQ_EMPTY(&lane->steps);
        while (lane->isAsleep)
            awaitChange(&work->lock);
        idlePolls = STAILQ_EMPTY(&lane->steps) ? idlePolls % POLLS_BEFORE_SLEEP : 0;
        while (!lane->isRunning && !STAILQ_EMPTY(&lane->steps))
            runFirstStep(work, lane);
        unlock(&work->lock);
    }
    return NULL;
}

/* Without a thread, the steps run when somebody waits or asks. */
static void addStep(AsyncWork *work, Lane *lane, Step *step)
{
    step->ticket = ++work->latestTicket;
    STAILQ_INSERT_TAIL(&lane->steps, step, inLane);
    work->usedLanes |= bitOf(work, lane);
    if (isCopy(step))
        LIST_INSERT_HEAD(&work->copies, step, inCopies);
    STORE(work->common.copyCount, work->common.copyCount + isCopy(step));
    work->downloadCount += step->kind == STEP_DOWNLOAD;
    STORE(work->common.stepCount, work->common.stepCount + 1);
    if (lane->isAsleep) {
        lane->isAsleep = false;
        announceChange(&work->lock);
    }
    if (UNLIKELY(!lane->hasThread))
        lane->hasThread = startServiceThreadWith(serveLane, lane, STACK_BYTES);
    if (work->common.stepCount > STEP_LIMIT)
        finishUpTo(work, ALL_QUEUES, work->latestTicket - STEP_LIMIT / 2);
}

static bool isCopiedInto(const AsyncWork *work, const Range *ranges, size_t count)
{
    for (const Step *step = LIST_FIRST(&work->copies); step; step = LIST_NEXT(step, inCopies)) {
        Range written = {(uintptr_t)step->copy.to, (uintptr_t)step->copy.to + step->copy.width};
        for (const Range *range = ranges; range < ranges + count; range++)
            if (rangesOverlap(*range, written))
                return true;
    }
    return false;
}

/* The rest takes the lock. */

static Step *createStep(StepKind kind, size_t extraBytes)
{
    Step *step = resizeArray(NULL, sizeof *step + extraBytes, 1);
    step->kind = kind;
    return step;
}

static void submitStep(Queue *queue, Step *step)
{
    AsyncWork *work = workOf(queue->device);
    lock(&work->lock);
    addStep(work, CONTAINER_OF(queue, Lane, queue), step);
    unlock(&work->lock);
}

static void submitCopy(Queue *queue, StepKind kind, uintptr_t to, uintptr_t from, size_t size, bool readsNow)
{
    Step *step = createStep(kind, readsNow ? size : 0);
    const void *source = readsNow ? memcpy(step->words, (const void *)from, size) : (const void *)from;
    step->copy = (FerryCopy){.to = (void *)to, .from = source, .width = size};
    submitStep(queue, step);
}

static bool mayReadNow(const Queue *queue, uintptr_t host, size_t size)
{
    if (!hasAsyncCopies(queue->device))
        return true;
    AsyncWork *work = workOf(queue->device);
    lock(&work->lock);
    bool isSettled = !work->downloadCount || !isCopiedInto(work, &(Range){host, host + size}, 1);
    unlock(&work->lock);
    return isSettled;
}

bool awaitsCopyInto(const Device *device, const Range *ranges, size_t count)
{
    AsyncWork *work = workOf(device);
    lock(&work->lock);
    bool awaits = isCopiedInto(work, ranges, count);
    unlock(&work->lock);
    return awaits;
}

void uploadLater(Queue *queue, uintptr_t device, uintptr_t host, size_t size, bool readsNow)
{
    readsNow = readsNow || (size <= SMALL_UPLOAD_LIMIT && mayReadNow(queue, host, size));
    submitCopy(queue, STEP_COPY, device, host, size, readsNow);
}

void uploadToNewStorage(Queue *queue, uintptr_t device, uintptr_t host, size_t size, bool mayBeShared)
{
    if ((size <= SMALL_UPLOAD_LIMIT || mayBeShared) && mayReadNow(queue, host, size))
        copyBytes((void *)device, (const void *)host, size);
    else
        submitCopy(queue, STEP_COPY, device, host, size, false);
}

void downloadLater(Queue *queue, uintptr_t host, uintptr_t device, size_t size)
{
    submitCopy(queue, STEP_DOWNLOAD, host, device, size, false);
}

void copyLater(Queue *queue, uintptr_t to, uintptr_t from, size_t size)
{
    submitCopy(queue, STEP_COPY, to, from, size, false);
}

/* Inlined, it would read the launch straight after the caller's narrow stores to it, which stalls the processor. */
NOINLINE Status launchLater(Queue *queue, FerryKernel *kernel, const FerryLaunch *launch, void *privates)
{
    size_t size = launch->argumentCount * sizeof *launch->arguments;
    Step *step = createStep(STEP_KERNEL, size);
    step->kernel = kernel;
    step->launch = *launch;
    step->privates = privates;
    step->launch.arguments = memcpy(step->words, launch->arguments, size);
    submitStep(queue, step);
    return FERRY_OK;
}

/* The child has none of the threads. A step that one of them had begun is lost with it, as on a GPU. */
static void forgetThreads(Lock *guard)
{
    AsyncWork *work = CONTAINER_OF(guard, AsyncWork, lock);
    work->common.stepCount = work->common.copyCount = work->downloadCount = work->waiterCount = 0;
    LIST_INIT(&work->copies);
    for (Lane *lane = work->lanes; lane < work->lanes + LANE_COUNT; lane++) {
        STAILQ_INIT(&lane->steps);
        lane->isRunning = lane->hasThread = lane->isAsleep = false;
    }
}

/* A kernel that calls exit must not wait for itself. */
static void finishAtExit(int status, void *device)
{
    if (status == EXIT_SUCCESS && ((Device *)device)->plugin->findRunningDevice() < 0)
        awaitAsync(device, ALL_QUEUES, NO_QUEUE);
}

static COLD AsyncWork *createWork(Device *device)
{
    AsyncWork *work = allocCacheLines(sizeof *work);
    work->device = device;
    for (Lane *lane = work->lanes; lane < work->lanes + LANE_COUNT; lane++) {
        lane->queue = (Queue){.device = device, .isImmediate = true, .isAsync = true};
        STAILQ_INIT(&lane->steps);
    }
    /* A lock is never destroyed, so the loser of a race keeps its memory. */
    initLock(&work->lock, RANK_LEAF, forgetThreads);
    if (__sync_bool_compare_and_swap(&device->lanes, NULL, &work->common))
        on_exit(finishAtExit, device);
    return workOf(device);
}

Status takeAsyncQueue(Device *device, int32_t number, Queue **queue)
{
    if (isGpu(device))
        return takeNumberedQueue(device, number, queue);
    if (!device->info.hostAddressable || READERS_NEED(NEEDS_EVERY_STEP))
        return takeQueueForConstruct(device, queue);
    AsyncWork *work = workOf(device);
    *queue = &laneOf(LIKELY(work) ? work : createWork(device), number)->queue;
    return FERRY_OK;
}

void awaitAsync(Device *device, int32_t awaited, int32_t waiting)
{
    if (!hasAsyncWork(device))
        return;
    if (isGpu(device)) {
        require(awaitNumbered(device, awaited, waiting), device);
        return;
    }
    AsyncWork *work = workOf(device);
    lock(&work->lock);
    if (waiting == NO_QUEUE) {
        finishUpTo(work, awaited, work->latestTicket);
    } else if (findUnfinished(work, awaited, work->latestTicket)) {
        Step *step = createStep(STEP_WAIT, 0);
        step->awaited = awaited;
        addStep(work, laneOf(work, waiting), step);
    }
    unlock(&work->lock);
}

bool isAsyncDone(Device *device, int32_t number)
{
    if (!hasAsyncWork(device))
        return true;
    if (isGpu(device)) {
        bool isDone;
        require(pollNumbered(device, number, &isDone), device);
        return isDone;
    }
    AsyncWork *work = workOf(device);
    lock(&work->lock);
    const Lane *lane = findUnfinished(work, number, work->latestTicket);
    if (lane && !lane->hasThread)
        finishUpTo(work, number, work->latestTicket);
    unlock(&work->lock);
    return !lane;
}

Status releaseAfterAsyncWork(Device *device, const Storage *pieces, size_t count)
{
    if (isGpu(device))
        return releaseAfterNumbered(device, pieces, count);
    AsyncWork *work = workOf(device);
    lock(&work->lock);
    bool isTooMuch = work->parkedBytes > PARKED_BYTE_LIMIT;
    uint64_t earlier = isTooMuch ? work->parked.at[work->parked.count - 1].ticket : 0;
    for (const Storage *piece = pieces; piece < pieces + count; piece++) {
        *PUSH(work->parked) = (Parked){*piece, work->latestTicket};
        work->parkedBytes += piece->size;
    }
    finishUpTo(work, ALL_QUEUES, earlier);
    releaseParked(work);
    unlock(&work->lock);
    return FERRY_OK;
}
