#include "module.h"

#include "copy.h"
#include "memory.h"
#include "metadata.h"
#include "queue.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

struct FerryModule {
    FerryDevice *device;
    Metadata metadata;
    hsa_code_object_reader_t reader; /* must outlive the executable */
    hsa_executable_t executable;
    struct {
        void *begin;
        uint64_t size;
    } heap;                                 /* as device code reads it */
    uintptr_t variablesBegin, variablesEnd; /* round those that have been looked up */
    LIST_ENTRY(FerryModule) link;
};

static pthread_mutex_t modulesLock = PTHREAD_MUTEX_INITIALIZER; /* guards the list, and the bounds of variables */
static LIST_HEAD(, FerryModule) modules;

bool isImageVariable(const void *address)
{
    bool isFound = false;
    const FerryModule *module;
    pthread_mutex_lock(&modulesLock);
    LIST_FOREACH (module, &modules, link)
        isFound |= module->variablesBegin <= (uintptr_t)address && (uintptr_t)address < module->variablesEnd;
    pthread_mutex_unlock(&modulesLock);
    return isFound;
}

static void noteVariable(FerryModule *module, uintptr_t address, size_t size)
{
    pthread_mutex_lock(&modulesLock);
    if (!module->variablesEnd)
        LIST_INSERT_HEAD(&modules, module, link);
    module->variablesBegin = module->variablesEnd ? MIN(module->variablesBegin, address) : address;
    module->variablesEnd = MAX(module->variablesEnd, address + size);
    pthread_mutex_unlock(&modulesLock);
}

static FerryStatus findSymbol(const FerryModule *module, const char *name, hsa_symbol_kind_t wanted,
                              hsa_executable_symbol_t *symbol)
{
    hsa_status_t status =
        driver.hsa_executable_get_symbol_by_name(module->executable, name, &module->device->agent, symbol);
    if (status != HSA_STATUS_ERROR_INVALID_SYMBOL_NAME) {
        hsa_symbol_kind_t kind;
        RETURN_IF_FAILED(check(status, "hsa_executable_get_symbol_by_name"));
        RETURN_IF_FAILED(HSA(hsa_executable_symbol_get_info, *symbol, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &kind));
        if (kind == wanted)
            return FERRY_OK;
    }
    return core->fail(FERRY_NOT_FOUND, "the image has no %s %s",
                      wanted == HSA_SYMBOL_KIND_KERNEL ? "kernel descriptor" : "variable", name);
}

static FerryStatus findDescriptor(const FerryModule *module, FerryKernel *kernel)
{
    hsa_executable_symbol_t symbol;
    RETURN_IF_FAILED(findSymbol(module, kernel->descriptorName, HSA_SYMBOL_KIND_KERNEL, &symbol));
    /* Version 4 says this only in the descriptor, and older runtimes do not read it there. */
    bool dynamicStack;
    RETURN_IF_FAILED(HSA(hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK,
                         &dynamicStack));
    kernel->dynamicStack |= dynamicStack;
    return HSA(hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel->descriptor);
}

static FerryStatus buildExecutable(FerryModule *module, const FerryImage *image)
{
    const FerryDevice *device = module->device;
    RETURN_IF_FAILED(readMetadata(image, &module->metadata));
    RETURN_IF_FAILED(HSA(hsa_code_object_reader_create_from_memory, image->bytes, image->size, &module->reader));
    RETURN_IF_FAILED(HSA(hsa_executable_create_alt, device->profile, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, NULL,
                         &module->executable));
    RETURN_IF_FAILED(
        HSA(hsa_executable_load_agent_code_object, module->executable, device->agent, module->reader, NULL, NULL));
    RETURN_IF_FAILED(HSA(hsa_executable_freeze, module->executable, NULL));
    for (size_t i = 0; i < module->metadata.kernelCount; i++)
        RETURN_IF_FAILED(findDescriptor(module, &module->metadata.kernels[i]));
    return FERRY_OK;
}

static FerryStatus releaseHandles(const FerryModule *module)
{
    if (module->executable.handle)
        RETURN_IF_FAILED(HSA(hsa_executable_destroy, module->executable));
    if (module->reader.handle)
        RETURN_IF_FAILED(HSA(hsa_code_object_reader_destroy, module->reader));
    return module->heap.begin ? HSA(hsa_amd_memory_pool_free, module->heap.begin) : FERRY_OK;
}

FerryStatus unloadImage(FerryModule *module)
{
    RETURN_IF_FAILED(refuseForkedChild());
    pthread_mutex_lock(&modulesLock);
    if (module->variablesEnd)
        LIST_REMOVE(module, link);
    pthread_mutex_unlock(&modulesLock);
    FerryStatus status = releaseHandles(module);
    freeMetadata(&module->metadata);
    free(module);
    return status;
}

