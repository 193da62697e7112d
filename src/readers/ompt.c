#include "readers/ompt.h"

#include "device/kernel.h"
#include "image/library.h"
#include "mapping/construct.h"
#include "readers/omptactivity.h"
#include "readers/omptdevice.h"
#include "support/libomp.h"

typedef struct {
    int (*initialize)(Lookup *lookup, int hostNumber, ToolData *data);
    void (*finalize)(ToolData *data);
    ToolData data;
} ToolStart;

void ompt_libomp_connect(ToolStart *start);

enum { KIND_NOWAIT_OFFSET = 8 };
enum { FLAG_ALLOC = 0x4, FLAG_RELEASE = 0x8, FLAG_DELETE = 0x10, FLAG_IMPLICIT = 0x20 };

#define OPERATION_PARAMETERS \
    int type, void *from, int fromNumber, void *to, int toNumber, size_t size, const void *callSite
#define MAP_PARAMETERS \
    unsigned count, void **hosts, void **devices, size_t *sizes, unsigned *flags, const void *callSite

/* clang-format off */
#define CALLBACKS(X) /* field, number, parameters */ \
    X(deviceInitialize, 12, (int number, const char *type, void *device, Lookup *lookup, const char *documentation)) \
    X(deviceFinalize, 13, (int number)) \
    X(deviceLoad, 14, (int number, const char *file, int64_t offset, void *vma, size_t size, void *host, void *device, uint64_t module)) \
    X(deviceUnload, 15, (int number, uint64_t module)) \
    X(target, CALLBACK_TARGET, (int kind, int endpoint, int number, ToolData *task, uint64_t id, const void *callSite)) \
    X(targetEmi, CALLBACK_TARGET_EMI, (int kind, int endpoint, int number, ToolData *task, ToolData *targetTask, ToolData *target, const void *callSite)) \
    X(operation, CALLBACK_OPERATION, (uint64_t targetId, uint64_t id, OPERATION_PARAMETERS)) \
    X(operationEmi, CALLBACK_OPERATION_EMI, (int endpoint, ToolData *targetTask, ToolData *target, uint64_t *id, OPERATION_PARAMETERS)) \
    X(submit, CALLBACK_SUBMIT, (uint64_t targetId, uint64_t id, unsigned teams)) \
    X(submitEmi, CALLBACK_SUBMIT_EMI, (int endpoint, ToolData *target, uint64_t *id, unsigned teams)) \
    X(map, CALLBACK_MAP, (uint64_t targetId, MAP_PARAMETERS)) \
    X(mapEmi, CALLBACK_MAP_EMI, (ToolData *target, MAP_PARAMETERS))
/* clang-format on */

#define CALLBACK_FIELD(field, number, parameters) void(*field) parameters;
static struct {
    CALLBACKS(CALLBACK_FIELD)
    ToolData *(*getTaskData)(void);
    ToolData *(*getTargetTaskData)(void);
} tool;

static int (*hostNumber)(void);
static bool isActive;
static bool hasStarted[MAX_DEVICES];

/* The construct's word for the tool lives in its span. It is also the construct's id, in callbacks and in records. */
static ToolData *targetDataOf(const Construct *construct)
{
    return (ToolData *)&construct->span.toolData;
}

static void reportConstruct(const Event *event)
{
    static uint64_t lastTargetId; /* TAU needs them to be consecutive, over all threads */
    const Construct *construct = event->construct;
    Activity *activity = event->isEnd ? findActivity(event) : NULL;
    if (activity)
        finishActivity(activity);
    ToolData *data = targetDataOf(construct);
    if (!event->isEnd && !tool.targetEmi)
        data->value = FETCH_ADD(lastTargetId, 1) + 1;
    uint64_t id = data->value; /* a tool may clear it at the end */
    int kind = (int)construct->kind + 1 + (construct->isNowait ? KIND_NOWAIT_OFFSET : 0);
    int endpoint = event->isEnd ? END : BEGIN;
    int number = event->device->number;
    ToolData *task = tool.getTaskData();
    if (tool.targetEmi)
        tool.targetEmi(kind, endpoint, number, task, tool.getTargetTaskData(), data, construct->callSite);
    else if (tool.target)
        tool.target(kind, endpoint, number, task, id, construct->callSite);
    if (!event->isEnd) {
        activity = beginActivity(event);
        id = data->value;
    }
    if (activity)
        traceTarget(activity, &(TargetRecord){kind, endpoint, number, task ? task->value : 0, id, construct->callSite});
    if (activity && event->isEnd)
        publishActivity(activity);
}

