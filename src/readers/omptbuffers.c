/* The program's threads ask for buffers and fill them. One thread of Ferry's gives them back, for all devices, because
 * tools rely on that: their callbacks are written for a helper thread, and TAU's keeps its place in static variables.
 */
#include "readers/omptbuffers.h"

#include "support/lock.h"
#include "support/thread.h"

#include <string.h>
#include <sys/queue.h>

/* With more than this many full buffers the program waits for the tool. Not for ever, as the tool may be waiting for
 * the program, or for the dynamic loader's lock. */
enum { MOST_FULL_BUFFERS = 4, PATIENCE_SECONDS = 1 };

/* Records grow from the beginning, and the arrays of map records from the end. All zeros is no buffer. */
typedef struct {
    TraceRecord *begin;
    size_t count;
    size_t room; /* in bytes, between the two */
    BufferComplete *complete;
} Buffer;

typedef struct FullBuffer {
    Buffer buffer;
    int number;
    STAILQ_ENTRY(FullBuffer) inOrder;
} FullBuffer;

typedef struct {
    Buffer buffer;
    bool isFilling; /* a thread is placing the waiting records, and lets go of the lock to ask for buffers */
    bool mayHaveMaps;
    bool isStarted;
    bool isPaused;
    RecordTypes chosen;
    BufferRequest *request;
    BufferComplete *complete;
    TraceRecords waiting;
} Trace;

static void forgetParentsRecords(Lock *guard);
/* Guards all below, and is never held in a call of the tool. */
DEFINE_LOCK(traceLock, RANK_LEAF, forgetParentsRecords);
RecordTypes tracedTypes[MAX_DEVICES];
static Trace traces[MAX_DEVICES];
static STAILQ_HEAD(, FullBuffer) fullBuffers = STAILQ_HEAD_INITIALIZER(fullBuffers);
static uint64_t filledCount;
static uint64_t returnedCount;
static bool hasThread;

static THREAD_LOCAL bool isInBufferCallback;

static void forgetParentsRecords(Lock *guard)
{
    (void)guard;
    for (Trace *trace = traces; trace < traces + MAX_DEVICES; trace++) {
        trace->buffer.room += trace->buffer.count * sizeof(TraceRecord);
        trace->buffer.count = trace->waiting.count = 0;
        trace->isFilling = false;
    }
    STAILQ_INIT(&fullBuffers);
    returnedCount = filledCount;
    hasThread = false;
}

static void *returnBuffers(void *unused)
{
    pthread_setname_np(pthread_self(), "ferry-trace");
    isInBufferCallback = true;
    lock(&traceLock);
    for (;;) {
        while (STAILQ_EMPTY(&fullBuffers))
            awaitChange(&traceLock);
        FullBuffer *full = STAILQ_FIRST(&fullBuffers);
        STAILQ_REMOVE_HEAD(&fullBuffers, inOrder);
        unlock(&traceLock);
        const Buffer *buffer = &full->buffer;
        buffer->complete(full->number, buffer->begin, buffer->count * sizeof(TraceRecord),
                         buffer->count ? (uintptr_t)buffer->begin : 0, true);
        free(full);
        lock(&traceLock);
        returnedCount++;
        announceChange(&traceLock);
    }
    return unused;
}

/* From here on the caller holds the lock, unless the function is public. */

static void startThreadOnce(void)
{
    if (hasThread)
        return;
    hasThread = true;
    unlock(&traceLock); /* a profiler's pthread_create may do anything */
    bool hasStarted = startServiceThread(returnBuffers);
    lock(&traceLock);
    hasThread = hasStarted;
    announceChange(&traceLock);
}

static void updateTracedTypes(int number)
{
    const Trace *trace = &traces[number];
    STORE(tracedTypes[number].any, trace->isStarted && !trace->isPaused ? trace->chosen.any : 0);
}

static void giveBufferBack(int number)
{
    Buffer *buffer = &traces[number].buffer;
    if (!buffer->begin)
        return;
    FullBuffer *full = allocZeroed(1, sizeof *full);
    *full = (FullBuffer){.buffer = *buffer, .number = number};
    *buffer = (Buffer){0};
    STAILQ_INSERT_TAIL(&fullBuffers, full, inOrder);
    filledCount++;
    announceChange(&traceLock);
    startThreadOnce(); /* a child of fork() has none yet */
}

/* A tool that gives no room has ended the trace, until it starts it again. */
static void replaceBuffer(int number)
{
    Trace *trace = &traces[number];
    giveBufferBack(number);
    BufferRequest *request = trace->request;
    BufferComplete *complete = trace->complete;
    void *memory = NULL;
    size_t size = 0;
    bool wasInCallback = isInBufferCallback;
    isInBufferCallback = true;
    unlock(&traceLock);
    request(number, &memory, &size);
    lock(&traceLock);
    isInBufferCallback = wasInCallback;
    if (memory && size)
        trace->buffer = (Buffer){memory, 0, size - size % _Alignof(TraceRecord), complete};
    trace->isStarted &= trace->buffer.room >= sizeof(TraceRecord);
    updateTracedTypes(number);
}

static void append(Buffer *buffer, const TraceRecord *records, size_t count)
{
    memcpy(buffer->begin + buffer->count, records, count * sizeof *records);
    buffer->count += count;
    buffer->room -= count * sizeof *records;
}

