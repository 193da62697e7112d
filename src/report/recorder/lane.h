/* A lane runs one construct at a time: it is a GPU's queue, or the place of one thread on a CPU device.
 * Only the thread that is running the construct touches its lane. */
#ifndef FERRY_REPORT_LANE_H
#define FERRY_REPORT_LANE_H

#include "device/clock.h"
#include "report/recorder/flows.h"

_Static_assert((int)STEP_TO == (int)TALLY_TO && (int)STEP_FROM == (int)TALLY_FROM, "a step's kind picks its tally");

/* One run of a directive or routine. */
typedef struct {
    Row *row; /* null while the lane is idle */
    const struct Construct *construct;
    uint64_t tag; /* its serial number in the process */
    uint64_t beginNs;
    uint64_t endNs;
    uint64_t ownNs;         /* the recorder's hashing and printing, which no figure includes */
    uint64_t backgroundNs;  /* from a nowait region's launch until a thread takes it up again */
    uint64_t lastReadingNs; /* when the latest copy, launch or wait began or ended */
    uint64_t allocationNs;
    uint64_t allocatedBytes;
    uint64_t kernelNs;
    uint64_t copyNs;
    uint64_t overheadNs;
    uint64_t bytes[STEP_KERNEL];
    size_t openCopies;
    bool hasLaunched;
    bool isInBackground;
    uint64_t avoidableWaitBeginNs; /* zero unless `ferry run --ahead` would not wait */
} Execution;

/* A download that has not arrived, and what prepareDownload said of it. */
typedef struct {
    uint64_t span;
    uint64_t prepared;
} PendingDownload;

typedef struct Lane {
    const struct Device *device;
    DeviceState *state;
    struct Queue *queue; /* null on a CPU device */
    unsigned number;     /* on its device */
    unsigned track;      /* in the process, from one */
    bool isInTrace;
    struct Lane *outer;  /* on a CPU device, the lane of the construct that this one runs inside */
    Slice **latestSlice; /* its place in the session's latestSlices, once known */
    Execution execution;
    Stopwatch watch; /* on a CPU device only its steps are used. A copy's subject is its FlowRecord, if it has one. */
    VECTOR(PendingDownload) downloads;
    size_t arrivedDownloads;
} Lane;

/* The lane on which the event's construct or routine is running, or null. */
Lane *findLane(const Event *event);
/* These two need the session's lock. */
Lane *occupyLane(const Event *event, Row *row);
void vacateLane(Lane *lane);

/* In a child of fork(). */
void forgetThreadLane(void);

#endif
