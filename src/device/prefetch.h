/* A deep copy comes back in a long run of directives that each fetch one small array. Once a run has begun, a copy
 * fetches the neighbouring storage too, and later directives are served from that with no driver call.
 *
 * The bytes are those that the device has: they are dropped at any kernel or upload, and are never fetched if the
 * program could write to the device by itself (see exposure.h). All of it belongs to the user of the backlog's queue.
 */
#ifndef FERRY_DEVICE_PREFETCH_H
#define FERRY_DEVICE_PREFETCH_H

#include "device/pieces.h"
#include "support/status.h"

struct Queue;

typedef struct {
    size_t directives; /* in the run so far */
    size_t served;     /* from the present window */
    uintptr_t latest;  /* the device address that the last directive asked for */
    Range window;      /* the device memory that `bytes` holds */
    CopiedBytes bytes;
} Prefetch;

static inline void endPrefetch(Prefetch *prefetch)
{
    prefetch->directives = prefetch->served = 0;
    prefetch->window = (Range){0, 0};
    emptyBytes(&prefetch->bytes);
}

/* The queue has gathered small downloads and nothing else. Takes them off it if it can serve them. */
Status servePrefetched(struct Queue *queue);

#endif
