#include "fixture.h"

#include "device/batch.h"
#include "device/exposure.h"
#include "mapping/loan.h"

DeviceCounts deviceCounts;
GccTraits nextTraits;

struct FerryQueue {
    VECTOR(FerryCopy) copies;
    size_t submitted;
    size_t done;
};

struct FerryEvent {
    FerryQueue *queue;
    size_t position;
};

static pthread_mutex_t driverLock = PTHREAD_MUTEX_INITIALIZER;

static Status openDevice(int ordinal, const FerryDeviceSettings *settings, FerryDevice **device)
{
    (void)ordinal;
    (void)settings;
    *device = NULL;
    return FERRY_OK;
}

static Status allocate(FerryDevice *device, FerryMemoryKind kind, size_t size, void **address)
{
    (void)device;
    if (kind == FERRY_MEMORY_DEVICE) {
        if (deviceCounts.byteLimit && LOAD(deviceCounts.liveBytes) + size > deviceCounts.byteLimit)
            return fail(FERRY_OUT_OF_MEMORY, "the stand-in is full");
        FETCH_ADD(deviceCounts.allocations, 1);
        FETCH_ADD(deviceCounts.liveBytes, size);
    }
    return posix_memalign(address, 256, size) == 0 ? FERRY_OK : FERRY_FAILED;
}

static Status release(FerryDevice *device, FerryMemoryKind kind, void *address, size_t size)
{
    (void)device;
    if (deviceCounts.duringRelease)
        deviceCounts.duringRelease();
    FETCH_ADD(deviceCounts.liveBytes, kind == FERRY_MEMORY_DEVICE ? -size : 0);
    free(address);
    return FERRY_OK;
}

static Status createQueue(FerryDevice *device, FerryQueue **queue)
{
    (void)device;
    *queue = allocZeroed(1, sizeof **queue);
    return FERRY_OK;
}

static void runUpTo(FerryQueue *queue, size_t position)
{
    for (; queue->done < position; queue->done++) {
        const FerryCopy *copy = &queue->copies.at[queue->copies.count - (queue->submitted - queue->done)];
        for (size_t row = 0; row < copy->rows; row++)
            memcpy((char *)copy->to + row * copy->toPitch, (const char *)copy->from + row * copy->fromPitch,
                   copy->width);
    }
    if (queue->done == queue->submitted)
        queue->copies.count = 0;
}

static Status waitQueue(FerryQueue *queue)
{
    pthread_mutex_lock(&driverLock);
    deviceCounts.waits++;
    runUpTo(queue, queue->submitted);
    void (*interlude)(void) = deviceCounts.downloads ? deviceCounts.afterNextDownload : NULL;
    if (interlude)
        deviceCounts.afterNextDownload = NULL;
    pthread_mutex_unlock(&driverLock);
    if (interlude)
        interlude();
    return FERRY_OK;
}

static Status queueCopy(FerryQueue *queue, const FerryCopy *copy, size_t *counter)
{
    pthread_mutex_lock(&driverLock);
    *PUSH(queue->copies) = *copy;
    queue->submitted++;
    ++*counter;
    pthread_mutex_unlock(&driverLock);
    return FERRY_OK;
}

static Status copyToDevice(FerryQueue *queue, const FerryCopy *copy)
{
    return queueCopy(queue, copy, &deviceCounts.uploads);
}

static Status copyFromDevice(FerryQueue *queue, const FerryCopy *copy)
{
    return queueCopy(queue, copy, &deviceCounts.downloads);
}

static Status createEvent(FerryDevice *device, bool timed, FerryEvent **event)
{
    (void)device;
    (void)timed;
    *event = allocZeroed(1, sizeof **event);
    return FERRY_OK;
}

static Status recordEvent(FerryQueue *queue, FerryEvent *event)
{
    pthread_mutex_lock(&driverLock);
    *event = (FerryEvent){queue, queue->submitted};
    pthread_mutex_unlock(&driverLock);
    return FERRY_OK;
}

static Status waitEvent(FerryEvent *event)
{
    pthread_mutex_lock(&driverLock);
    runUpTo(event->queue, event->position);
    pthread_mutex_unlock(&driverLock);
    return FERRY_OK;
}

static Status queueAfterEvent(FerryQueue *queue, FerryEvent *event)
{
    (void)queue;
    return waitEvent(event);
}

static bool isPinned(FerryDevice *device, const void *address, size_t size)
{
    (void)device;
    (void)address;
    (void)size;
    return false;
}

static bool isDriverMemory(FerryDevice *device, const void *address)
{
    return isPinned(device, address, 1);
}

static Status launchNothing(FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *launch)
{
    (void)queue, (void)kernel, (void)launch;
    return FERRY_OK;
}

