/* NVIDIA's linker builds no .init_array. Clang leaves one variable per function instead, with the priority at the
 * end of its name, and a kernel that calls whatever lies between two pointers. The array is the runtime's to make.
 */
#include "structors.h"

#include "module.h"
#include "support/elf.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *kernel, *objectPrefix, *arrayStart, *arrayEnd;
} Phase;

static const Phase construction = {"nvptx$device$init", "__init_array_object_", "__init_array_start",
                                   "__init_array_end"};
/* Its kernel walks the array backwards. */
static const Phase destruction = {"nvptx$device$fini", "__fini_array_object_", "__fini_array_start",
                                  "__fini_array_end"};

typedef struct {
    const char *name;
    unsigned long priority;
    size_t position;
} Structor;

typedef struct {
    const Phase *phase;
    Structor *items; /* null while they are only being counted */
    size_t count;
    bool hasSymbols;
} StructorList;

typedef struct RunningModule {
    FerryModule *module;
    struct RunningModule *next;
} RunningModule;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static RunningModule *running; /* those with destructors still to run, newest first; under the lock */

static int compareStructors(const void *left, const void *right)
{
    const Structor *a = left, *b = right;
    if (a->priority != b->priority)
        return a->priority < b->priority ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static void addIfStructor(void *context, const ElfSymbol *symbol)
{
    StructorList *list = context;
    const char *prefix = list->phase->objectPrefix;
    if (symbol->isDynamic)
        return;
    list->hasSymbols = true;
    if (strncmp(symbol->name, prefix, strlen(prefix)) != 0)
        return;
    if (list->items)
        list->items[list->count] =
            (Structor){symbol->name, strtoul(strrchr(symbol->name, '_') + 1, NULL, 10), list->count};
    list->count++;
}

static FerryStatus listStructors(FerryImage image, StructorList *list)
{
    StructorList counted = {.phase = list->phase};
    forEachElfSymbol(image, addIfStructor, &counted);
    if (!counted.hasSymbols)
        return core->fail(FERRY_FAILED, "the GPU image has no readable symbol table");
    if (!counted.count)
        return FERRY_OK;
    list->items = calloc(counted.count, sizeof *list->items);
    if (!list->items)
        return failForHostMemory();
    forEachElfSymbol(image, addIfStructor, list);
    qsort(list->items, list->count, sizeof *list->items, compareStructors);
    return FERRY_OK;
}

static FerryStatus setPointer(FerryModule *module, const char *name, CUdeviceptr value)
{
    void *variable;
    size_t size;
    RETURN_IF_FAILED(findGlobal(module, name, &variable, &size));
    /* The driver has read pageable memory by the time it returns. */
    return CUDA(cuMemcpyHtoDAsync_v2, (CUdeviceptr)variable, &value, sizeof value, NULL);
}

static FerryStatus callArray(FerryModule *module, const Phase *phase, const StructorList *list, CUdeviceptr array)
{
    for (size_t i = 0; i < list->count; i++) {
        void *object;
        size_t size;
        RETURN_IF_FAILED(findGlobal(module, list->items[i].name, &object, &size));
        RETURN_IF_FAILED(CUDA(cuMemcpyDtoDAsync_v2, array + i * sizeof array, (CUdeviceptr)object, sizeof array, NULL));
    }
    RETURN_IF_FAILED(setPointer(module, phase->arrayStart, array));
    RETURN_IF_FAILED(setPointer(module, phase->arrayEnd, array + list->count * sizeof array));
    CUfunction kernel;
    CUresult result = driver.cuModuleGetFunction(&kernel, module->handle, phase->kernel);
    if (result == CUDA_ERROR_NOT_FOUND)
        return core->fail(
            FERRY_FAILED,
            "the image lacks the kernel %s, which clang 19 now and then leaves out; build the program again",
            phase->kernel);
    RETURN_IF_FAILED(checkResult(result, "cuModuleGetFunction"));
    RETURN_IF_FAILED(CUDA(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    return CUDA(cuStreamSynchronize, NULL);
}

static FerryStatus callStructors(FerryModule *module, const Phase *phase, const StructorList *list)
{
    CUdeviceptr array;
    RETURN_IF_FAILED(CUDA(cuMemAlloc_v2, &array, list->count * sizeof array));
    /* After a failure, copies into the array may still be queued, so it is not freed. */
    RETURN_IF_FAILED(callArray(module, phase, list, array));
    return CUDA(cuMemFree_v2, array);
}

static FerryStatus runPhase(FerryModule *module, const Phase *phase)
{
    StructorList list = {.phase = phase};
    FerryStatus status = listStructors(module->image, &list);
    if (status == FERRY_OK && list.count > 0)
        status = IN_CONTEXT(module->device, callStructors(module, phase, &list));
    free(list.items);
    return status;
}

/* Takes the newest one if `module` is null. */
static FerryModule *takeRunning(const FerryModule *module)
{
    /* The parent runs them, and may have been holding the lock. */
    if (driverIsInParent)
        return NULL;
    pthread_mutex_lock(&lock);
    RunningModule **link = &running;
    while (*link && module && (*link)->module != module)
        link = &(*link)->next;
    RunningModule *node = *link;
    if (node)
        *link = node->next;
    pthread_mutex_unlock(&lock);
    FerryModule *taken = node ? node->module : NULL;
    free(node);
    return taken;
}

/* The driver shuts down in an exit handler of its own, which is younger than the one that unregisters the program's
 * images. This one is younger still, so it is the last chance to run device code. */
static void stopModulesAtExit(void)
{
    for (FerryModule *module; (module = takeRunning(NULL));)
        if (runPhase(module, &destruction) != FERRY_OK)
            core->warn("running the destructors of a GPU image");
}

static void installExitHandler(void)
{
    atexit(stopModulesAtExit);
}

FerryStatus startModule(FerryModule *module, const FerryModuleSettings *settings)
{
    (void)settings;
    RETURN_IF_FAILED(runPhase(module, &construction));
    RunningModule *node = malloc(sizeof *node);
    if (!node)
        return failForHostMemory();
    pthread_mutex_lock(&lock);
    *node = (RunningModule){module, running};
    running = node;
    pthread_mutex_unlock(&lock);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, installExitHandler);
    return FERRY_OK;
}

bool forgetDestructors(const FerryModule *module)
{
    return takeRunning(module);
}

FerryStatus stopModule(FerryModule *module)
{
    return forgetDestructors(module) ? runPhase(module, &destruction) : FERRY_OK;
}
