#include "engine.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#define LIVE_SIGNAL 0x5167A15167A1
enum { POLLS_BEFORE_PROGRESS = 3, MAX_TASKS = 1 << 20, NANOSECONDS_PER_TICK = 1000000000 / CLOCK_HERTZ };

typedef struct {
    Task task;
    hsa_amd_signal_handler function;
    void *argument;
} HandlerTask;

typedef struct {
    void *(*function)(void *);
    void *argument;
} EventCall;

pthread_mutex_t engineLock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER; /* for waiters whose work cannot run yet */
/* Waiters take turns, so that the end of each task does not wake them all. Taken before engineLock. */
static pthread_mutex_t turnLock = PTHREAD_MUTEX_INITIALIZER;
static Task *tasks, **tasksEnd = &tasks; /* oldest first */
static Task *goal, *resumeAt;            /* spares walking a long chain again for each of its tasks */
static bool running;
static atomic_bool hasHandlers;
static _Thread_local bool onEventThread;

uint64_t readClock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * CLOCK_HERTZ + (uint64_t)now.tv_nsec / NANOSECONDS_PER_TICK;
}

Signal *makeSignal(hsa_signal_value_t value)
{
    Signal *signal = allocateOrAbort(sizeof *signal);
    *signal = (Signal){.magic = LIVE_SIGNAL, .value = value};
    return signal;
}

Signal *signalOf(const char *call, hsa_signal_t handle)
{
    Signal *signal = (Signal *)handle.handle;
    if (!signal || signal->magic != LIVE_SIGNAL)
        misuse("%s: 0x%lx is not a live signal", call, handle.handle);
    return signal;
}

void addTask(const char *call, Task *task)
{
    for (int i = 0; i < MAX_DEPENDENCIES; i++)
        if (task->dependencies[i])
            task->dependencies[i]->consumers++;
    Signal *completion = task->completion;
    if (completion) {
        if (completion->producer || completion->value <= 0)
            misuse("%s: the completion signal is in use, or was not reset", call);
        completion->producer = task;
        completion->polls = 0;
        completion->endTime = 0;
    }
    *tasksEnd = task;
    tasksEnd = &task->next;
    pthread_cond_broadcast(&changed);
}

Task *oldestTask(void)
{
    return tasks;
}

static void removeTask(Task *task, Outcome outcome)
{
    Task **link = &tasks;
    while (*link != task)
        link = &(*link)->next;
    if (!(*link = task->next))
        tasksEnd = link;
    for (int i = 0; i < MAX_DEPENDENCIES; i++)
        if (task->dependencies[i])
            task->dependencies[i]->consumers--;
    if (task->completion) {
        task->completion->value = outcome == TASK_DONE ? task->completion->value - 1 : -1;
        task->completion->producer = NULL;
    }
    if (task->finish)
        task->finish(task);
    free(task);
}

/* A signal that no packet or copy completes may be waiting for a handler to do it. */
static Task *producerOf(const Signal *signal)
{
    Task *task = signal->producer ? signal->producer : tasks;
    while (!signal->producer && task && !task->callsHost)
        task = task->next;
    return task;
}

/* Gives the task itself if it can run, and null if nothing that is queued would let it. */
static Task *nextStep(Task *task)
{
    Task *blocker = task->findBlocker ? task->findBlocker(task) : NULL;
    if (blocker)
        return blocker;
    for (int i = 0; i < MAX_DEPENDENCIES; i++) {
        if (task->dependencies[i] && task->dependencies[i]->value != 0) {
            Task *producer = producerOf(task->dependencies[i]);
            return producer == task ? NULL : producer;
        }
    }
    return task->stuck ? NULL : task;
}

static Task *findRunnable(Task *wanted)
{
    Task *task = wanted == goal && resumeAt ? resumeAt : wanted;
    goal = wanted;
    wanted->wantedBy = resumeAt = NULL;
    for (int steps = 0; steps < MAX_TASKS; steps++) {
        Task *step = nextStep(task);
        if (!step || step == task)
            return step;
        step->wantedBy = task;
        task = step;
    }
    misuse("queued work waits for itself");
}

bool advance(Task *task)
{
    if (running || onEventThread || !task || !(task = findRunnable(task)))
        return false;
    resumeAt = task->wantedBy;
    running = true;
    pthread_mutex_unlock(&engineLock);
    Outcome outcome = task->run(task);
    pthread_mutex_lock(&engineLock);
    running = false;
    task->stuck = outcome == TASK_NEVER_ENDS;
    if (!task->stuck)
        removeTask(task, outcome);
    pthread_cond_broadcast(&changed);
    return true;
}

static void *serveEvent(void *data)
{
    EventCall call = *(EventCall *)data;
    free(data);
    onEventThread = true;
    return call.function(call.argument);
}

void runOnEventThread(void *(*function)(void *), void *argument)
{
    EventCall *call = allocateOrAbort(sizeof *call);
    *call = (EventCall){function, argument};
    pthread_t thread;
    if (pthread_create(&thread, NULL, serveEvent, call) != 0)
        misuse("cannot start the thread that reports faults");
    pthread_detach(thread);
}

static hsa_status_t createSignal(hsa_signal_value_t value, hsa_signal_t *handle)
{
    pthread_mutex_lock(&engineLock);
    handle->handle = (uintptr_t)makeSignal(value);
    pthread_mutex_unlock(&engineLock);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t count, const hsa_agent_t *consumers,
                               hsa_signal_t *handle)
{
    ENTER("%ld %u %p", value, count, (const void *)consumers);
    return createSignal(value, handle);
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t count, const hsa_agent_t *consumers,
                                   uint64_t attributes, hsa_signal_t *handle)
{
    ENTER("%ld %u %p %lu", value, count, (const void *)consumers, attributes);
    return createSignal(value, handle);
}

