/* Interop objects, which hand a device's context and a queue of its own to other libraries. */
#include "routines/tasks.h"
#include "runtime/execute.h"

typedef struct Interop Interop;
typedef void CompletionFunction(Interop *interop, void *data);

typedef struct {
    CompletionFunction *function;
    void *data;
} Completion;

struct Interop {
    Device *device;
    Queue *queue; /* null unless it was asked for */
    FerryNativeHandles handles;
    VECTOR(Completion) completions;
    int ownerThread; /* of an implicit one */
    LIST_ENTRY(Interop) amongImplicit;
};

/* The interface for OpenMP 6.0. No compiler emits it yet. */
typedef struct {
    uint32_t version;
    uint32_t flags;
    int32_t thread;
} InteropContext;

typedef struct {
    int32_t count;
    int32_t unaliasedCount;
    Dependence *dependences;
    Dependence *unaliased;
} DependenceLists;

enum { CONTEXT_IMPLICIT = 0x1, TYPE_60_TARGETSYNC = 1 };

enum {
    PROPERTY_RUNTIME = -1,
    PROPERTY_RUNTIME_NAME = -2,
    PROPERTY_VENDOR = -3,
    PROPERTY_VENDOR_NAME = -4,
    PROPERTY_DEVICE_NUMBER = -5,
    PROPERTY_PLATFORM = -6,
    PROPERTY_DEVICE = -7,
    PROPERTY_CONTEXT = -8,
    PROPERTY_QUEUE = -9,
};

enum {
    RESULT_NO_VALUE = 1,
    RESULT_SUCCESS = 0,
    RESULT_EMPTY = -1,
    RESULT_OUT_OF_RANGE = -2,
    RESULT_IS_INT = -3,
    RESULT_IS_POINTER = -4,
    RESULT_IS_STRING = -5,
    RESULT_OTHER = -6,
};

/* By the negated property. */
static const struct {
    const char *name;
    int type;
} properties[] = {
    {NULL, 0},
    {"fr_id", RESULT_IS_INT},
    {"fr_name", RESULT_IS_STRING},
    {"vendor", RESULT_IS_INT},
    {"vendor_name", RESULT_IS_STRING},
    {"device_num", RESULT_IS_INT},
    {"platform", RESULT_IS_POINTER},
    {"device", RESULT_IS_POINTER},
    {"device_context", RESULT_IS_POINTER},
    {"targetsync", RESULT_IS_POINTER},
};

/* The numbers are from the OpenMP Additional Definitions. A CPU device has no foreign runtime. */
static const struct {
    intptr_t runtime;
    const char *runtimeName;
    intptr_t vendor;
    const char *vendorName;
    const char *handleTypes[3]; /* device, context, queue */
} vendors[] = {
    [FERRY_VENDOR_CPU] = {0, NULL, 0, "unknown", {NULL, NULL, NULL}},
    [FERRY_VENDOR_NVIDIA] = {2, "cuda_driver", 11, "nvidia", {"CUdevice", "CUcontext", "CUstream"}},
    [FERRY_VENDOR_AMD] = {7, "hsa", 1, "amd", {"hsa_agent_t *", NULL, "hsa_queue_t *"}},
};

DEFINE_LOCK(implicitLock, RANK_LEAF, NULL);
static LIST_HEAD(, Interop) implicitInterops;

static Interop *createInterop(int64_t number, bool hasQueue, const char *routine)
{
    if (countTargets() == 0)
        return NULL;
    Device *device = requireDevice(number == DEFAULT_DEVICE ? defaultDeviceNumber() : (int)number, routine);
    if (!device)
        return NULL;
    Interop *interop = resizeArray(NULL, 1, sizeof *interop);
    *interop = (Interop){.device = device};
    if (hasQueue && takeQueue(device, &interop->queue) != FERRY_OK)
        abandonRoutine(routine);
    if (device->plugin->getNativeHandles)
        device->plugin->getNativeHandles(device->handle, hasQueue ? interop->queue->handle : NULL, &interop->handles);
    return interop;
}

