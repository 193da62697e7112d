#include "stream.h"

#include <stdlib.h>
#include <time.h>

struct CUstream_st {
    Handle handle;
    bool blocking;  /* its work and the default stream's wait for each other */
    bool isWaiting; /* for another stream, whose work is running just now */
    Work *first, *last;
    uint64_t queued, finished;
    CUstream older;
};

/* A point in a stream: the moment when this much of its work has finished. */
typedef struct {
    CUstream stream;
    uint64_t position;
} Mark;

struct CUevent_st {
    Handle handle;
    bool timed;
    Mark mark;
    double milliseconds;
};

typedef struct {
    Work work;
    Mark mark;
} Wait;

typedef struct {
    Work work;
    CUevent event;
} Stamp;

static CUstream newestStream;
static CUstream defaultStreams[MAX_DEVICES];

static CUstream createStream(CUcontext context)
{
    CUstream stream = createHandle(HANDLE_STREAM, sizeof *stream);
    stream->handle.context = context;
    stream->older = newestStream;
    return newestStream = stream;
}

static CUstream defaultStreamOf(CUcontext context)
{
    CUstream *slot = &defaultStreams[deviceOfContext(context)];
    if (!*slot)
        *slot = createStream(context);
    return *slot;
}

static bool isDefault(CUstream stream)
{
    return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

static CUstream resolve(CUstream stream)
{
    if (isDefault(stream))
        return defaultStreamOf(currentContext);
    requireHandle(stream, HANDLE_STREAM);
    return stream;
}

CUcontext contextOfStream(CUstream stream)
{
    return resolve(stream)->handle.context;
}

static void appendAlone(CUstream stream, Work *work, CUresult (*run)(Work *work))
{
    *work = (Work){run, currentCall, stream, NULL};
    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->last = work;
    stream->queued++;
}

static CUresult runWait(Work *work);

static void followBlockingStreams(CUstream stream)
{
    CUstream defaultStream = defaultStreams[deviceOfContext(stream->handle.context)];
    for (CUstream other = newestStream; other; other = other->older) {
        bool isBound = stream == defaultStream ? other->blocking : stream->blocking && other == defaultStream;
        if (!isBound || !other->first || other->handle.context != stream->handle.context)
            continue;
        Wait *wait = allocateOrAbort(sizeof *wait);
        wait->mark = (Mark){other, other->queued};
        appendAlone(stream, &wait->work, runWait);
    }
}

static void append(CUstream stream, Work *work, CUresult (*run)(Work *work))
{
    followBlockingStreams(resolve(stream));
    appendAlone(resolve(stream), work, run);
}

void enqueue(CUstream stream, Work *work, CUresult (*run)(Work *work))
{
    if (currentContext && !isDefault(stream))
        requireOwnHandle(stream, HANDLE_STREAM);
    append(stream, work, run);
}

static bool isReached(Mark mark)
{
    return !mark.stream || mark.stream->finished >= mark.position;
}

static CUresult runUntil(Mark mark)
{
    CUstream stream = mark.stream;
    while (!isReached(mark)) {
        Work *work = stream->first;
        stream->first = work->next;
        if (stream->handle.context->fault == CUDA_SUCCESS)
            stream->handle.context->fault = work->run(work);
        stream->finished++;
        free(work);
    }
    return stream ? stream->handle.context->fault : CUDA_SUCCESS;
}

/* The answer is "not yet" for as long as a caller who keeps asking still makes progress. */
static CUresult poll(Mark mark)
{
    if (isReached(mark))
        return mark.stream->handle.context->fault;
    CUresult result = runUntil((Mark){mark.stream, mark.stream->finished + 1});
    return result == CUDA_SUCCESS ? CUDA_ERROR_NOT_READY : result;
}

static Mark endOf(CUstream stream)
{
    stream = resolve(stream);
    return (Mark){stream, stream->queued};
}

CUresult finishStream(CUstream stream)
{
    if (isDefault(stream))
        followBlockingStreams(resolve(stream));
    return runUntil(endOf(stream));
}

static CUresult runWait(Work *work)
{
    work->stream->isWaiting = true;
    CUresult result = runUntil(((Wait *)work)->mark);
    work->stream->isWaiting = false;
    return result;
}

void visitPendingWork(CUresult (*run)(Work *work), WorkVisitor *visit, const void *argument)
{
    for (CUstream stream = newestStream; stream; stream = stream->older) {
        bool blocked = stream->isWaiting;
        for (Work *work = stream->first; work; work = work->next) {
            blocked |= work->run == runWait && !isReached(((Wait *)work)->mark);
            if (work->run == run)
                visit(work, blocked, argument);
        }
    }
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER(NEEDS_CONTEXT, "flags=%u", flags);
    *stream = createStream(currentContext);
    (*stream)->blocking = !(flags & CU_STREAM_NON_BLOCKING);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream)
{
    ENTER(NEEDS_INIT, "stream=%p", (void *)stream);
    requireHandle(stream, HANDLE_STREAM);
    stream->handle.kind = HANDLE_DESTROYED;
    return runUntil((Mark){stream, stream->queued});
}

CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER(NEEDS_INIT, "stream=%p", (void *)stream);
    return finishStream(stream);
}

