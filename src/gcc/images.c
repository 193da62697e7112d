#include "gcc/images.h"

#include "gcc/acctypes.h"
#include "gcc/objects.h"
#include "runtime/gccmodule.h"
#include "support/libgomp.h"
#include "support/loaded.h"
#include "support/log.h"

#include <dlfcn.h>

DEFINE_LOCK(imageLock, RANK_SETUP, NULL);  /* guards changes to the rest */
static VECTOR(Library *) waitingLibraries; /* until the choice is made */
static unsigned imageTypes;                /* a bit for each */
static bool hasNewerNvptx;
static Runner runner;

int acc_get_num_devices(int type);

static bool hasImageFor(int type, PluginKind plugin)
{
    return options.offload != OFFLOAD_DISABLED && (LOAD(imageTypes) >> type & 1) && (options.plugins >> plugin & 1);
}

static bool canLibgompRun(int type, PluginKind plugin)
{
    return hasImageFor(type, plugin) && LIBGOMP(acc_get_num_devices)(type) > 0;
}

/* `reason` is set for libgomp. */
static Runner chooseRunner(const char **reason)
{
    if (hasImageFor(ACC_DEVICE_NVIDIA, PLUGIN_CUDA) && !LOAD(hasNewerNvptx) && hasDevices(PLUGIN_CUDA))
        return RUNNER_NVIDIA;
    if (canLibgompRun(ACC_DEVICE_NVIDIA, PLUGIN_CUDA))
        *reason = LOAD(hasNewerNvptx)
                      ? "its code for NVIDIA GPUs is from GCC 13 or later, and Ferry loads only GCC 12's"
                      : "Ferry's CUDA plugin finds no GPU";
    else if (canLibgompRun(ACC_DEVICE_RADEON, PLUGIN_AMDGPU))
        *reason = "Ferry does not load GCC's code for AMD GPUs";
    return *reason ? RUNNER_LIBGOMP : RUNNER_CPU_DEVICE;
}

Runner findRunner(void)
{
    if (LIKELY(LOAD(runner) != RUNNER_UNDECIDED))
        return LOAD(runner);
    const char *reason = NULL;
    Runner chosen = chooseRunner(&reason);
    if (chosen != RUNNER_LIBGOMP)
        findFirstObjects(chosen == RUNNER_CPU_DEVICE);
    lock(&imageLock);
    bool isFirst = runner == RUNNER_UNDECIDED;
    if (isFirst && chosen == RUNNER_NVIDIA)
        FOR_EACH (library, waitingLibraries)
            registerHostCode(*library);
    if (isFirst)
        STORE(runner, chosen);
    unlock(&imageLock);
    if (isFirst && reason)
        say("libgomp runs the program: %s; FERRY_PLUGINS=host chooses Ferry's CPU device", reason);
    return LOAD(runner);
}

static Library *createLibrary(const GccHostTable *hostTable, const NvptxCode *code)
{
    LoadedObject owner;
    bool isShared = findLoadedObject((uintptr_t)code, &owner) && !owner.isProgram;
    /* No other object may come to have its addresses. */
    if (isShared)
        dlopen(owner.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    Library *library = allocZeroed(1, sizeof *library);
    library->path = copyText(isShared ? owner.path : "");
    library->extent = owner.extent;
    library->listsVariables = true;
    readNvptxImage(hostTable, code, &library->contents);
    return library;
}

static COLD _Noreturn void refuseLateImage(const char *problem)
{
    fail(FERRY_UNSUPPORTED, "a library that is being loaded has %s", problem);
    addAdvice(FERRY_UNSUPPORTED, "load it earlier, or choose the CPU device with FERRY_PLUGINS=host");
    exitWithFailure();
}

void noteGpuImage(unsigned version, const void *hostTable, int type, const void *image)
{
    bool isNvptx = type == ACC_DEVICE_NVIDIA;
    Library *library = isNvptx && version == NVPTX_IMAGE_VERSION ? createLibrary(hostTable, image) : NULL;
    lock(&imageLock);
    STORE(imageTypes, imageTypes | 1U << (unsigned)type % 32);
    STORE(hasNewerNvptx, hasNewerNvptx || (isNvptx && !library));
    Runner current = runner;
    if (library && current == RUNNER_NVIDIA)
        registerHostCode(library);
    else if (library)
        *PUSH(waitingLibraries) = library;
    unlock(&imageLock);
    if (current == RUNNER_NVIDIA && isNvptx && !library)
        refuseLateImage("code from GCC 13 or later, which only libgomp runs on a GPU, but Ferry has begun to use that");
    if (current == RUNNER_CPU_DEVICE && chooseRunner(&(const char *){NULL}) != RUNNER_CPU_DEVICE)
        refuseLateImage("GCC's code for this machine's GPU, but the program has begun to use the CPU device");
}
