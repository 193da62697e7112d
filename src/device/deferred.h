/* Small uploads whose bytes have been taken from the host, and which wait in the backlog (see backlog.h) so that those
 * of many directives travel together. All of it belongs to the user of the backlog's queue. */
#ifndef FERRY_DEVICE_DEFERRED_H
#define FERRY_DEVICE_DEFERRED_H

#include "device/pieces.h"
#include "support/index.h"
#include "support/status.h"

struct Queue;

typedef struct {
    Pieces pieces; /* in the program's order; `host` is a position in `bytes` */
    CopiedBytes bytes;
    Ranges freshStorage; /* allocated since the last upload was sent */
    /* Storage that was allocated after the device's last kernel, and whose address the program has not had. Nothing can
     * see when an upload arrives there. Each range's end is under its beginning. */
    Index unseenStorage;
    Range newestUnseen; /* not in the index yet, as the next allocation usually extends it */
} DeferredUploads;

void addUnseenStorage(DeferredUploads *deferred, const Ranges *storage);
void removeUnseenStorage(DeferredUploads *deferred, Range storage);
void forgetUnseenStorage(DeferredUploads *deferred);
bool hasUnseenStorage(const DeferredUploads *deferred);
bool writesOnlyUnseenStorage(const DeferredUploads *deferred, const Pieces *uploads);
bool attachesInSeenStorage(const DeferredUploads *deferred, const Pieces *uploads);

/* Whether copying their bytes once more costs less than a driver call. */
bool areSmall(const Pieces *pieces);
/* Moves the uploads that the queue has gathered into the backlog. */
Status deferUploads(struct Queue *queue);
/* For storage that is freed before they have been sent. */
void dropDeferredUploads(DeferredUploads *deferred, Range storage);
/* Hands them to the plugin. */
Status sendDeferredUploads(struct Queue *queue);

#endif