CUresult cuStreamQuery(CUstream stream)
{
    ENTER(NEEDS_INIT, "stream=%p", (void *)stream);
    return poll(endOf(stream));
}

CUresult cuCtxSynchronize(void)
{
    ENTER(NEEDS_CONTEXT, "");
    for (CUstream stream = newestStream; stream; stream = stream->older)
        if (stream->handle.context == currentContext)
            runUntil((Mark){stream, stream->queued});
    return currentContext->fault;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    ENTER(NEEDS_INIT, "stream=%p event=%p", (void *)stream, (void *)event);
    requireHandle(event, HANDLE_EVENT);
    if (flags)
        misuse("cuStreamWaitEvent: the flags must be zero outside a capture");
    Wait *wait = allocateOrAbort(sizeof *wait);
    wait->mark = event->mark;
    append(stream, &wait->work, runWait);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT, "flags=%u", flags);
    *event = createHandle(HANDLE_EVENT, sizeof **event);
    (*event)->timed = !(flags & CU_EVENT_DISABLE_TIMING);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    ENTER(NEEDS_INIT, "event=%p", (void *)event);
    requireHandle(event, HANDLE_EVENT);
    event->handle.kind = HANDLE_DESTROYED;
    return CUDA_SUCCESS;
}

static CUresult runStamp(Work *work)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    ((Stamp *)work)->event->milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    ENTER(NEEDS_INIT, "stream=%p event=%p", (void *)stream, (void *)event);
    requireHandle(event, HANDLE_EVENT);
    if (event->handle.context != contextOfStream(stream))
        misuse("cuEventRecord: the event and the stream belong to different contexts");
    Stamp *stamp = allocateOrAbort(sizeof *stamp);
    stamp->event = event;
    append(stream, &stamp->work, runStamp);
    event->mark = endOf(stream);
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER(NEEDS_INIT, "event=%p", (void *)event);
    requireHandle(event, HANDLE_EVENT);
    return runUntil(event->mark);
}

static void requireTimestamp(CUevent event)
{
    requireHandle(event, HANDLE_EVENT);
    if (!event->timed || !event->mark.stream)
        misuse("%s: %p is not a timed event that has been recorded", currentCall, (void *)event);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    ENTER(NEEDS_INIT, "");
    requireTimestamp(start);
    requireTimestamp(end);
    if (!isReached(start->mark) || !isReached(end->mark))
        return CUDA_ERROR_NOT_READY;
    *milliseconds = (float)(end->milliseconds - start->milliseconds);
    return CUDA_SUCCESS;
}