static void requireUnused(const char *call, const Signal *signal)
{
    if (signal->producer || signal->consumers)
        misuse("%s: queued work still needs the signal", call);
}

/* The memory is kept, so that a later use is noticed. */
hsa_status_t hsa_signal_destroy(hsa_signal_t handle)
{
    ENTER("0x%lx", handle.handle);
    pthread_mutex_lock(&engineLock);
    Signal *signal = signalOf(__func__, handle);
    requireUnused(__func__, signal);
    signal->magic = 0;
    pthread_mutex_unlock(&engineLock);
    return HSA_STATUS_SUCCESS;
}

static void store(const char *call, hsa_signal_t handle, hsa_signal_value_t value, bool mayRing)
{
    requireStarted(call);
    enterCall(call, "0x%lx %ld", handle.handle, value);
    pthread_mutex_lock(&engineLock);
    Signal *signal = signalOf(call, handle);
    if (signal->ring && !mayRing)
        misuse("%s: a silent store does not ring a doorbell", call);
    if (signal->ring)
        ringDoorbell(signal->ring, (uint64_t)value);
    else if (value != 0)
        requireUnused(call, signal);
    signal->value = value;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&engineLock);
}

void hsa_signal_store_relaxed(hsa_signal_t handle, hsa_signal_value_t value)
{
    store(__func__, handle, value, true);
}

void hsa_signal_store_screlease(hsa_signal_t handle, hsa_signal_value_t value)
{
    store(__func__, handle, value, true);
}

void hsa_signal_silent_store_relaxed(hsa_signal_t handle, hsa_signal_value_t value)
{
    store(__func__, handle, value, false);
}

void hsa_signal_subtract_screlease(hsa_signal_t handle, hsa_signal_value_t value)
{
    NOTE_CALL("0x%lx %ld", handle.handle, value);
    pthread_mutex_lock(&engineLock);
    signalOf(__func__, handle)->value -= value;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&engineLock);
}

hsa_signal_value_t hsa_signal_load_scacquire(hsa_signal_t handle)
{
    NOTE_CALL("0x%lx", handle.handle);
    pthread_mutex_lock(&engineLock);
    Signal *signal = signalOf(__func__, handle);
    if (signal->value > 0 && ++signal->polls >= POLLS_BEFORE_PROGRESS)
        advance(producerOf(signal));
    hsa_signal_value_t value = signal->value;
    pthread_mutex_unlock(&engineLock);
    return value;
}

static bool holds(hsa_signal_value_t value, hsa_signal_condition_t condition, hsa_signal_value_t other)
{
    return condition == HSA_SIGNAL_CONDITION_EQ   ? value == other
           : condition == HSA_SIGNAL_CONDITION_NE ? value != other
           : condition == HSA_SIGNAL_CONDITION_LT ? value < other
                                                  : value >= other;
}

/* False once the time is up. Time that is spent on running work does not end a wait, so call counts are steady. */
static bool awaitChange(uint64_t start, uint64_t timeout)
{
    if (timeout > UINT32_MAX || running)
        return pthread_cond_wait(&changed, &engineLock) == 0;
    uint64_t end = start + timeout;
    struct timespec deadline = {(time_t)(end / CLOCK_HERTZ), (long)(end % CLOCK_HERTZ) * NANOSECONDS_PER_TICK};
    return pthread_cond_clockwait(&changed, &engineLock, CLOCK_MONOTONIC, &deadline) == 0;
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t handle, hsa_signal_condition_t condition,
                                             hsa_signal_value_t other, uint64_t timeout, hsa_wait_state_t state)
{
    bool returnsEarly = NOTE_CALL("0x%lx %s", handle.handle, state == HSA_WAIT_STATE_ACTIVE ? "active" : "blocked");
    uint64_t start = readClock();
    pthread_mutex_lock(&turnLock);
    pthread_mutex_lock(&engineLock);
    Signal *signal = signalOf(__func__, handle);
    while (!returnsEarly && !holds(signal->value, condition, other) && advance(producerOf(signal)))
        continue;
    pthread_mutex_unlock(&turnLock);
    while (!returnsEarly && !holds(signal->value, condition, other))
        returnsEarly = !advance(producerOf(signal)) && !awaitChange(start, timeout);
    hsa_signal_value_t value = signal->value;
    pthread_mutex_unlock(&engineLock);
    return value;
}

bool usesHandlers(void)
{
    return hasHandlers;
}

static Outcome runHandler(Task *task)
{
    const HandlerTask *handler = (const HandlerTask *)task;
    /* The handler may let another thread reuse the signal before it returns. */
    pthread_mutex_lock(&engineLock);
    task->dependencies[0]->consumers--;
    task->dependencies[0] = NULL;
    pthread_mutex_unlock(&engineLock);
    if (handler->function(0, handler->argument))
        misuse("the double cannot keep a signal handler for a second call");
    return TASK_DONE;
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t handle, hsa_signal_condition_t condition,
                                          hsa_signal_value_t other, hsa_amd_signal_handler function, void *argument)
{
    ENTER("0x%lx", handle.handle);
    if (condition != HSA_SIGNAL_CONDITION_EQ || other != 0)
        misuse("%s: the double only waits for zero", __func__);
    hasHandlers = true;
    HandlerTask *handler = allocateOrAbort(sizeof *handler);
    pthread_mutex_lock(&engineLock);
    *handler = (HandlerTask){
        {.run = runHandler, .dependencies = {signalOf(__func__, handle)}, .callsHost = true}, function, argument};
    addTask(__func__, &handler->task);
    pthread_mutex_unlock(&engineLock);
    return HSA_STATUS_SUCCESS;
}