/* nowait is allowed to wait, and does: the tasks that follow must not start before the foreign work ends. */
static void finishForeignWork(Interop *interop, const char *routine)
{
    if (interop->queue && !interop->queue->isImmediate) {
        interop->queue->isBusy = true;
        if (finishQueue(interop->queue) != FERRY_OK)
            abandonRoutine(routine);
    }
    for (size_t at = 0; at < interop->completions.count; at++)
        interop->completions.at[at].function(interop, interop->completions.at[at].data);
    interop->completions.count = 0;
}

static void destroyInterop(Interop *interop, const char *routine)
{
    finishForeignWork(interop, routine);
    if (interop->queue)
        returnQueue(interop->queue);
    free(interop->completions.at);
    free(interop);
}

/* Clang reports init(target, targetsync) as plain target, so every object gets a queue. */
ENTRY_POINT(void __tgt_interop_init(const Ident *ident, int32_t thread, Interop **object, int32_t type, int32_t number,
                                    int32_t count, Dependence *dependences))
{
    (void)thread;
    (void)type;
    awaitDependences(ident, count, dependences);
    *object = createInterop(number, true, "interop init");
}

ENTRY_POINT(void __tgt_interop_use(const Ident *ident, int32_t thread, Interop **object, int32_t number, int32_t count,
                                   Dependence *dependences))
{
    (void)thread;
    (void)number;
    awaitDependences(ident, count, dependences);
    if (*object)
        finishForeignWork(*object, "interop use");
}

ENTRY_POINT(void __tgt_interop_destroy(const Ident *ident, int32_t thread, Interop **object, int32_t number,
                                       int32_t count, Dependence *dependences))
{
    (void)thread;
    (void)number;
    awaitDependences(ident, count, dependences);
    if (*object)
        destroyInterop(*object, "interop destroy");
    *object = NULL;
}

static void awaitLists(const Ident *ident, const DependenceLists *lists)
{
    if (lists) {
        awaitDependences(ident, lists->count, lists->dependences);
        awaitDependences(ident, lists->unaliasedCount, lists->unaliased);
    }
}

/* Only its own thread uses an implicit object, and none is ever destroyed. `after` may be null. */
static Interop *findImplicit(int thread, const Interop *after)
{
    lock(&implicitLock);
    Interop *interop = after ? LIST_NEXT(after, amongImplicit) : LIST_FIRST(&implicitInterops);
    while (interop && interop->ownerThread != thread)
        interop = LIST_NEXT(interop, amongImplicit);
    unlock(&implicitLock);
    return interop;
}

static Interop *getImplicit(int64_t number, int thread, const char *routine)
{
    if (number == DEFAULT_DEVICE)
        number = defaultDeviceNumber();
    Interop *interop = NULL;
    while ((interop = findImplicit(thread, interop)))
        if (interop->device->number == number)
            return interop;
    interop = createInterop(number, true, routine);
    if (interop) {
        interop->ownerThread = thread;
        lock(&implicitLock);
        LIST_INSERT_HEAD(&implicitInterops, interop, amongImplicit);
        unlock(&implicitLock);
    }
    return interop;
}

/* Each device has one foreign runtime, so preferences change nothing. */
ENTRY_POINT(Interop *__tgt_interop_get(const Ident *ident, int32_t type, int64_t number, int32_t preferenceCount,
                                       const void *preferences, const InteropContext *context,
                                       const DependenceLists *lists))
{
    (void)preferenceCount;
    (void)preferences;
    awaitLists(ident, lists);
    if (context->flags & CONTEXT_IMPLICIT)
        return getImplicit(number, context->thread, __func__);
    return createInterop(number, type == TYPE_60_TARGETSYNC, __func__);
}

ENTRY_POINT(int __tgt_interop_use60(const Ident *ident, Interop *interop, const InteropContext *context,
                                    const DependenceLists *lists))
{
    (void)context;
    awaitLists(ident, lists);
    if (interop)
        finishForeignWork(interop, __func__);
    return interop ? 0 : -1;
}

ENTRY_POINT(int __tgt_interop_release(const Ident *ident, Interop *interop, const InteropContext *context,
                                      const DependenceLists *lists))
{
    (void)context;
    awaitLists(ident, lists);
    if (interop)
        (interop->amongImplicit.le_prev ? finishForeignWork : destroyInterop)(interop, __func__);
    return interop ? 0 : -1;
}

