/* Signals, and the work that waits for them and completes them.
 *
 * Nothing runs until a thread waits or keeps polling, and then only what that signal depends on.
 */
#ifndef DRIVERS_HSA_ENGINE_H
#define DRIVERS_HSA_ENGINE_H

#include "double.h"

#include <pthread.h>

enum { MAX_DEPENDENCIES = 5, MAX_RINGS = 24 };

typedef struct Task Task;
typedef struct Ring Ring;

typedef struct {
    uint64_t magic;
    hsa_signal_value_t value;
    Task *producer;
    int consumers; /* tasks that have yet to read it */
    unsigned polls;
    uint64_t endTime; /* of the profiled packet that last completed it */
    Ring *ring;       /* for a doorbell */
} Signal;

typedef enum { TASK_DONE, TASK_FAILED, TASK_NEVER_ENDS } Outcome;

/* The first member of a heap object, which the engine frees. */
struct Task {
    Outcome (*run)(Task *task); /* runs unlocked, one task at a time */
    /* Both are optional, and run under engineLock. A blocker is a task that must end first. */
    Task *(*findBlocker)(const Task *task);
    void (*finish)(Task *task);
    Signal *dependencies[MAX_DEPENDENCIES]; /* with gaps */
    Signal *completion;
    bool stuck;
    bool callsHost;
    Task *next;
    Task *wantedBy; /* on the way from the engine's latest goal */
};

/* Guards signals, tasks and rings. */
extern pthread_mutex_t engineLock;

/* These five need engineLock. */
Signal *makeSignal(hsa_signal_value_t value);
Signal *signalOf(const char *call, hsa_signal_t handle);
void addTask(const char *call, Task *task);
Task *oldestTask(void);
/* Runs the task or one that it depends on, unlocking meanwhile. False if none can run now. */
bool advance(Task *task);

/* ROCr reports faults on a thread of its own. Polls from that thread run nothing. */
void runOnEventThread(void *(*function)(void *), void *argument);
uint64_t readClock(void);
/* Whether the program has signal handlers, which may rightly fill the source of a queued copy. */
bool usesHandlers(void);

/* rings.c; needs engineLock. */
void ringDoorbell(Ring *ring, uint64_t index);

#endif
