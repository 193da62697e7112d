/* A queue's pinned host memory, through which copies reach the device. It is a ring of buffers, so
 * that the host fills or empties one while the device works on another. A stage is the part of a transfer that
 * one buffer holds. */
#ifndef FERRY_DEVICE_STAGING_H
#define FERRY_DEVICE_STAGING_H

#include "device/sweep.h"
#include "support/memory.h"
#include "support/status.h"

struct Device;
struct Queue;

enum { STAGING_BUFFER_COUNT = 4 };

/* Bytes that must go from a buffer to the program's memory once the device has written them. */
typedef struct {
    FerryCopy copy;
    size_t totalSize; /* of the transfer that this is a part of */
} Delivery;

typedef struct {
    char *memory;
    size_t capacity;
    size_t used;
    bool wasNeeded; /* at its full capacity, since takeExpiredBuffers last looked */
    Expiry expiry;
    FerryEvent *done; /* recorded when the ring moves on from this buffer */
    VECTOR(Delivery) deliveries;
} StagingBuffer;

typedef struct {
    StagingBuffer buffers[STAGING_BUFFER_COUNT];
    unsigned current;
} Staging;

/* How much of a transfer to stage at a time, so that its stages overlap. */
size_t stageSizeFor(size_t totalSize);

/* The caller queues its copy for these bytes before it reserves more. The size is at most a stage's. */
Status reserveStaging(struct Queue *queue, size_t size, size_t totalSize, char **memory);
/* The source lies in the latest reservation. */
void addDelivery(Staging *staging, FerryCopy copy, size_t totalSize);
/* After the queue has been waited for: makes the deliveries, and frees all buffers for reuse. */
void drainStaging(Staging *staging);

typedef VECTOR(Range) ExpiredBuffers;

/* Takes the memory of the buffers that are larger than recent copies needed, and adds it to `expired`. Nobody else
 * is using the queue. The two steps are apart so that no lock need be held while the driver is called. */
void takeExpiredBuffers(struct Queue *queue, ExpiredBuffers *expired);
/* Also disposes of the vector. */
void releaseExpiredBuffers(struct Device *device, ExpiredBuffers *expired);

#endif