/* libomp calls this at its barriers and taskwaits. */
ENTRY_POINT(void __tgt_target_sync(const Ident *ident, int thread))
{
    (void)ident;
    if (LOAD(implicitInterops.lh_first))
        for (Interop *interop = NULL; (interop = findImplicit(thread, interop));)
            finishForeignWork(interop, __func__);
}

ENTRY_POINT(int ompx_interop_add_completion_callback(Interop *interop, CompletionFunction *function, void *data))
{
    if (!interop || !function)
        return RESULT_OTHER;
    *PUSH(interop->completions) = (Completion){function, data};
    return RESULT_SUCCESS;
}

static bool isProperty(int property)
{
    return property < 0 && property >= PROPERTY_QUEUE;
}

static bool readProperty(const Interop *interop, int property, intptr_t *value)
{
    FerryVendor vendor = interop->device->info.vendor;
    const intptr_t values[] = {0,
                               vendors[vendor].runtime,
                               (intptr_t)vendors[vendor].runtimeName,
                               vendors[vendor].vendor,
                               (intptr_t)vendors[vendor].vendorName,
                               interop->device->number,
                               0,
                               (intptr_t)interop->handles.device,
                               (intptr_t)interop->handles.context,
                               (intptr_t)interop->handles.queue};
    *value = values[-property];
    /* CUDA's first device is 0. */
    return *value || property == PROPERTY_VENDOR || property == PROPERTY_DEVICE_NUMBER ||
           (property == PROPERTY_DEVICE && vendor == FERRY_VENDOR_NVIDIA);
}

static intptr_t getProperty(const Interop *interop, int property, int type, int *result)
{
    intptr_t value = 0;
    int outcome = RESULT_SUCCESS;
    if (!interop)
        outcome = RESULT_EMPTY;
    else if (!isProperty(property))
        outcome = RESULT_OUT_OF_RANGE;
    /* A CUdevice is an integer, but programs written for LLVM's runtime ask for it as a pointer. */
    else if (type != properties[-property].type && !(type == RESULT_IS_INT && property == PROPERTY_DEVICE &&
                                                     interop->device->info.vendor == FERRY_VENDOR_NVIDIA))
        outcome = properties[-property].type;
    else if (!readProperty(interop, property, &value))
        outcome = RESULT_NO_VALUE;
    if (result)
        *result = outcome;
    return value;
}

ENTRY_POINT(intptr_t omp_get_interop_int(const Interop *interop, int property, int *result))
{
    return getProperty(interop, property, RESULT_IS_INT, result);
}

ENTRY_POINT(void *omp_get_interop_ptr(const Interop *interop, int property, int *result))
{
    return (void *)getProperty(interop, property, RESULT_IS_POINTER, result);
}

ENTRY_POINT(const char *omp_get_interop_str(const Interop *interop, int property, int *result))
{
    return (const char *)getProperty(interop, property, RESULT_IS_STRING, result);
}

ENTRY_POINT(const char *omp_get_interop_name(const Interop *interop, int property))
{
    (void)interop;
    return isProperty(property) ? properties[-property].name : NULL;
}

ENTRY_POINT(const char *omp_get_interop_type_desc(const Interop *interop, int property))
{
    if (!interop || !isProperty(property) || property == PROPERTY_PLATFORM)
        return NULL;
    if (property <= PROPERTY_DEVICE)
        return vendors[interop->device->info.vendor].handleTypes[PROPERTY_DEVICE - property];
    return properties[-property].type == RESULT_IS_INT ? "int" : "const char *";
}

ENTRY_POINT(const char *omp_get_interop_rc_desc(const Interop *interop, int result))
{
    static const char *const texts[] = {"the property has no value here", "success",
                                        "the object is omp_interop_none", "there is no such property",
                                        "the property is an integer",     "the property is a pointer",
                                        "the property is a string",       "another error"};
    (void)interop;
    return result <= RESULT_NO_VALUE && result >= RESULT_OTHER ? texts[RESULT_NO_VALUE - result] : NULL;
}

/* Ferry defines none beyond the standard's. */
ENTRY_POINT(int omp_get_num_interop_properties(const Interop *interop))
{
    (void)interop;
    return 0;
}