static const FerryPlugin standIn = {
    .openDevice = openDevice,
    .allocate = allocate,
    .release = release,
    .createQueue = createQueue,
    .waitQueue = waitQueue,
    .copyToDevice = copyToDevice,
    .copyFromDevice = copyFromDevice,
    .createEvent = createEvent,
    .recordEvent = recordEvent,
    .queueAfterEvent = queueAfterEvent,
    .waitEvent = waitEvent,
    .isPinned = isPinned,
    .isDriverMemory = isDriverMemory,
    .launch = launchNothing,
};

MappingTable *createTable(DeviceStyle style)
{
    deviceCounts = (DeviceCounts){0};
    nextTraits = (GccTraits){0};
    readOptions();
    Device *device = allocCacheLines(sizeof *device);
    device->plugin = &standIn;
    device->info.hostAddressable = style == DEVICE_IMMEDIATE;
    device->info.memoryBytes = 512 * MIB;
    assert_int_equal(startDevice(device), FERRY_OK);
    MappingTable *table = allocCacheLines(sizeof *table);
    initTable(table, device);
    return table;
}

int setUpImmediate(void **state)
{
    *state = createTable(DEVICE_IMMEDIATE);
    return 0;
}

int setUpQueued(void **state)
{
    *state = createTable(DEVICE_QUEUED);
    return 0;
}

Construct *describeConstruct(MappingTable *table, ConstructKind kind, const Clause *clauses, size_t count)
{
    Construct *construct = takeConstruct(kind, table);
    construct->gcc = nextTraits;
    for (const Clause *clause = clauses; clause < clauses + count; clause++) {
        uintptr_t begin = (uintptr_t)clause->begin;
        uintptr_t pointer = (uintptr_t)clause->pointer;
        uintptr_t base = pointer ? *(uintptr_t *)pointer : begin;
        uint32_t item = addItem(construct, begin, clause->size, base, NULL, clause->flags);
        if (pointer && (kind <= CONSTRUCT_ENTER_DATA || isOpenAcc(construct))) {
            AttachRule counted = kind <= CONSTRUCT_ENTER_DATA ? ATTACH_COUNTED
                                 : clause->flags & MAP_DELETE ? DETACH_FULLY
                                                              : DETACH_ONCE;
            uint32_t holder = addItem(construct, pointer, sizeof(void *), pointer, NULL, MAP_LOOKUP);
            *PUSH(construct->attaches) =
                (AttachItem){pointer, base, holder, item, isOpenAcc(construct) ? counted : ATTACH_ALWAYS};
        }
    }
    assert_int_equal(takeQueueForConstruct(table->device, &construct->queue), FERRY_OK);
    return construct;
}

void closeConstruct(Construct *construct)
{
    returnQueue(construct->queue);
    returnConstruct(construct);
}

Status runDirective(MappingTable *table, ConstructKind kind, const Clause *clauses, size_t count)
{
    Construct *construct = describeConstruct(table, kind, clauses, count);
    Status status = kind == CONSTRUCT_UPDATE      ? updateData(construct)
                    : kind == CONSTRUCT_EXIT_DATA ? exitData(construct)
                                                  : enterConstruct(construct);
    if (kind == CONSTRUCT_ENTER_DATA && status == FERRY_OK)
        status = finishEntry(construct);
    closeConstruct(construct);
    return status;
}

Construct *beginRegion(MappingTable *table, const Clause *clauses, size_t count)
{
    Construct *construct = describeConstruct(table, CONSTRUCT_TARGET, clauses, count);
    assert_int_equal(enterConstruct(construct), FERRY_OK);
    if (!construct->queue->isImmediate) { /* a kernel would follow the uploads */
        assert_int_equal(flushCopies(construct->queue), FERRY_OK);
        pthread_mutex_lock(&driverLock);
        runUpTo(construct->queue->handle, construct->queue->handle->submitted);
        pthread_mutex_unlock(&driverLock);
        construct->queue->isBusy = true;
    }
    return construct;
}

Status endRegion(Construct *construct)
{
    Status status = leaveRegion(construct);
    closeConstruct(construct);
    return status;
}

Status endRecalledRegion(MappingTable *table, const Clause *clauses, size_t count)
{
    Construct *construct = describeConstruct(table, CONSTRUCT_EXIT_DATA, clauses, count);
    adoptLoan(construct);
    return endRegion(construct);
}

void *onDevice(MappingTable *table, const void *host)
{
    beginExposure(findDeviceAddress(table, (uintptr_t)host));
    assert_int_equal(settleDevice(table->device), FERRY_OK);
    return (void *)findDeviceAddress(table, (uintptr_t)host);
}