static unsigned mapFlagsOf(const MapItem *item, ConstructKind kind)
{
    unsigned flags = item->flags & (MAP_TO | MAP_FROM);
    if (item->flags & MAP_DELETE)
        flags |= FLAG_DELETE;
    else if (!flags)
        flags = kind == CONSTRUCT_EXIT_DATA ? FLAG_RELEASE : FLAG_ALLOC;
    return flags | (item->flags & MAP_IMPLICIT ? FLAG_IMPLICIT : 0);
}

/* The caller frees `hosts`. */
static MapRecord listMaps(const Construct *construct)
{
    MapRecord map = {.targetId = targetDataOf(construct)->value, .callSite = construct->callSite};
    setMapArrays(&map, allocZeroed(construct->items.count, MAP_ITEM_BYTES), construct->items.count);
    FOR_EACH (item, construct->items) {
        if (!item->use || (item->flags & (MAP_LOOKUP | MAP_FIRSTPRIVATE)))
            continue;
        map.hosts[map.count] = (void *)item->begin;
        map.devices[map.count] = (void *)(item->begin + useOf(construct, item)->offset);
        map.sizes[map.count] = item->size;
        map.flags[map.count++] = mapFlagsOf(item, construct->kind);
    }
    return map;
}

static void reportMaps(const Event *event)
{
    const Construct *construct = event->construct;
    Activity *activity = findActivity(event);
    bool isTraced = activity && tracesMaps(activity);
    if (!(tool.map || tool.mapEmi || isTraced) || construct->kind == CONSTRUCT_UPDATE)
        return;
    MapRecord map = listMaps(construct);
    if (map.count && tool.mapEmi)
        tool.mapEmi(targetDataOf(construct), map.count, map.hosts, map.devices, map.sizes, map.flags, map.callSite);
    else if (map.count && tool.map)
        tool.map(map.targetId, map.count, map.hosts, map.devices, map.sizes, map.flags, map.callSite);
    if (map.count && isTraced)
        traceMap(activity, &map);
    else
        free((void *)map.hosts);
}

typedef struct {
    OperationRecord record;
    const Construct *construct;
    ToolData routineData; /* stands in for the construct's word, where there is no construct */
} Operation;

static ALWAYS_INLINE Operation describeOperation(const Event *event, int type, uintptr_t from, int fromNumber,
                                                 uintptr_t to, int toNumber)
{
    const Construct *construct = event->construct;
    return (Operation){.record = {tool.operationEmi ? 0 : newEventId(), type, from, fromNumber, to, toNumber,
                                  event->size * maxSize(event->rows.count, 1), 0,
                                  construct ? construct->callSite : routineCallSite},
                       .construct = construct};
}

/* Returns the target's id. */
static uint64_t reportOperation(Operation *operation, int endpoint)
{
    OperationRecord *op = &operation->record;
    ToolData *data = operation->construct ? targetDataOf(operation->construct) : &operation->routineData;
    if (tool.operationEmi)
        tool.operationEmi(endpoint, tool.getTargetTaskData(), data, &op->id, op->type, (void *)op->from, op->fromNumber,
                          (void *)op->to, op->toNumber, op->size, op->callSite);
    /* The plain form has one call, which for an allocation must know the address. */
    else if (tool.operation && (endpoint == BEGIN_AND_END || endpoint == (op->type == OP_ALLOC ? END : BEGIN)))
        tool.operation(data->value, op->id, op->type, (void *)op->from, op->fromNumber, (void *)op->to, op->toNumber,
                       op->size, op->callSite);
    return data->value;
}

/* A GPU's copies travel together, but tools need each to end before anything else begins. So a copy ends when its bytes
 * have arrived or when the thread has something else to report, whichever comes first. */
static THREAD_LOCAL uint64_t openCopySpan; /* zero if none is open */
static THREAD_LOCAL Operation openCopy;

static void endOpenCopy(void)
{
    if (!openCopySpan)
        return;
    openCopySpan = 0;
    Operation copy = openCopy; /* the callback may make another */
    reportOperation(&copy, END);
}

