/* Turns the pieces that a queue has gathered into as few driver copies as possible. */
#ifndef FERRY_DEVICE_BATCH_H
#define FERRY_DEVICE_BATCH_H

#include "device/queue.h"

/* Hands the uploads to the plugin, then the downloads. A pointer overrides the data that was
 * submitted before it; other pieces that overlap carry the same bytes. */
Status flushCopies(Queue *queue);

#define MAX_ROW_WIDTH (256 * KIB)

/* Queues a strided copy, after the pieces so far. Rows are at most MAX_ROW_WIDTH wide, and do not overlap. */
Status queueRows(Queue *queue, bool isUpload, FerryCopy copy);

#endif