static size_t countItemsThatFit(const Buffer *buffer)
{
    return excessOver(buffer->room, sizeof(TraceRecord)) / MAP_ITEM_BYTES;
}

/* The arrays go into the buffer too, so that they last as long as the tool keeps it. */
static void appendMapItems(Buffer *buffer, const TraceRecord *whole, size_t first, size_t count)
{
    TraceRecord part = *whole;
    part.map.count = (unsigned)count;
    buffer->room -= alignUp(count * MAP_ITEM_BYTES, _Alignof(TraceRecord));
    setMapArrays(&part.map, (char *)(buffer->begin + buffer->count) + buffer->room, count);
    for (size_t at = 0; at < count; at++) {
        part.map.hosts[at] = whole->map.hosts[first + at];
        part.map.devices[at] = whole->map.devices[first + at];
        part.map.sizes[at] = whole->map.sizes[first + at];
        part.map.flags[at] = whole->map.flags[first + at];
    }
    append(buffer, &part, 1);
}

/* Only a map that is larger than a whole buffer becomes several records. */
static void placeMap(int number, const TraceRecord *record)
{
    Trace *trace = &traces[number];
    for (size_t first = 0; trace->isStarted && first < record->map.count;) {
        size_t left = record->map.count - first;
        if (countItemsThatFit(&trace->buffer) < left)
            replaceBuffer(number);
        size_t count = minSize(left, countItemsThatFit(&trace->buffer));
        if (count == 0)
            break;
        appendMapItems(&trace->buffer, record, first, count);
        first += count;
    }
    free((void *)record->map.hosts);
}

static void placeRecord(int number, const TraceRecord *record)
{
    Trace *trace = &traces[number];
    if (record->type == CALLBACK_MAP || record->type == CALLBACK_MAP_EMI) {
        placeMap(number, record);
        return;
    }
    if (trace->isStarted && trace->buffer.room < sizeof *record)
        replaceBuffer(number);
    if (trace->isStarted)
        append(&trace->buffer, record, 1);
}

static void placeWaitingRecords(int number)
{
    Trace *trace = &traces[number];
    trace->isFilling = true;
    for (size_t at = 0; at < trace->waiting.count; at++) {
        TraceRecord record = trace->waiting.at[at]; /* the list may grow while the lock is free */
        placeRecord(number, &record);
    }
    trace->waiting.count = 0;
    trace->isFilling = false;
    announceChange(&traceLock);
    if (!trace->isStarted)
        giveBufferBack(number);
}

static bool isToolBehind(const Trace *trace)
{
    return trace->isFilling || (hasThread && filledCount - returnedCount > MOST_FULL_BUFFERS);
}

static NOINLINE void publishOneByOne(int number, const TraceRecord *records, size_t count)
{
    Trace *trace = &traces[number];
    for (struct timespec deadline = secondsFromNow(PATIENCE_SECONDS); !isInBufferCallback && isToolBehind(trace);)
        if (!awaitChangeUntil(&traceLock, deadline))
            break;
    for (size_t at = 0; at < count; at++)
        *PUSH(trace->waiting) = records[at];
    if (!trace->isFilling)
        placeWaitingRecords(number);
}

uintptr_t publishRecords(int number, const TraceRecord *records, size_t count)
{
    if (count == 0)
        return 0;
    Trace *trace = &traces[number];
    lock(&traceLock);
    if (LIKELY(count * sizeof *records <= trace->buffer.room && !trace->isFilling && !trace->mayHaveMaps))
        append(&trace->buffer, records, count);
    else
        publishOneByOne(number, records, count);
    uintptr_t next = (uintptr_t)trace->buffer.begin + trace->buffer.count * sizeof *records;
    unlock(&traceLock);
    return next;
}

void chooseRecordType(int number, TraceKind kind, uint8_t type)
{
    lock(&traceLock);
    traces[number].chosen.of[kind] = type;
    traces[number].mayHaveMaps |= kind == TRACE_MAP && type;
    updateTracedTypes(number);
    unlock(&traceLock);
}

/* HPCToolkit leaves threads that start during this call out of its profile. */
bool startTrace(int number, BufferRequest *request, BufferComplete *complete)
{
    Trace *trace = &traces[number];
    lock(&traceLock);
    startThreadOnce();
    bool starts = hasThread;
    trace->request = request;
    trace->complete = complete;
    trace->isPaused &= trace->isStarted;
    trace->isStarted = starts;
    updateTracedTypes(number);
    unlock(&traceLock);
    return starts;
}

bool pauseTrace(int number, bool isPaused)
{
    lock(&traceLock);
    bool isStarted = traces[number].isStarted;
    traces[number].isPaused = isPaused;
    updateTracedTypes(number);
    unlock(&traceLock);
    return isStarted;
}

static bool returnAllRecords(int number, bool stops)
{
    Trace *trace = &traces[number];
    lock(&traceLock);
    while (!isInBufferCallback && trace->isFilling)
        awaitChange(&traceLock);
    trace->isStarted &= !stops;
    updateTracedTypes(number);
    giveBufferBack(number);
    uint64_t awaited = filledCount;
    while (!isInBufferCallback && hasThread && returnedCount < awaited)
        awaitChange(&traceLock);
    bool isDone = !isInBufferCallback && returnedCount >= awaited;
    unlock(&traceLock);
    return isDone;
}

bool flushTrace(int number)
{
    return returnAllRecords(number, false);
}

bool stopTrace(int number)
{
    return returnAllRecords(number, true);
}
