/* A device's queues. A construct borrows one, and all its copies and its kernel run there in order.
 * A device that the host can address has a single shared queue, which does everything at once. */
#ifndef FERRY_DEVICE_QUEUE_H
#define FERRY_DEVICE_QUEUE_H

#include "device/staging.h"
#include "observe/event.h"
#include "support/lock.h"
#include "support/sort.h"

/* A copy that has been asked for and not yet handed to the plugin. */
typedef struct {
    uintptr_t device;
    size_t size;
    uintptr_t blockEnd; /* the device's memory is one allocation at least up to here */
    uintptr_t host;     /* an address, or with isValue the 8 bytes themselves */
    bool isValue;
} Piece;

typedef VECTOR(Piece) Pieces;

typedef struct Queue {
    struct Device *device;
    bool isImmediate;
    bool isBusy; /* the plugin has been given work since the last wait */
    uint32_t id;
    uint32_t sweptAt; /* when its staging was last looked at */
    FerryQueue *handle;
    FerryEvent *uploadsDone;
    Pieces uploads;
    Pieces downloads;
    VECTOR(Range) freshStorage;
    SortKeys order;
    Staging staging;
    VECTOR(Event) openSpans; /* copies whose end is still to be reported */
    struct Queue *nextIdle;
} Queue;

typedef struct {
    Queue immediate;
    size_t stagingBytes; /* of all queues; atomic */
    uint32_t now;        /* in sweeps; atomic */
    Lock lock;           /* guards the rest */
    Queue *idle;
    VECTOR(Queue *) byId;
} Queues;

static inline bool holdsMuchStaging(const Queues *queues)
{
    return LOAD(queues->stagingBytes) > NEGLIGIBLE_BYTES;
}

void initQueues(struct Device *device);
Status takeQueue(struct Device *device, Queue **queue);
/* The queue has finished. */
void returnQueue(Queue *queue);

/* Gives back the pinned memory that recent copies have not needed. A queue in use does so when it is returned. */
void sweepQueues(struct Device *device);

/* Hands over the remaining copies, and returns when everything is done and has reached host memory. */
Status finishQueue(Queue *queue);
/* Whether finishQueue would find the device done. */
bool isQueueReady(Queue *queue);

/* Hands over the uploads so far, and marks the point after them for other queues to wait on. */
Status markUploads(Queue *queue);
/* Later work on `queue` follows the marked uploads of the device's queue `otherId`. */
Status queueAfterUploads(Queue *queue, uint32_t otherId);

#endif
