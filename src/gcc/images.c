#include "gcc/images.h"

#include "gcc/acctypes.h"
#include "gcc/objects.h"
#include "observe/event.h"
#include "runtime/gccmodule.h"
#include "support/imports.h"
#include "support/libgomp.h"
#include "support/log.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define CPU_ADVICE "; FERRY_PLUGINS=host chooses Ferry's CPU device"

DEFINE_LOCK(imageLock, RANK_SETUP, NULL);  /* guards changes to the rest */
static VECTOR(Library *) waitingLibraries; /* until the choice is made */
static unsigned imageTypes;                /* a bit for each */
static const char *nvptxObstacle;          /* see readNvptxCode */
static Runner runner;

typedef struct {
    Runner runner;
    char reason[512]; /* for libgomp */
    const char *advice;
} Choice;

typedef struct {
    const char *const *names;
    const char *name, *importer; /* the first that is found */
} ImportSearch;

int acc_get_num_devices(int type);

static bool noteImport(void *context, const LoadedObject *object)
{
    ImportSearch *search = context;
    search->name = findImport(object, search->names);
    search->importer = object->isProgram ? program_invocation_short_name : basename(object->path);
    return search->name != NULL;
}

#define SEARCH_IMPORTS(...) searchImports((const char *const[]){__VA_ARGS__, NULL})

static ImportSearch searchImports(const char *const *names)
{
    ImportSearch search = {.names = names};
    searchLoadedObjects(noteImport, &search);
    return search;
}

static PRINTF_LIKE(2) Choice chooseLibgomp(const char *advice, const char *format, ...)
{
    Choice choice = {.runner = RUNNER_LIBGOMP, .advice = advice};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(choice.reason, sizeof choice.reason, format, arguments);
    va_end(arguments);
    return choice;
}

/* A program without kernels registers no image, and may want any GPU for the libraries that it calls. */
static bool mayUseGpu(int type, PluginKind plugin, bool hasOnlyData)
{
    return options.offload != OFFLOAD_DISABLED && (hasOnlyData || (LOAD(imageTypes) >> type & 1)) &&
           (options.plugins >> plugin & 1);
}

/* libgomp would answer `interop`, with a context and streams of its own. */
static const char *findNvptxObstacle(void)
{
    return LOAD(nvptxObstacle) ?: SEARCH_IMPORTS("GOMP_interop").name ? "has an interop directive" : NULL;
}

static Choice chooseDevice(bool hasOnlyData)
{
    bool mayUseNvidia = mayUseGpu(ACC_DEVICE_NVIDIA, PLUGIN_CUDA, hasOnlyData);
    if (mayUseNvidia && hasDevices(PLUGIN_CUDA)) {
        const char *obstacle = findNvptxObstacle();
        return obstacle ? chooseLibgomp(CPU_ADVICE, "it %s, which Ferry does not serve on a GPU", obstacle)
                        : (Choice){.runner = RUNNER_NVIDIA};
    }
    if (mayUseNvidia && LIBGOMP(acc_get_num_devices)(ACC_DEVICE_NVIDIA) > 0)
        return chooseLibgomp(CPU_ADVICE, "Ferry's CUDA plugin finds no GPU");
    if (mayUseGpu(ACC_DEVICE_RADEON, PLUGIN_AMDGPU, hasOnlyData) && LIBGOMP(acc_get_num_devices)(ACC_DEVICE_RADEON) > 0)
        return chooseLibgomp(CPU_ADVICE, "Ferry does not run GCC's programs on AMD GPUs");
    return (Choice){.runner = RUNNER_CPU_DEVICE};
}

static Choice chooseRunner(void)
{
    ImportSearch old = SEARCH_IMPORTS("GOACC_enter_exit_data", "GOACC_parallel", "GOMP_target", "GOMP_target_data",
                                      "GOMP_target_update", "GOMP_teams");
    if (old.name)
        return chooseLibgomp("", "%s calls %s, as only GCC 11 and older do, and Ferry serves GCC 12 to 15",
                             old.importer, old.name);
    if (findLibgompFunction("GOMP_parallel") && !findLibgompFunction("GOMP_teams4"))
        return chooseLibgomp("", "its libgomp is that of GCC 11 or older, and Ferry serves GCC 12 to 15");
    /* Code from clang has chosen the devices already. */
    return chooseDevice(!LOAD(latestLibrary) && !SEARCH_IMPORTS("GOMP_target_ext", "GOACC_parallel_keyed").name);
}

