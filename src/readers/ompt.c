#include "readers/ompt.h"

#include "device/kernel.h"
#include "image/library.h"
#include "mapping/construct.h"
#include "support/libomp.h"

/* The types and numbers of omp-tools.h, which a machine that builds Ferry need not have. */
typedef union {
    uint64_t value;
    void *pointer;
} ToolData;

typedef void *Lookup(const char *name);

typedef struct {
    int (*initialize)(Lookup *lookup, int hostNumber, ToolData *data);
    void (*finalize)(ToolData *data);
    ToolData data;
} ToolStart;

void ompt_libomp_connect(ToolStart *start);

enum { BEGIN = 1, END = 2, BEGIN_AND_END = 3 };
enum { OP_ALLOC = 1, OP_TO_DEVICE, OP_FROM_DEVICE, OP_DELETE, OP_ASSOCIATE, OP_DISASSOCIATE };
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
    X(target, 8, (int kind, int endpoint, int number, ToolData *task, uint64_t id, const void *callSite)) \
    X(targetEmi, 33, (int kind, int endpoint, int number, ToolData *task, ToolData *targetTask, ToolData *target, const void *callSite)) \
    X(operation, 9, (uint64_t targetId, uint64_t id, OPERATION_PARAMETERS)) \
    X(operationEmi, 34, (int endpoint, ToolData *targetTask, ToolData *target, uint64_t *id, OPERATION_PARAMETERS)) \
    X(submit, 10, (uint64_t targetId, uint64_t id, unsigned teams)) \
    X(submitEmi, 35, (int endpoint, ToolData *target, uint64_t *id, unsigned teams)) \
    X(map, 22, (uint64_t targetId, MAP_PARAMETERS)) \
    X(mapEmi, 36, (ToolData *target, MAP_PARAMETERS))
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

/* The tool's own word for a construct lives in its span, and for an operation in that one's. */
static ToolData *targetDataOf(const Event *event)
{
    static THREAD_LOCAL ToolData outsideConstructs;
    return event->construct ? (ToolData *)&event->construct->span.toolData : &outsideConstructs;
}

static uint64_t targetIdOf(const Event *event)
{
    return event->construct ? event->construct->span.id : 0;
}

static void *lookUpNothing(const char *name)
{
    (void)name;
    return NULL;
}