static Operation describeCopy(const Event *event)
{
    int number = event->device->number;
    if (event->kind == EVENT_COPY_TO_DEVICE)
        return describeOperation(event, OP_TO_DEVICE, event->host, hostNumber(), event->deviceAddress, number);
    if (event->kind == EVENT_COPY_BETWEEN)
        return describeOperation(event, OP_FROM_DEVICE, event->deviceAddress, number, event->value,
                                 event->peer->number);
    return describeOperation(event, OP_FROM_DEVICE, event->deviceAddress, number, event->host, hostNumber());
}

static void beginCopy(const Event *event)
{
    endOpenCopy();
    Operation copy = describeCopy(event);
    uint64_t targetId = reportOperation(&copy, BEGIN);
    openCopy = copy;
    openCopySpan = event->id;
    Activity *activity = findActivity(event);
    if (!activity && !event->construct)
        activity = beginActivity(event);
    if (activity)
        traceCopy(activity, event, targetId, &copy.record);
}

static void endCopy(const Event *event)
{
    Activity *activity = findActivity(event);
    bool endsRoutine = false;
    if (activity)
        endsRoutine = timeEndOfCopy(activity);
    if (openCopySpan == event->id)
        endOpenCopy();
    if (endsRoutine)
        publishActivity(activity);
}

/* Storage comes from the pool in no time, so both ends are reported together. */
static void reportStorage(const Event *event, bool isAllocation)
{
    int number = event->device->number;
    Operation operation = isAllocation ? describeOperation(event, OP_ALLOC, event->host, hostNumber(), 0, number)
                                       : describeOperation(event, OP_DELETE, event->deviceAddress, number, 0, -1);
    uint64_t targetId = reportOperation(&operation, BEGIN);
    if (isAllocation)
        operation.record.to = event->deviceAddress;
    reportOperation(&operation, END);
    traceInstant(event, targetId, &operation.record);
}

static void reportAssociation(const Event *event)
{
    if (event->name) /* a declare-target variable has one, and is no call of the program's */
        return;
    int type = event->kind == EVENT_ASSOCIATE ? OP_ASSOCIATE : OP_DISASSOCIATE;
    Operation operation =
        describeOperation(event, type, event->host, hostNumber(), event->deviceAddress, event->device->number);
    uint64_t targetId = reportOperation(&operation, BEGIN_AND_END);
    traceInstant(event, targetId, &operation.record);
}

static void reportLaunch(const Event *event)
{
    Activity *activity = findActivity(event);
    if (activity)
        timeLaunch(activity, event);
    endOpenCopy();
    ToolData *data = targetDataOf(event->construct);
    uint64_t *id = (uint64_t *)&event->toolData;
    unsigned teams = event->construct->requestedTeams;
    if (tool.submitEmi)
        tool.submitEmi(event->isEnd ? END : BEGIN, data, id, teams);
    else if (tool.submit && !event->isEnd)
        tool.submit(data->value, event->id, teams);
    if (activity && !event->isEnd)
        traceKernel(activity, data->value, tool.submitEmi ? *id : event->id, teams);
}

static void reportQueueEvent(const Event *event)
{
    Activity *activity = findActivity(event);
    if (activity)
        timeQueue(activity, event);
}

static void reportDeviceEvent(const Event *event)
{
    int number = event->device->number;
    if (event->kind == EVENT_DEVICE_START && event->isEnd) {
        STORE(hasStarted[number], true);
        if (tool.deviceInitialize)
            tool.deviceInitialize(number, event->device->info.architecture, event->device, offerTracing(event->device),
                                  NULL);
    } else if (event->kind == EVENT_IMAGE_UNLOAD && tool.deviceUnload) {
        tool.deviceUnload(number, event->library->serial);
    } else if (event->kind == EVENT_IMAGE_LOAD && event->isEnd && tool.deviceLoad) {
        tool.deviceLoad(number, libraryName(event->library), -1, NULL, event->size, (void *)event->host, NULL,
                        event->library->serial);
    }
}

