/* Turns the pieces that a queue has gathered into as few driver copies as possible. */
#ifndef FERRY_DEVICE_BATCH_H
#define FERRY_DEVICE_BATCH_H

#include "device/queue.h"

/* Hands the backlog's uploads to the plugin, then the queue's own, then its downloads. */
Status flushCopies(Queue *queue);

#define MAX_ROW_WIDTH (256 * KIB)

/* Queues a strided copy, after the pieces so far. Rows are at most MAX_ROW_WIDTH wide, and do not overlap. */
Status queueRows(Queue *queue, bool isUpload, FerryCopy copy);

typedef struct {
    Pieces *pieces;
    Ranges *freshStorage; /* for uploads: just allocated, so a copy may run across it */
    bool isUpload;
    /* The bytes are the backlog's, and where pieces overlap, the latest counts. Otherwise they are one construct's: a
     * pointer overrides the data that was submitted before it, and other pieces that overlap carry the same bytes. */
    bool isOwnMemory;
    bool isOrdered; /* by orderByDeviceAddress, already */
} Batch;

Status sendPieces(Queue *queue, const Batch *batch);

/* Into the queue's `order`. */
void orderByDeviceAddress(Queue *queue, const Pieces *pieces);
void sortRanges(Ranges *ranges);
/* Whether a gap lies in the sorted ranges. Gaps are asked about in ascending order, and `cursor` keeps the place. */
bool isFresh(const Ranges *freshStorage, Range gap, size_t *cursor);

#endif
