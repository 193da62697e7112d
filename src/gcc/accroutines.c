/* OpenACC's routines for data and queues. Fortran's are in libgomp, and call these. */
#include "abi/exports.h"
#include "device/async.h"
#include "device/direct.h"
#include "device/transfer.h"
#include "gcc/calls.h"
#include "gcc/naming.h"
#include "gcc/openacc.h"
#include "mapping/openacc.h"

#define CALLER __builtin_return_address(0)

void *omp_target_alloc(size_t size, int number);
void omp_target_free(void *address, int number);

/* As a directive with one item. Returns the target, which is null for the host. */
static Target *runRoutine(const char *routine, const void *callSite, ConstructKind kind, uint16_t itemKind, void *host,
                          size_t size, int queue)
{
    Target *target = requireAccTarget(routine, callSite);
    Directive directive = {
        {.kind = kind, .callSite = callSite}, accTraits(queue, routine), {1, &host, &size, &itemKind, NULL}};
    if (target)
        runGccData(&directive, target, 0);
    return target;
}

/* Each has a synchronous and an asynchronous form. */
#define DEFINE_DATA_ROUTINES(name, kind, itemKind)                             \
    static void name##Now(void *host, size_t size)                             \
    {                                                                          \
        runRoutine(#name, CALLER, kind, itemKind, host, size, ACC_ASYNC_SYNC); \
    }                                                                          \
    SERVE(name, name##Now);                                                    \
    DEFINE_ASYNC_ROUTINE(name, kind, itemKind)

#define DEFINE_ASYNC_ROUTINE(name, kind, itemKind)                             \
    static void name##Later(void *host, size_t size, int queue)                \
    {                                                                          \
        runRoutine(#name "_async", CALLER, kind, itemKind, host, size, queue); \
    }                                                                          \
    SERVE(name##_async, name##Later)

#define DEFINE_POINTER_ROUTINES(name, kind, itemKind)                          \
    static void name##Now(void *pointer)                                       \
    {                                                                          \
        runRoutine(#name, CALLER, kind, itemKind, pointer, 0, ACC_ASYNC_SYNC); \
    }                                                                          \
    SERVE(name, name##Now);                                                    \
    static void name##Later(void *pointer, int queue)                          \
    {                                                                          \
        runRoutine(#name "_async", CALLER, kind, itemKind, pointer, 0, queue); \
    }                                                                          \
    SERVE(name##_async, name##Later)

DEFINE_ASYNC_ROUTINE(acc_copyin, CONSTRUCT_ENTER_DATA, KIND_TO);
DEFINE_ASYNC_ROUTINE(acc_create, CONSTRUCT_ENTER_DATA, KIND_ALLOC);
DEFINE_DATA_ROUTINES(acc_copyout, CONSTRUCT_EXIT_DATA, KIND_FROM);
DEFINE_DATA_ROUTINES(acc_copyout_finalize, CONSTRUCT_EXIT_DATA, KIND_FROM | KIND_FORCED);
DEFINE_DATA_ROUTINES(acc_delete, CONSTRUCT_EXIT_DATA, KIND_RELEASE);
DEFINE_DATA_ROUTINES(acc_delete_finalize, CONSTRUCT_EXIT_DATA, KIND_DELETE);
DEFINE_DATA_ROUTINES(acc_update_device, CONSTRUCT_UPDATE, KIND_TO | KIND_FORCED);
DEFINE_DATA_ROUTINES(acc_update_self, CONSTRUCT_UPDATE, KIND_FROM | KIND_FORCED);
DEFINE_POINTER_ROUTINES(acc_attach, CONSTRUCT_ENTER_DATA, KIND_ATTACH);
DEFINE_POINTER_ROUTINES(acc_detach, CONSTRUCT_EXIT_DATA, KIND_DETACH);
DEFINE_POINTER_ROUTINES(acc_detach_finalize, CONSTRUCT_EXIT_DATA, KIND_DETACH | KIND_FORCED);

static void *deviceAddressIn(Target *target, void *host)
{
    return target && host ? (void *)exposeDeviceAddress(target, (uintptr_t)host) : host;
}

static void *copyIn(void *host, size_t size)
{
    return deviceAddressIn(runRoutine("acc_copyin", CALLER, CONSTRUCT_ENTER_DATA, KIND_TO, host, size, ACC_ASYNC_SYNC),
                           host);
}
SERVE(acc_copyin, copyIn);
SERVE(acc_pcopyin, copyIn);
SERVE(acc_present_or_copyin, copyIn);

static void *create(void *host, size_t size)
{
    return deviceAddressIn(
        runRoutine("acc_create", CALLER, CONSTRUCT_ENTER_DATA, KIND_ALLOC, host, size, ACC_ASYNC_SYNC), host);
}
SERVE(acc_create, create);
SERVE(acc_pcreate, create);
SERVE(acc_present_or_create, create);

static void *getDevicePointer(void *host)
{
    return deviceAddressIn(requireAccTarget("acc_deviceptr", CALLER), host);
}
SERVE(acc_deviceptr, getDevicePointer);

static void *getHostPointer(void *device)
{
    Target *target = requireAccTarget("acc_hostptr", CALLER);
    return target ? (void *)findHostAddress(&target->table, (uintptr_t)device) : device;
}
SERVE(acc_hostptr, getHostPointer);

static int isPresent(void *host, size_t size)
{
    Target *target = requireAccTarget("acc_is_present", CALLER);
    return host && (!target || isWhollyPresent(&target->table, (Range){(uintptr_t)host, (uintptr_t)host + size}));
}
SERVE(acc_is_present, isPresent);

static int numberOf(const Target *target)
{
    return target ? target->device.number : INITIAL_DEVICE;
}

static void *allocate(size_t size)
{
    return omp_target_alloc(size, numberOf(requireAccTarget("acc_malloc", CALLER)));
}
SERVE(acc_malloc, allocate);

/* For a routine that acts at once on what asynchronous work may be using. */
static Target *requireIdleTarget(const char *routine, const void *callSite)
{
    Target *target = requireAccTarget(routine, callSite);
    if (target)
        awaitAsync(&target->device, ALL_QUEUES, NO_QUEUE);
    NOTE_ROUTINE_CALL(findProgramsCall(callSite));
    return target;
}

static void release(void *device)
{
    omp_target_free(device, numberOf(requireIdleTarget("acc_free", CALLER)));
}
SERVE(acc_free, release);

static void mapData(void *host, void *device, size_t size)
{
    Target *target = requireIdleTarget("acc_map_data", CALLER);
    Range range = {(uintptr_t)host, (uintptr_t)host + size};
    Status status = !host || !device || range.end <= range.begin
                        ? fail(FERRY_FAILED, "%zu bytes at %p cannot be mapped to %p", size, host, device)
                    : target ? associatePtr(&target->table, range, (uintptr_t)device, ORIGIN_ASSOCIATED, NULL)
                             : FERRY_OK;
    if (status != FERRY_OK)
        abandonRoutine("acc_map_data");
}
SERVE(acc_map_data, mapData);

static void unmapData(void *host)
{
    Target *target = requireIdleTarget("acc_unmap_data", CALLER);
    if (target && disassociatePtr(&target->table, (uintptr_t)host, ORIGIN_ASSOCIATED) != FERRY_OK)
        abandonRoutine("acc_unmap_data");
}
SERVE(acc_unmap_data, unmapData);

enum { TO_DEVICE = 1, FROM_DEVICE = 2 };

static Status copyOnQueue(Device *device, int number, unsigned sides, uintptr_t to, uintptr_t from, size_t size)
{
    Queue *queue;
    TRY(takeAsyncQueue(device, number, &queue));
    if (queue->isAsync && sides == TO_DEVICE) {
        uploadLater(queue, to, from, size, false);
    } else if (queue->isAsync) {
        (sides == FROM_DEVICE ? downloadLater : copyLater)(queue, to, from, size);
    } else if (sides == TO_DEVICE) {
        submitData(queue, to, from, size, to + size);
    } else if (sides == FROM_DEVICE) {
        retrieveData(queue, to, from, size, from + size);
    } else {
        queue->isBusy = true;
        TRY(device->plugin->copyBetween(queue->handle, device->handle,
                                        &(FerryCopy){(void *)to, (const void *)from, size, 1, 0, 0}));
    }
    TRY(finishQueue(queue));
    returnQueue(queue);
    return FERRY_OK;
}

static void copyMemory(const char *routine, const void *callSite, unsigned sides, void *to, const void *from,
                       size_t size, int number)
{
    bool isAsync = accTraits(number, routine).isAsync;
    Target *target = requireAccTarget(routine, callSite);
    Device *device = target ? &target->device : NULL;
    if (size == 0)
        return;
    if (!to || !from) {
        fail(FERRY_FAILED, "a pointer is null");
        abandonRoutine(routine);
    }
    Status status;
    /* A reader that times or checks each step sees only the copies that are made at once. */
    if (isAsync && device && !READERS_NEED(NEEDS_EVERY_STEP)) {
        status = copyOnQueue(device, number, sides, (uintptr_t)to, (uintptr_t)from, size);
    } else {
        requireIdleTarget(routine, callSite);
        Section section = {.to = (uintptr_t)to, .from = (uintptr_t)from, .elementSize = size};
        if (isAsync && device)
            EMIT(.kind = EVENT_ASYNC_COPY, .device = device, .value = (uintptr_t)number);
        status = copySection(sides & TO_DEVICE ? device : NULL, sides & FROM_DEVICE ? device : NULL, &section);
        if (isAsync && device)
            EMIT(.kind = EVENT_ASYNC_COPY, .device = device, .value = (uintptr_t)NO_QUEUE);
    }
    if (status != FERRY_OK)
        abandonRoutine(routine);
}

#define DEFINE_COPY_ROUTINES(name, sides)                                       \
    static void name##Now(void *to, const void *from, size_t size)              \
    {                                                                           \
        copyMemory(#name, CALLER, sides, to, from, size, ACC_ASYNC_SYNC);       \
    }                                                                           \
    SERVE(name, name##Now);                                                     \
    static void name##Later(void *to, const void *from, size_t size, int queue) \
    {                                                                           \
        copyMemory(#name "_async", CALLER, sides, to, from, size, queue);       \
    }                                                                           \
    SERVE(name##_async, name##Later)

DEFINE_COPY_ROUTINES(acc_memcpy_to_device, TO_DEVICE);
DEFINE_COPY_ROUTINES(acc_memcpy_from_device, FROM_DEVICE);
DEFINE_COPY_ROUTINES(acc_memcpy_device, TO_DEVICE | FROM_DEVICE);

static int checkedQueue(int number)
{
    return accTraits(number, NULL).asyncQueue;
}

static void waitForOne(int awaited)
{
    waitForAccQueue(requireAccTarget("acc_wait", CALLER), checkedQueue(awaited), NO_QUEUE, CALLER);
}
SERVE(acc_wait, waitForOne);
SERVE(acc_async_wait, waitForOne);

static void waitForAll(void)
{
    waitForAccQueue(requireAccTarget("acc_wait_all", CALLER), ALL_QUEUES, NO_QUEUE, CALLER);
}
SERVE(acc_wait_all, waitForAll);
SERVE(acc_async_wait_all, waitForAll);

static void queueAfterOne(int awaited, int waiting)
{
    waitForAccQueue(requireAccTarget("acc_wait_async", CALLER), checkedQueue(awaited), checkedQueue(waiting), CALLER);
}
SERVE(acc_wait_async, queueAfterOne);

static void queueAfterAll(int waiting)
{
    waitForAccQueue(requireAccTarget("acc_wait_all_async", CALLER), ALL_QUEUES, checkedQueue(waiting), CALLER);
}
SERVE(acc_wait_all_async, queueAfterAll);

/* A test that succeeds orders the host after the queue, as a wait does. */
static int testQueue(const char *routine, const void *callSite, int number)
{
    Target *target = requireAccTarget(routine, callSite);
    bool isDone = !target || number == NO_QUEUE || isAsyncDone(&target->device, number);
    if (isDone && OBSERVING)
        waitForAccQueue(target, number, NO_QUEUE, callSite);
    return isDone;
}

static int testOne(int number)
{
    return testQueue("acc_async_test", CALLER, checkedQueue(number));
}
SERVE(acc_async_test, testOne);

static int testAll(void)
{
    return testQueue("acc_async_test_all", CALLER, ALL_QUEUES);
}
SERVE(acc_async_test_all, testAll);
