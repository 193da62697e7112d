/* Stands in for the CPU plugin: a device with memory of its own, whose kernels run in another process.
 * All work is done at once, so queues and events are empty. */
#include "check/tool/buffers.h"
#include "check/tool/host.h"
#include "check/tool/order/hooks.h"
#include "support/loaded.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

struct FerryDevice {
    int number;
};

struct FerryModule {
    void *remote;
    uintptr_t home;                /* of its variables */
    const FerryHostCode *hostCode; /* while GCC's code is being loaded; null for an image */
    uintptr_t shift;
};

const FerryCore *core;
bool needsUnifiedMemory;
bool hasGccCode;
static const FerryPlugin *hostPlugin;
/* Null without libomp. */
static int (*getMaxTeams)(void), (*getTeamsThreadLimit)(void);

/* Null for the program itself, which the device process cannot load. */
static const char *libraryAt(const void *address)
{
    LoadedObject owner;
    return findLoadedObject((uintptr_t)address, &owner) && !owner.isProgram ? owner.path : NULL;
}

static FerryStatus start(const FerryCore *services, int *deviceCount)
{
    core = services;
    return hostPlugin->start(services, deviceCount);
}

static FerryStatus describeDevice(int ordinal, FerryDeviceInfo *info)
{
    TRY(hostPlugin->describeDevice(ordinal, info));
    info->hostAddressable = info->readsHostMemory = false;
    return FERRY_OK;
}

static FerryStatus askWithText(Message request, void *handle, const char *text)
{
    CHANNEL->handle = handle;
    if (snprintf(CHANNEL->text, TEXT_LIMIT, "%s", text) >= TEXT_LIMIT)
        return core->fail(FERRY_UNSUPPORTED, "`ferry check` takes no name longer than %d bytes", TEXT_LIMIT - 1);
    return ask(request);
}

/* Evaluates `work`, a status, with the device's lock. */
#define ON_DEVICE(work)                  \
    __extension__({                      \
        FerryStatus done = lockDevice(); \
        if (done == FERRY_OK) {          \
            done = (work);               \
            unlockDevice();              \
        }                                \
        done;                            \
    })

static FerryStatus startOnce(const char *pluginPath, const char *libomp)
{
    if (hasDeviceStarted())
        return FERRY_OK;
    /* The core would quietly take a device that cannot start for one that is absent. */
    if (startDeviceProcess(pluginPath) != FERRY_OK)
        exitWithFailure();
    startHostWatch();
    return libomp ? askWithText(ASK_LOAD_LIBRARY, NULL, libomp) : FERRY_OK;
}

static FerryStatus openDevice(int ordinal, const FerryDeviceSettings *settings, FerryDevice **device)
{
    (void)ordinal;
    const char *pluginPath = libraryAt((const void *)hostPlugin->start);
    const char *libomp = libraryAt(dlsym(RTLD_DEFAULT, "__kmpc_global_num_threads"));
    getMaxTeams = dlsym(RTLD_DEFAULT, "omp_get_max_teams");
    getTeamsThreadLimit = dlsym(RTLD_DEFAULT, "omp_get_teams_thread_limit");
    TRY(ON_DEVICE(startOnce(pluginPath, libomp)));
    *device = allocZeroed(1, sizeof **device);
    (*device)->number = settings->number;
    return FERRY_OK;
}

/* `ferry check` finds source lines in this copy. */
static FerryStatus saveImage(const FerryImage *image, char path[NAME_BYTES])
{
    snprintf(path, NAME_BYTES, "%s/image-XXXXXX", journalDirectory);
    struct rlimit fileSize;
    if (getrlimit(RLIMIT_FSIZE, &fileSize) == 0 && image->size > fileSize.rlim_cur)
        return core->fail(FERRY_FAILED, "the image has %zu bytes, which is more than `ulimit -f` allows", image->size);
    int descriptor = mkostemp(path, O_CLOEXEC);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    bool isWritten = file && fwrite(image->bytes, image->size, 1, file) == 1;
    if (!file || fclose(file) != 0 || !isWritten)
        return core->fail(FERRY_FAILED, "cannot write %s: %m", path);
    return FERRY_OK;
}