FerryStatus loadImage(FerryDevice *device, const FerryImage *image, FerryModule **module)
{
    RETURN_IF_FAILED(refuseForkedChild());
    FerryModule *made = calloc(1, sizeof *made);
    if (!made)
        return failForHostMemory();
    made->device = device;
    FerryStatus status = buildExecutable(made, image);
    if (status == FERRY_OK)
        *module = made;
    else
        unloadImage(made);
    return status;
}

FerryStatus findGlobal(FerryModule *module, const char *name, void **address, size_t *size)
{
    RETURN_IF_FAILED(refuseForkedChild());
    hsa_executable_symbol_t symbol;
    uint32_t bytes;
    RETURN_IF_FAILED(findSymbol(module, name, HSA_SYMBOL_KIND_VARIABLE, &symbol));
    RETURN_IF_FAILED(
        HSA(hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, (void *)address));
    RETURN_IF_FAILED(HSA(hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE, &bytes));
    *size = bytes;
    noteVariable(module, (uintptr_t)*address, bytes);
    return FERRY_OK;
}

FerryStatus findKernel(FerryModule *module, const char *name, FerryKernel **kernel, uint32_t *maxThreads)
{
    FerryKernel *found = lookupKernel(&module->metadata, name);
    if (!found)
        return core->fail(FERRY_NOT_FOUND, "the image has no kernel %s", name);
    for (uint32_t i = 0; i < found->parameterCount; i++)
        if (found->parameters[i].size > sizeof(uint64_t))
            return core->fail(FERRY_UNSUPPORTED, "parameter %u of kernel %s is wider than 8 bytes", i + 1, name);
    *kernel = found;
    *maxThreads = found->maxThreads;
    return FERRY_OK;
}

/* HSA has no malloc for kernels. The device runtime has its own, over memory that the host must supply. */
static FerryStatus queueHeap(FerryModule *module, FerryQueue *queue)
{
    void *variable;
    size_t size = 0;
    FerryStatus status = findGlobal(module, "__omp_rtl_device_memory_pool", &variable, &size);
    if (status != FERRY_OK || size != sizeof module->heap)
        return status == FERRY_NOT_FOUND ? FERRY_OK : status;
    void *heap;
    module->heap.size = module->device->heapBytes;
    status = allocate(module->device, FERRY_MEMORY_DEVICE, module->heap.size, &heap);
    if (status == FERRY_OUT_OF_MEMORY)
        return core->fail(status,
                          "hsa_amd_memory_pool_allocate is out of memory for the image's heap of %ju bytes; "
                          "set a smaller LIBOMPTARGET_HEAP_SIZE",
                          (uintmax_t)module->heap.size);
    RETURN_IF_FAILED(status);
    module->heap.begin = heap;
    return copyBytes(queue, variable, &module->heap, sizeof module->heap);
}

static FerryStatus queueIfPresent(FerryModule *module, FerryQueue *queue, const char *name)
{
    FerryKernel *kernel = lookupKernel(&module->metadata, name);
    return kernel ? launchKernel(queue, kernel, &(FerryLaunch){.blocks = {1, 1, 1}, .threads = {1, 1, 1}}) : FERRY_OK;
}

static FerryStatus queueStart(FerryModule *module, FerryQueue *queue)
{
    RETURN_IF_FAILED(queueHeap(module, queue));
    return queueIfPresent(module, queue, "amdgcn.device.init");
}

static FerryStatus queueStop(FerryModule *module, FerryQueue *queue)
{
    return queueIfPresent(module, queue, "amdgcn.device.fini");
}

static FerryStatus runOnModuleQueue(FerryModule *module, FerryStatus (*queueWork)(FerryModule *, FerryQueue *))
{
    RETURN_IF_FAILED(refuseForkedChild());
    FerryDevice *device = module->device;
    pthread_mutex_lock(&device->moduleLock);
    FerryStatus status = device->moduleQueue ? FERRY_OK : createSideQueue(device, &device->moduleQueue);
    if (status == FERRY_OK) {
        status = queueWork(module, device->moduleQueue);
        /* Even after a failure, since the module may be unloaded next. */
        FerryStatus waited = waitQueue(device->moduleQueue);
        status = waited == FERRY_OK ? status : waited;
    }
    pthread_mutex_unlock(&device->moduleLock);
    return status;
}

FerryStatus startModule(FerryModule *module, const FerryModuleSettings *settings)
{
    (void)settings; /* GPU code finds these in the device environment */
    return runOnModuleQueue(module, queueStart);
}

FerryStatus stopModule(FerryModule *module)
{
    return runOnModuleQueue(module, queueStop);
}

uint32_t measureSharedBytes(const FerryKernel *kernel)
{
    return kernel->sharedBytes;
}