static void reportConstruct(const Event *event)
{
    const Construct *construct = event->construct;
    int kind = (int)construct->kind + 1 + (construct->isNowait ? KIND_NOWAIT_OFFSET : 0);
    int endpoint = event->isEnd ? END : BEGIN;
    if (tool.targetEmi)
        tool.targetEmi(kind, endpoint, event->device->number, tool.getTaskData(), tool.getTargetTaskData(),
                       targetDataOf(event), construct->callSite);
    else if (tool.target)
        tool.target(kind, endpoint, event->device->number, tool.getTaskData(), event->id, construct->callSite);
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

static void reportMaps(const Event *event)
{
    const Construct *construct = event->construct;
    size_t room = construct->items.count;
    void **hosts = (void **)allocZeroed(room, 2 * sizeof(void *) + sizeof(size_t) + sizeof(unsigned));
    void **devices = hosts + room;
    size_t *sizes = (size_t *)(devices + room);
    unsigned *flags = (unsigned *)(sizes + room);
    unsigned count = 0;
    FOR_EACH (item, construct->items) {
        if (!item->use || (item->flags & (MAP_LOOKUP | MAP_FIRSTPRIVATE)))
            continue;
        hosts[count] = (void *)item->begin;
        devices[count] = (void *)(item->begin + useOf(construct, item)->offset);
        sizes[count] = item->size;
        flags[count++] = mapFlagsOf(item, construct->kind);
    }
    if (count && tool.mapEmi)
        tool.mapEmi(targetDataOf(event), count, hosts, devices, sizes, flags, construct->callSite);
    else if (count)
        tool.map(targetIdOf(event), count, hosts, devices, sizes, flags, construct->callSite);
    free((void *)hosts);
}

typedef struct {
    int type;
    uintptr_t from;
    int fromNumber;
    uintptr_t to;
    int toNumber;
    size_t size;
} Operation;

static void reportOperation(const Event *event, int endpoint, uint64_t *id, Operation op)
{
    const void *callSite = event->construct ? event->construct->callSite : routineCallSite;
    if (tool.operationEmi)
        tool.operationEmi(endpoint, tool.getTargetTaskData(), targetDataOf(event), id, op.type, (void *)op.from,
                          op.fromNumber, (void *)op.to, op.toNumber, op.size, callSite);
    /* The plain form has one call, which for an allocation must know the address. */
    else if (tool.operation && (endpoint == BEGIN_AND_END || endpoint == (op.type == OP_ALLOC ? END : BEGIN)))
        tool.operation(targetIdOf(event), event->id ? event->id : newEventId(), op.type, (void *)op.from, op.fromNumber,
                       (void *)op.to, op.toNumber, op.size, callSite);
}

static void reportCopy(const Event *event)
{
    size_t size = event->size * maxSize(event->rows.count, 1);
    int number = event->device->number;
    Operation op = {OP_FROM_DEVICE, event->deviceAddress, number, event->host, hostNumber(), size};
    if (event->kind == EVENT_COPY_TO_DEVICE)
        op = (Operation){OP_TO_DEVICE, event->host, hostNumber(), event->deviceAddress, number, size};
    else if (event->kind == EVENT_COPY_BETWEEN)
        op = (Operation){OP_FROM_DEVICE, event->deviceAddress, number, event->value, event->peer->number, size};
    reportOperation(event, event->isEnd ? END : BEGIN, (uint64_t *)&event->toolData, op);
}

/* Storage comes from the pool in no time, so both ends are reported together. */
static void reportStorage(const Event *event, bool isAllocation)
{
    uint64_t id = 0;
    int number = event->device->number;
    Operation op = isAllocation ? (Operation){OP_ALLOC, event->host, hostNumber(), 0, number, event->size}
                                : (Operation){OP_DELETE, event->deviceAddress, number, 0, -1, event->size};
    reportOperation(event, BEGIN, &id, op);
    if (isAllocation)
        op.to = event->deviceAddress;
    reportOperation(event, END, &id, op);
}

static void reportAssociation(const Event *event)
{
    uint64_t id = 0;
    int type = event->kind == EVENT_ASSOCIATE ? OP_ASSOCIATE : OP_DISASSOCIATE;
    if (!event->name) /* a declare-target variable has one, and is no call of the program's */
        reportOperation(
            event, BEGIN_AND_END, &id,
            (Operation){type, event->host, hostNumber(), event->deviceAddress, event->device->number, event->size});
}

static void reportLaunch(const Event *event)
{
    unsigned teams = event->construct->requestedTeams;
    if (tool.submitEmi)
        tool.submitEmi(event->isEnd ? END : BEGIN, targetDataOf(event), (uint64_t *)&event->toolData, teams);
    else if (tool.submit && !event->isEnd)
        tool.submit(targetIdOf(event), event->id, teams);
}

static void reportDeviceEvent(const Event *event)
{
    int number = event->device->number;
    if (event->kind == EVENT_DEVICE_START && event->isEnd) {
        STORE(hasStarted[number], true);
        if (tool.deviceInitialize)
            tool.deviceInitialize(number, event->device->info.architecture, event->device, lookUpNothing, NULL);
    } else if (event->kind == EVENT_IMAGE_UNLOAD && tool.deviceUnload) {
        tool.deviceUnload(number, event->library->serial);
    } else if (event->kind == EVENT_IMAGE_LOAD && event->isEnd && tool.deviceLoad) {
        tool.deviceLoad(number, libraryName(event->library), -1, NULL, event->size, (void *)event->host, NULL,
                        event->library->serial);
    }
}

/* The process is exiting, and libomp is about to finalize the tool. */
static void finalizeDevices(void)
{
    if (!__atomic_exchange_n(&isActive, false, __ATOMIC_SEQ_CST) || !tool.deviceFinalize)
        return;
    for (int number = 0; number < MAX_DEVICES; number++)
        if (LOAD(hasStarted[number]))
            tool.deviceFinalize(number);
}

static void tellTool(const Event *event)
{
    if (!LOAD(isActive))
        return;
    switch (event->kind) {
    case EVENT_CONSTRUCT:
        reportConstruct(event);
        break;
    case EVENT_ITEMS_RESOLVED:
        if ((tool.map || tool.mapEmi) && event->construct->kind != CONSTRUCT_UPDATE)
            reportMaps(event);
        break;
    case EVENT_MAP_CREATE:
    case EVENT_PRIVATE_CREATE:
    case EVENT_USER_ALLOC:
        reportStorage(event, true);
        break;
    case EVENT_MAP_REMOVE:
    case EVENT_PRIVATE_REMOVE:
    case EVENT_USER_FREE:
        reportStorage(event, false);
        break;
    case EVENT_COPY_TO_DEVICE:
    case EVENT_COPY_FROM_DEVICE:
    case EVENT_COPY_BETWEEN:
        reportCopy(event);
        break;
    case EVENT_ASSOCIATE:
    case EVENT_DISASSOCIATE:
        reportAssociation(event);
        break;
    case EVENT_LAUNCH:
        reportLaunch(event);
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
    STORE(isActive, wantsAny);
    if (wantsAny)
        addEventReader(tellTool, READS_ITEMS);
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