static FerryStatus loadRemotely(const FerryDevice *device, const char *path, FerryModule *module, char **missing)
{
    static const char lead[] = "undefined symbol: ";
    CHANNEL->number = device->number;
    const FerryHostCode *code = module->hostCode;
    CHANNEL->hostCode = code ? *code : (FerryHostCode){0};
    FerryStatus status = askWithText(code ? ASK_LOAD_HOST_CODE : ASK_LOAD_IMAGE, NULL, path);
    const char *symbol = status == FERRY_OK ? NULL : strstr(CHANNEL->text, lead);
    *missing = symbol ? strndup(symbol + strlen(lead), strcspn(symbol + strlen(lead), ", ")) : NULL;
    TRY(status);
    module->remote = CHANNEL->handle;
    if (!sizeOf(CHANNEL->range))
        return FERRY_OK;
    bool isNamedByHome = code && isAtHostAddresses(code, CHANNEL->address);
    enterChecker();
    module->home = addImageStorage(CHANNEL->range, isNamedByHome);
    leaveChecker();
    if (code)
        module->shift = isNamedByHome ? module->home - CHANNEL->range.begin : CHANNEL->address - code->begin;
    CHANNEL->address = module->home;
    return module->home ? ask(ASK_SHARE) : core->fail(FERRY_OUT_OF_MEMORY, "the image's variables are too large");
}

/* An image may count on libraries that only the program names, such as libm. The device loads just those. */
static FerryStatus loadWithLibraries(const FerryDevice *device, const char *path, FerryModule *module)
{
    for (const char *previous = NULL;;) {
        char *missing = NULL;
        FerryStatus status = ON_DEVICE(loadRemotely(device, path, module, &missing));
        const char *library = missing ? libraryAt(dlsym(RTLD_DEFAULT, missing)) : NULL;
        free(missing);
        if (!library || library == previous)
            return status;
        previous = library;
        TRY(ON_DEVICE(askWithText(ASK_LOAD_LIBRARY, NULL, library)));
    }
}

static FerryStatus loadImage(FerryDevice *device, const FerryImage *image, FerryModule **out)
{
    char path[NAME_BYTES];
    FerryModule module = {0};
    TRY(saveImage(image, path));
    TRY(loadWithLibraries(device, path, &module));
    *out = memcpy(allocZeroed(1, sizeof module), &module, sizeof module);
    return FERRY_OK;
}

static FerryStatus loadHostCode(FerryDevice *device, const FerryHostCode *code, FerryModule **out, uintptr_t *shift)
{
    FerryModule module = {.hostCode = code};
    TRY(loadWithLibraries(device, code->path, &module));
    enterChecker();
    if (module.home)
        followStatics(code->begin, module.shift);
    leaveChecker();
    module.hostCode = NULL;
    *shift = module.shift;
    *out = memcpy(allocZeroed(1, sizeof module), &module, sizeof module);
    return FERRY_OK;
}

static FerryStatus findFunction(FerryModule *module, uintptr_t host, FerryKernel **kernel)
{
    TRY(lockDevice());
    CHANNEL->address = host;
    FerryStatus status = askWithText(ASK_FIND_FUNCTION, module->remote, "");
    *kernel = CHANNEL->handle;
    unlockDevice();
    return status;
}

static int findRunningDevice(void)
{
    return -1;
}

static FerryStatus findVariable(FerryModule *module, const char *name, void **address, size_t *size)
{
    TRY(lockDevice());
    FerryStatus status = askWithText(ASK_FIND_GLOBAL, module->remote, name);
    *address = (void *)CHANNEL->range.begin;
    *size = sizeOf(CHANNEL->range);
    unlockDevice();
    return status;
}

static FerryStatus findKernel(FerryModule *module, const char *name, FerryKernel **kernel, uint32_t *maxThreads)
{
    TRY(lockDevice());
    FerryStatus status = askWithText(ASK_FIND_KERNEL, module->remote, name);
    *kernel = CHANNEL->handle;
    *maxThreads = 0;
    unlockDevice();
    return status;
}

static FerryStatus runWithWords(Message request, void *handle, const void *words, size_t size)
{
    if (size > sizeof CHANNEL->words)
        return core->fail(FERRY_UNSUPPORTED, "`ferry check` passes no more than %d words to device code", WORD_LIMIT);
    if (size)
        memcpy(CHANNEL->words, words, size);
    CHANNEL->handle = handle;
    fflush(stdout); /* device code prints through a buffer of its own */
    enterChecker();
    beforeKernel();
    beginKernelTrace();
    leaveChecker();
    TRY(ask(request));
    enterChecker();
    afterKernel();
    endKernelTrace();
    leaveChecker();
    return FERRY_OK;
}

