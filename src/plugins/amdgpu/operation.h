/* A kernel, copy or barrier in flight, and the signal that falls to zero when it has finished.
 *
 * The GPU may read a signal long after it has fallen, when it reaches work that depends on it. So an
 * operation is reused only after its own queue has drained and every other holder has let go.
 */
#ifndef FERRY_AMDGPU_OPERATION_H
#define FERRY_AMDGPU_OPERATION_H

#include "aql.h"

typedef struct Operation Operation;

typedef struct {
    const HardwareQueue *hardware; /* null for a copy */
    const char *kernelName;        /* null unless it is a kernel */
    Operation *previous;           /* in the same queue */
    Operation *awaited;            /* an event's operation, of which this one is a holder */
} Work;

struct Operation {
    hsa_signal_t done;
    Work work; /* zero once retired */
    unsigned holders;
    bool retired;
    Operation *nextFree;
    Operation *nextMade;
};

/* Takes over the hold on work->awaited, even when it fails. */
FerryStatus startOperation(const Work *work, Operation **operation);
/* For an operation that the driver refused. */
void cancelOperation(Operation *operation);
/* For a finished operation and all before it in its queue. */
void retireOperations(Operation *last);

/* A slot holds one operation or null, and is shared between threads. */
void storeOperation(Operation **slot, Operation *operation);
/* Gives the slot's operation with a new hold on it, or null if it is known to have finished. */
Operation *holdUnfinished(Operation *const *slot);
void releaseOperation(Operation *operation);

/* Visits each operation that is not retired, and keeps them all from being retired meanwhile. */
void visitOperations(void (*visit)(const Operation *operation, void *data), void *data);

#endif
