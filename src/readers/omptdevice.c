#include "readers/omptdevice.h"

#include "readers/omptactivity.h"
#include "readers/omptclock.h"
#include "support/libomp.h"

#include <string.h>

double omp_get_wtime(void);
int omp_get_num_procs(void);

enum { RECORD_OMPT = 1, RECORD_INVALID = 3 };

static const struct {
    uint8_t plain;
    uint8_t emi;
} typesOfKind[TRACE_KIND_COUNT] = {[TRACE_TARGET] = {CALLBACK_TARGET, CALLBACK_TARGET_EMI},
                                   [TRACE_OPERATION] = {CALLBACK_OPERATION, CALLBACK_OPERATION_EMI},
                                   [TRACE_KERNEL] = {CALLBACK_SUBMIT, CALLBACK_SUBMIT_EMI},
                                   [TRACE_MAP] = {CALLBACK_MAP, CALLBACK_MAP_EMI}};

static const Device *offered[MAX_DEVICES]; /* atomic */
static RecordTypes typesForAll;

/* One moment by both clocks. */
static pthread_once_t comparesClocks = PTHREAD_ONCE_INIT;
static uint64_t comparedNs;
static double comparedSeconds;

/* TAU passes a null device, and means all that it has heard of. */
#define FOR_EACH_MEANT(number, device)                   \
    for (int number = 0; number < MAX_DEVICES; number++) \
        if (LOAD(offered[number]) && (!(device) || (device) == LOAD(offered[number])))

static int getDeviceProcessorCount(const Device *device)
{
    if (!device)
        return 0;
    return device->info.computeUnits ? (int)device->info.computeUnits : LIBOMP(omp_get_num_procs)();
}

static uint64_t getDeviceTime(const Device *device)
{
    (void)device;
    return readTraceClock();
}

/* The closest of several pairs of readings, since the thread may lose its core between two. */
static void compareClocks(void)
{
    enum { ATTEMPTS = 8 };
    uint64_t closest = UINT64_MAX;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t before = readTraceClock();
        double seconds = LIBOMP(omp_get_wtime)();
        uint64_t gap = readTraceClock() - before;
        if (gap < closest) {
            closest = gap;
            comparedNs = before + gap / 2;
            comparedSeconds = seconds;
        }
    }
}

static double translateTime(const Device *device, uint64_t ns)
{
    (void)device;
    return comparedSeconds + (double)(int64_t)(ns - comparedNs) * 1e-9;
}

static int setTraceOmpt(const Device *device, unsigned enables, unsigned type)
{
    int result = SET_ERROR;
    FOR_EACH_MEANT (number, device) {
        result = SET_NEVER;
        for (TraceKind kind = 0; kind < TRACE_KIND_COUNT; kind++) {
            bool isNamed = type == typesOfKind[kind].plain || type == typesOfKind[kind].emi;
            bool isAmongAll = type == 0 && (typesForAll.of[kind] || !enables);
            if (!isNamed && !isAmongAll)
                continue;
            chooseRecordType(number, kind, !enables ? 0 : isNamed ? (uint8_t)type : typesForAll.of[kind]);
            result = SET_ALWAYS;
        }
    }
    return result;
}

/* A device need not have a format of its own, and none of Ferry's has. */
static int setTraceNative(const Device *device, int enables, int flags)
{
    (void)device;
    (void)enables;
    (void)flags;
    return SET_NEVER;
}

static void *getRecordNative(void *buffer, uint64_t cursor, uint64_t *operationId)
{
    (void)buffer;
    (void)cursor;
    if (operationId)
        *operationId = 0;
    return NULL;
}

static void *getRecordAbstract(void *nativeRecord)
{
    (void)nativeRecord;
    return NULL;
}

static int startTraces(const Device *device, BufferRequest *request, BufferComplete *complete)
{
    bool hasStarted = false;
    if (request && complete)
        FOR_EACH_MEANT (number, device)
            hasStarted |= startTrace(number, request, complete);
    return hasStarted;
}

static int pauseTraces(const Device *device, int beginsPause)
{
    bool hasAny = false;
    FOR_EACH_MEANT (number, device)
        hasAny |= pauseTrace(number, beginsPause);
    return hasAny;
}

static int emptyTraces(const Device *device, bool (*empty)(int number))
{
    publishFinishedRecords();
    bool hasAny = false, hasFailed = false;
    FOR_EACH_MEANT (number, device) {
        hasAny = true;
        hasFailed |= !empty(number);
    }
    return hasAny && !hasFailed;
}

static int flushTraces(const Device *device)
{
    return emptyTraces(device, flushTrace);
}

static int stopTraces(const Device *device)
{
    return emptyTraces(device, stopTrace);
}

/* A cursor is a record's address, or zero in an empty buffer. */
static int advanceBufferCursor(const Device *device, void *buffer, size_t size, uint64_t cursor, uint64_t *next)
{
    (void)device;
    uint64_t following = cursor + sizeof(TraceRecord);
    bool hasNext = cursor >= (uintptr_t)buffer && following + sizeof(TraceRecord) <= (uintptr_t)buffer + size;
    if (next)
        *next = hasNext ? following : 0;
    return hasNext;
}

static TraceRecord *getRecordOmpt(void *buffer, uint64_t cursor)
{
    return buffer && cursor >= (uintptr_t)buffer ? (TraceRecord *)cursor : NULL;
}

static int getRecordType(void *buffer, uint64_t cursor)
{
    return getRecordOmpt(buffer, cursor) ? RECORD_OMPT : RECORD_INVALID;
}

static void *lookUpEntryPoint(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } entryPoints[] = {{"ompt_get_device_num_procs", (void *)getDeviceProcessorCount},
                       {"ompt_get_device_time", (void *)getDeviceTime},
                       {"ompt_translate_time", (void *)translateTime},
                       {"ompt_set_trace_ompt", (void *)setTraceOmpt},
                       {"ompt_set_trace_native", (void *)setTraceNative},
                       {"ompt_start_trace", (void *)startTraces},
                       {"ompt_pause_trace", (void *)pauseTraces},
                       {"ompt_flush_trace", (void *)flushTraces},
                       {"ompt_stop_trace", (void *)stopTraces},
                       {"ompt_advance_buffer_cursor", (void *)advanceBufferCursor},
                       {"ompt_get_record_type", (void *)getRecordType},
                       {"ompt_get_record_ompt", (void *)getRecordOmpt},
                       {"ompt_get_record_native", (void *)getRecordNative},
                       {"ompt_get_record_abstract", (void *)getRecordAbstract}};
    for (size_t at = 0; name && at < COUNT_OF(entryPoints); at++)
        if (strcmp(name, entryPoints[at].name) == 0)
            return entryPoints[at].function;
    return NULL;
}

void prepareTracing(RecordTypes usualTypes)
{
    typesForAll = usualTypes;
    startTraceClock();
    prepareActivities();
}

Lookup *offerTracing(const Device *device)
{
    (void)LIBOMP(omp_get_wtime); /* the lookup needs the loader's lock, for which nobody may wait inside the once */
    pthread_once(&comparesClocks, compareClocks);
    STORE(offered[device->number], device);
    return lookUpEntryPoint;
}
