/* The times of a GPU's kernels and copies, for OMPT's tracing and for `ferry report`.
 *
 * A GPU takes a timestamp before and after each kernel and each batch of copies, which gives their lengths. The host's
 * clock says where they lie, so there is no second time base that could drift. Timestamps slow a short construct down,
 * so only a sample of its executions gets them, and the others are estimated from those and from the host's clock. */
#ifndef FERRY_DEVICE_CLOCK_H
#define FERRY_DEVICE_CLOCK_H

#include "device/queue.h"
#include "support/recent.h"

#include <time.h>

static inline uint64_t readNanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

typedef enum { STEP_TO, STEP_FROM, STEP_BETWEEN, STEP_FILL, STEP_KERNEL } StepKind;

/* A kernel, or copies of one variable. */
typedef struct {
    StepKind kind;
    void *subject; /* the caller's own */
    uint64_t bytes;
    uint64_t beginNs; /* until it has been measured or estimated, when the host queued it */
    uint64_t ns;
} Step;

/* The steps between two timestamps, from the end of the interval before. */
typedef struct {
    size_t endStep;
    int64_t correctionNs;
    FerryEvent *timestamps[2];
} Interval;

enum { MAX_INTERVALS = 4 };

/* Times one execution after another on one queue. All zeros, with the queue set, is a new one. */
typedef struct {
    Queue *queue;
    VECTOR(Step) steps;
    bool isTimed;
    bool isIntervalOpen;
    bool hasWaited; /* the caller sets it when the queue has been waited for */
    size_t intervalCount;
    Interval intervals[MAX_INTERVALS];
} Stopwatch;

/* What the timed executions of one directive say about its others. All zeros is empty. */
typedef struct {
    uint64_t latestNs; /* of the latest execution, timed or not */
    Recent kernelNs;
    Recent copyNsPerMib;
    Recent overheadNs;
} Samples;

/* An execution that has ended, by the host's clock. */
typedef struct {
    uint64_t beginNs;
    uint64_t endNs;
    uint64_t otherNs; /* the part that is known to be no step's, and that other executions need not have */
} HostTimes;

/* Whether the next execution should be timed. `serial` is a number that no other execution has. */
bool isSampleDue(const Samples *samples, uint64_t serial);

static inline void resetStopwatch(Stopwatch *watch, bool isTimed)
{
    watch->isTimed = isTimed;
    watch->isIntervalOpen = watch->hasWaited = false;
    watch->steps.count = watch->intervalCount = 0;
}

/* Work is about to be queued. Does nothing if an interval is open. */
void openInterval(Stopwatch *watch);
/* All the steps so far have been queued. Does nothing unless an interval is open. */
void closeInterval(Stopwatch *watch);
/* Adds host time to the latest interval, or takes some away. */
void correctInterval(Stopwatch *watch, int64_t ns);

/* These give each step its time. If the execution is not timed after the first, the second has to follow. */
void measureSteps(Stopwatch *watch, HostTimes host);
void estimateSteps(Stopwatch *watch, const Samples *samples, HostTimes host);
/* After those, for every execution. */
void addSample(Samples *samples, const Stopwatch *watch, HostTimes host);

#endif