/* The caller holds the lock. */
static void registerWaitingLibraries(void)
{
    FOR_EACH (library, waitingLibraries)
        registerHostCode(*library);
    if (waitingLibraries.count)
        return;
    /* Devices are numbered for a library's images. This one has no kernel, and is never loaded. */
    Library *empty = allocZeroed(1, sizeof *empty);
    *empty = (Library){.path = copyText(""), .listsVariables = true};
    *PUSH(empty->contents.images) = (Image){.isHostCode = true, .plugin = PLUGIN_CUDA};
    registerHostCode(empty);
}

Runner findRunner(void)
{
    if (LIKELY(LOAD(runner) != RUNNER_UNDECIDED))
        return LOAD(runner);
    Choice choice = chooseRunner();
    if (choice.runner != RUNNER_LIBGOMP)
        findFirstObjects(choice.runner == RUNNER_CPU_DEVICE);
    lock(&imageLock);
    bool isFirst = runner == RUNNER_UNDECIDED;
    if (isFirst && choice.runner == RUNNER_NVIDIA)
        registerWaitingLibraries();
    if (isFirst)
        STORE(runner, choice.runner);
    unlock(&imageLock);
    if (isFirst && choice.runner == RUNNER_LIBGOMP) {
        say("libgomp runs the program: %s%s", choice.reason, choice.advice);
        EMIT(.kind = EVENT_LEFT_TO_LIBGOMP, .text = choice.reason);
    }
    return LOAD(runner);
}

static Library *createLibrary(const GccHostTable *hostTable, const NvptxCode *code)
{
    LoadedObject owner;
    bool isShared = findLoadedObject((uintptr_t)code->texts, &owner) && !owner.isProgram;
    /* No other object may come to have its addresses. */
    if (isShared)
        dlopen(owner.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    Library *library = allocZeroed(1, sizeof *library);
    library->path = copyText(isShared ? owner.path : "");
    library->extent = owner.extent;
    library->listsVariables = true;
    readNvptxImage(hostTable, memcpy(allocZeroed(1, sizeof *code), code, sizeof *code), &library->contents);
    return library;
}

static COLD _Noreturn void refuseLateImage(const char *feature, const char *problem)
{
    fail(FERRY_UNSUPPORTED, "a library that is being loaded %s, %s", feature, problem);
    addAdvice(FERRY_UNSUPPORTED, "load it earlier, or choose the CPU device with FERRY_PLUGINS=host");
    exitWithFailure();
}

void noteGpuImage(unsigned version, const void *hostTable, int type, const void *image)
{
    bool isNvptx = type == ACC_DEVICE_NVIDIA;
    NvptxCode code;
    const char *obstacle = isNvptx ? readNvptxCode(version, hostTable, image, &code) : NULL;
    Library *library = isNvptx && !obstacle ? createLibrary(hostTable, &code) : NULL;
    lock(&imageLock);
    STORE(imageTypes, imageTypes | 1U << (unsigned)type % 32);
    if (obstacle)
        STORE(nvptxObstacle, obstacle);
    Runner current = runner;
    if (library && current == RUNNER_NVIDIA)
        registerHostCode(library);
    else if (library)
        *PUSH(waitingLibraries) = library;
    unlock(&imageLock);
    if (current == RUNNER_NVIDIA && findNvptxObstacle())
        refuseLateImage(findNvptxObstacle(), "which only libgomp serves on a GPU, but Ferry has begun to use that");
    if (current == RUNNER_CPU_DEVICE && chooseDevice(false).runner != RUNNER_CPU_DEVICE)
        refuseLateImage("has GCC's code for this machine's GPU", "but the program has begun to use the CPU device");
}
