/* A lane runs one construct at a time: it is a GPU's queue, or the place of one thread on a CPU device.
 * Only the thread that is running the construct touches its lane. */
#ifndef FERRY_REPORT_LANE_H
#define FERRY_REPORT_LANE_H

#include "ferry/plugin.h"
#include "report/recorder/flows.h"

typedef enum { STEP_TO = TALLY_TO, STEP_FROM = TALLY_FROM, STEP_BETWEEN, STEP_FILL, STEP_KERNEL } StepKind;

/* A kernel, or copies of one variable. */
typedef struct {
    StepKind kind;
    FlowRecord *flow; /* of copies to and from the device */
    uint64_t bytes;
    uint64_t beginNs;
    uint64_t ns;
} Step;

/* Steps that a GPU times together, between two timestamps: a batch of copies, or a kernel. */
typedef struct {
    size_t firstStep;
    int64_t
        correctionNs; /* the host's time in emptying staging buffers, less the recorder's own work in the interval */
} GpuInterval;

enum { MAX_INTERVALS = 4 };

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
    /* The rest is for a GPU. */
    uint64_t avoidableWaitBeginNs; /* zero unless `ferry run --ahead` would not wait */
    bool isTimed;
    bool isIntervalOpen;
    bool hasWaited;
    size_t intervalCount;
    GpuInterval intervals[MAX_INTERVALS];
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
    VECTOR(Step) steps;
    VECTOR(PendingDownload) downloads;
    size_t arrivedDownloads;
    FerryEvent *timestamps[MAX_INTERVALS][2];
} Lane;

/* The lane on which the event's construct or routine is running, or null. */
Lane *findLane(const Event *event);
/* These two need the session's lock. */
Lane *occupyLane(const Event *event, Row *row);
void vacateLane(Lane *lane);

/* In a child of fork(). */
void forgetThreadLane(void);

#endif
