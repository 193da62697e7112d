/* The one place that decides when the host waits for a GPU.
 *
 * A device's backlog is the work of constructs that have already returned to the program: uploads that are deferred
 * (see deferred.h), and what the driver has been given but nobody has waited for. It all lies on one queue. Only a
 * construct that has the device to itself adds to it, and whoever uses the device next is ordered after it. */
#ifndef FERRY_DEVICE_BACKLOG_H
#define FERRY_DEVICE_BACKLOG_H

#include "device/deferred.h"
#include "device/pool.h"
#include "device/prefetch.h"
#include "observe/event.h"

/* More would gain nothing, and make a fault harder to find. */
enum { KERNELS_IN_FLIGHT_LIMIT = 256 };

typedef enum {
    BACKLOG_NONE,
    BACKLOG_PARKED, /* nobody uses the device, and the next user gets the backlog's queue */
    BACKLOG_HELD,   /* its queue is the only one in use, and others wait for their turn */
    BACKLOG_SHARED, /* it has all been sent, and other queues follow its event */
} BacklogState;

/* For the message about a fault. */
typedef struct {
    const char *name;
    const char *place; /* encoded; see dialect/names.h */
} KernelInFlight;

typedef struct {
    /* While it is parked, the thread that held it last, and otherwise zero. Whoever takes that word out gets the queue,
     * so a lone thread parks it and takes it again without the lock. */
    pthread_t ticket;
    /* Apart from those two changes of state, the lock of the device's queues guards changes to these. */
    BacklogState state;
    struct Queue *queue;
    pthread_t holder;
    unsigned waiters;    /* for their turn */
    unsigned contention; /* set when two queues are wanted at once, and counted down by each user who is alone */
    bool isClosed;       /* the process is exiting, or is a forked child */
    /* The rest belongs to whoever uses that queue. */
    DeferredUploads uploads;
    Prefetch prefetch;
    VECTOR(Storage) freed; /* what the work may still touch, so the pool must not have it yet */
    size_t freedBytes;
    size_t kernelCount;
    KernelInFlight kernels[KERNELS_IN_FLIGHT_LIMIT];
} Backlog;

/* Readers that time each step need each kernel to be waited for. */
static inline bool isRunningAhead(void)
{
    return options.runAhead && !READERS_NEED(NEEDS_EVERY_STEP);
}

/* Ends a construct's work on its queue: like finishQueue, except that the host does not wait if nothing could tell. */
Status finishOrDefer(struct Queue *queue);

/* Returns when the backlog is done. For anything that could see the device's memory without taking a queue. */
Status settleDevice(struct Device *device);
/* At exit: waits for the work in flight, and no construct defers anything afterwards. Deferred uploads are sent only if
 * a destructor uses the device. */
Status closeBacklog(struct Device *device);

/* Gives a mapping's storage back to the pool, or keeps it until the backlog that this thread holds is done. */
Status releaseMappedStorage(struct Device *device, const Storage *pieces, size_t count);

/* Whether kernels are in flight, and the device has failed. The cause is then the thread's last failure. */
bool hasBacklogFailed(struct Device *device);

/* The rest is for this directory. */

bool holdsBacklog(const struct Device *device);
/* If this thread holds the backlog, on this queue: sends it, and lets other threads use the device. */
Status shareBacklog(struct Queue *queue);
/* The next four are for the user of the backlog's queue. */
Status prepareBacklogForKernel(struct Queue *queue);
/* Leaves the copies that the queue has gathered for its construct. */
Status finishBacklog(struct Queue *queue);
/* After a wait that has covered all of it. */
Status retireBacklog(struct Queue *queue);
/* Waits for what has been sent, and sends nothing. */
Status awaitSentBacklog(struct Queue *queue);
/* The caller holds the lock of the device's queues. */
void setBacklogState(struct Queue *queue, BacklogState state);
/* The same. Null if it is not parked. */
struct Queue *takeParkedQueue(Backlog *backlog);
/* These need no lock. The first is null unless this thread has parked it, and has had the device to itself lately. The
 * second is false if there is nothing to keep. */
struct Queue *retakeParkedQueue(Backlog *backlog);
bool parkBacklog(struct Queue *queue);

#endif
