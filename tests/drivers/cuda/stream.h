/* Queued work, which runs only when a caller waits for it or for something that depends on it. */
#ifndef DRIVERS_CUDA_STREAM_H
#define DRIVERS_CUDA_STREAM_H

#include "entry.h"

typedef struct Work Work;

/* The first member of a heap object, which is freed once it has run. */
struct Work {
    CUresult (*run)(Work *work);
    const char *call;
    CUstream stream;
    Work *next;
};

/* Launches, waits and records need no current context if they name a stream. LLVM's plugin relies on that. */
CUcontext contextOfStream(CUstream stream);
void enqueue(CUstream stream, Work *work, CUresult (*run)(Work *work));
CUresult finishStream(CUstream stream);

/* `blocked` tells whether the work is behind a wait for another stream's unfinished work. */
typedef void WorkVisitor(Work *work, bool blocked, const void *argument);
/* Visits the work in all streams that has yet to run and would be run by `run`. */
void visitPendingWork(CUresult (*run)(Work *work), WorkVisitor *visit, const void *argument);

#endif