/* The process is exiting, and libomp is about to finalize the tool. A tool gets its last records first. */
static void finalizeDevices(void)
{
    bool wasActive = __atomic_exchange_n(&isActive, false, __ATOMIC_SEQ_CST);
    for (int number = 0; wasActive && number < MAX_DEVICES; number++) {
        if (!LOAD(hasStarted[number]))
            continue;
        stopTrace(number);
        if (tool.deviceFinalize)
            tool.deviceFinalize(number);
    }
}

static void tellTool(const Event *event)
{
    if (!LOAD(isActive))
        return;
    switch (event->kind) {
    case EVENT_CONSTRUCT:
        endOpenCopy();
        reportConstruct(event);
        break;
    case EVENT_ITEMS_RESOLVED:
        endOpenCopy();
        reportMaps(event);
        break;
    case EVENT_MAP_CREATE:
    case EVENT_PRIVATE_CREATE:
    case EVENT_USER_ALLOC:
        endOpenCopy();
        reportStorage(event, true);
        break;
    case EVENT_MAP_REMOVE:
    case EVENT_PRIVATE_REMOVE:
    case EVENT_USER_FREE:
        endOpenCopy();
        reportStorage(event, false);
        break;
    case EVENT_COPY_TO_DEVICE:
    case EVENT_COPY_FROM_DEVICE:
    case EVENT_COPY_BETWEEN:
        event->isEnd ? endCopy(event) : beginCopy(event);
        break;
    case EVENT_ASSOCIATE:
    case EVENT_DISASSOCIATE:
        reportAssociation(event);
        break;
    case EVENT_LAUNCH:
        reportLaunch(event);
        break;
    case EVENT_SEND_COPIES:
    case EVENT_WAIT:
        reportQueueEvent(event);
        break;
    case EVENT_UNREGISTER:
        if (LOAD(event->library->outlivesProcess))
            finalizeDevices();
        break;
    case EVENT_DEVICE_START:
    case EVENT_IMAGE_LOAD:
    case EVENT_IMAGE_UNLOAD:
        reportDeviceEvent(event);
        break;
    default:
        break;
    }
}

/* They have the form of the tool's callbacks. Maps are not among them, because tools that ask for all are written for
 * a runtime that has none, and some abort on a type that they do not know. */
static RecordTypes usualRecordTypes(void)
{
    return (RecordTypes){.of = {[TRACE_TARGET] = tool.targetEmi ? CALLBACK_TARGET_EMI : CALLBACK_TARGET,
                                [TRACE_OPERATION] = tool.operationEmi ? CALLBACK_OPERATION_EMI : CALLBACK_OPERATION,
                                [TRACE_KERNEL] = tool.submitEmi ? CALLBACK_SUBMIT_EMI : CALLBACK_SUBMIT}};
}

static int startTelling(Lookup *lookup, int unusedNumber, ToolData *unusedData)
{
    (void)unusedNumber;
    (void)unusedData;
    int (*getCallback)(int, void *) = (int (*)(int, void *))lookup("ompt_get_callback");
    tool.getTaskData = (ToolData * (*)(void)) lookup("ompt_get_task_data");
    tool.getTargetTaskData = (ToolData * (*)(void)) lookup("ompt_get_target_task_data");
    if (!getCallback || !tool.getTaskData || !tool.getTargetTaskData)
        return false;
    bool wantsAny = false;
#define FETCH_CALLBACK(field, number, parameters) wantsAny |= getCallback(number, (void *)&tool.field) != 0;
    CALLBACKS(FETCH_CALLBACK)
    if (!wantsAny)
        return true;
    prepareTracing(usualRecordTypes());
    STORE(isActive, true);
    addEventReader(tellTool, READS_NESTED_ITEMS);
    return true;
}

static void stopTelling(ToolData *unusedData)
{
    (void)unusedData;
    STORE(isActive, false);
}

static __typeof__(&ompt_libomp_connect) connectToLibomp;

static void connectOnce(void)
{
    static ToolStart start = {startTelling, stopTelling, {0}};
    if (LOAD(connectToLibomp))
        LOAD(connectToLibomp)(&start);
}

/* The lookup needs the dynamic loader's lock, so no other thread may be waiting for it. */
void connectOmpt(int (*countDevices)(void))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    STORE(connectToLibomp, LIBOMP(ompt_libomp_connect));
    __sync_bool_compare_and_swap(&hostNumber, NULL, countDevices);
    pthread_once(&once, connectOnce);
}
