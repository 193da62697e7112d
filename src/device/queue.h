/* A device's queues. A construct borrows one, and all its copies and its kernel run there in order.
 * A device that the host can address has a single shared queue, which does everything at once. */
#ifndef FERRY_DEVICE_QUEUE_H
#define FERRY_DEVICE_QUEUE_H

#include "device/backlog.h"
#include "device/staging.h"
#include "support/lock.h"
#include "support/sort.h"

typedef struct Queue {
    struct Device *device;
    bool isImmediate;
    bool isAsync; /* immediate, but for its copies and kernels; see async.h */
    bool isBusy;  /* the plugin has been given work since the last wait */
    bool hasBacklog;
    bool isNumbered; /* then it has a `number`, and is never idle; see numbered.h */
    /* The next six describe its present user. */
    bool mayDefer;      /* a construct, whose uploads may join the backlog */
    bool mayRunAhead;   /* and its other work too, if the program has asked for that */
    bool examinesWords; /* see exposure.h */
    bool hasSent;       /* the plugin has been given some of its work */
    bool needsWait;     /* some of that uses the program's memory */
    KernelInFlight kernel;
    uint32_t turn;  /* counts its users; atomic */
    uint32_t waits; /* counts the host's waits that have ended; atomic */
    uint32_t id;
    int32_t number;
    uint32_t sweptAt; /* when its staging was last looked at */
    FerryQueue *handle;
    FerryEvent *uploadsDone;
    Pieces uploads;
    Pieces downloads;
    Ranges freshStorage;
    Ranges arrivals; /* host memory to examine after the next wait */
    SortKeys order;
    SortKeys stageOrder;
    struct Constants *constants;
    Staging staging;
    VECTOR(Event) openSpans;  /* copies whose end is still to be reported */
    struct QueueTrace *trace; /* OMPT's, once it has traced work here */
    struct Queue *nextIdle;
} Queue;

typedef struct {
    Queue immediate;
    size_t stagingBytes;       /* of all queues; atomic */
    uint32_t now;              /* in sweeps; atomic */
    bool mayWritePinnedMemory; /* the work that is left on a numbered queue may; atomic */
    Lock lock;                 /* guards the rest */
    unsigned inUse;            /* with a parked one */
    pthread_t latestUser;
    Queue *idle;
    VECTOR(Queue *) byId;
    Backlog backlog;
} Queues;

static inline bool holdsMuchStaging(const Queues *queues)
{
    return LOAD(queues->stagingBytes) > NEGLIGIBLE_BYTES;
}

void initQueues(struct Device *device);
/* Makes it the device on which this thread's calls of MPI or cuBLAS work. Taking a queue does so too. */
Status turnToDevice(const struct Device *device);
/* Waits until the device's backlog is done. */
Status takeQueue(struct Device *device, Queue **queue);
/* Does not wait: the queue's work comes after the backlog. */
Status takeQueueForConstruct(struct Device *device, Queue **queue);
/* After finishQueue or finishOrDefer. */
void returnQueue(Queue *queue);

/* Gives back the pinned memory that recent copies have not needed. A queue in use does so when it is returned. */
void sweepQueues(struct Device *device);
/* From the timer's thread: frees what a backlog that has run its course still holds. */
void sweepParkedQueue(struct Device *device);

/* Hands over the remaining copies, and returns when everything is done and has reached host memory. */
Status finishQueue(Queue *queue);
/* Whether finishQueue would find the device done. */
bool isQueueReady(Queue *queue);

/* Hands over the uploads so far, and marks the point after them for other queues to wait on. */
Status markUploads(Queue *queue);
/* Later work on `queue` follows the marked uploads of the device's queue `otherId`. */
Status queueAfterUploads(Queue *queue, uint32_t otherId);

/* Waits only for what the plugin has been given, but also on a numbered queue. */
Status waitForQueue(Queue *queue);

/* Steps of those, for this directory. */
COLD Status addPluginQueue(struct Device *device, Queue **created);
Status recordUploadsDone(Queue *queue);
void endOpenSpans(Queue *queue);

#endif