static FerryStatus startModule(FerryModule *module, const FerryModuleSettings *settings)
{
    TRY(lockDevice());
    CHANNEL->settings = *settings;
    FerryStatus status = runWithWords(ASK_START, module->remote, settings->indirectCalls,
                                      settings->indirectCallCount * sizeof *settings->indirectCalls);
    unlockDevice();
    return status;
}

static FerryStatus stopModule(FerryModule *module)
{
    return ON_DEVICE(runWithWords(ASK_STOP, module->remote, NULL, 0));
}

static FerryStatus unloadImage(FerryModule *module)
{
    TRY(ON_DEVICE(askWithText(ASK_UNLOAD, module->remote, "")));
    enterChecker();
    if (module->home)
        removeImageStorage(module->home);
    leaveChecker();
    free(module);
    return FERRY_OK;
}

static FerryStatus launch(FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *request)
{
    TRY(lockDevice());
    CHANNEL->number = queue ? ((const FerryDevice *)queue)->number : 0;
    CHANNEL->launch = *request;
    CHANNEL->deviceCount = toolCore->options->hostDevices;
    CHANNEL->teams = (TeamsSettings){getMaxTeams ? getMaxTeams() : 0, getTeamsThreadLimit ? getTeamsThreadLimit() : 0};
    FerryStatus status =
        runWithWords(ASK_LAUNCH, kernel, request->arguments, request->argumentCount * sizeof *request->arguments);
    unlockDevice();
    return status;
}

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define DOES_NOTHING(name, ...)          \
    static FerryStatus name(__VA_ARGS__) \
    {                                    \
        return FERRY_OK;                 \
    }
DOES_NOTHING(finishQueue, FerryQueue *queue)
DOES_NOTHING(useEvent, FerryQueue *queue, FerryEvent *event)
DOES_NOTHING(waitEvent, FerryEvent *event)
DOES_NOTHING(lockHost, FerryDevice *device, void *address, size_t size)
DOES_NOTHING(unlockHost, FerryDevice *device, void *address)

static FerryStatus createQueue(FerryDevice *device, FerryQueue **queue)
{
    *queue = (FerryQueue *)device;
    return FERRY_OK;
}

static FerryStatus createEvent(FerryDevice *device, bool timed, FerryEvent **event)
{
    if (timed)
        return core->fail(FERRY_UNSUPPORTED, "the device of `ferry check` has no clock");
    *event = (FerryEvent *)device;
    return FERRY_OK;
}

static void getNativeHandles(FerryDevice *device, FerryQueue *queue, FerryNativeHandles *handles)
{
    *handles = (FerryNativeHandles){0};
}
#pragma GCC diagnostic pop
/* NOLINTEND(misc-unused-parameters) */

const FerryPlugin *standInFor(const FerryPlugin *original)
{
    static FerryPlugin plugin = {
        .abi = FERRY_PLUGIN_ABI,
        .start = start,
        .describeDevice = describeDevice,
        .openDevice = openDevice,
        .loadImage = loadImage,
        .findGlobal = findVariable,
        .findKernel = findKernel,
        .startModule = startModule,
        .stopModule = stopModule,
        .unloadImage = unloadImage,
        .loadHostCode = loadHostCode,
        .findFunction = findFunction,
        .findRunningDevice = findRunningDevice,
        .launch = launch,
        .createQueue = createQueue,
        .waitQueue = finishQueue,
        .pollQueue = finishQueue,
        .createEvent = createEvent,
        .recordEvent = useEvent,
        .queueAfterEvent = useEvent,
        .waitEvent = waitEvent,
        .lockHost = lockHost,
        .unlockHost = unlockHost,
        .getNativeHandles = getNativeHandles,
    };
    if (needsUnifiedMemory) {
        FETCH_ADD(counters->unifiedProcesses, 1);
        return original;
    }
    hostPlugin = original;
    addMemoryCalls(&plugin);
    plugin.checkImage = original->checkImage;
    return &plugin;
}
