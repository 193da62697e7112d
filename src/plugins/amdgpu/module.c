#include "module.h"

#include "copy.h"
#include "memory.h"
#include "metadata.h"
#include "queue.h"

#include <stdlib.h>

struct FerryModule {
    FerryDevice *device;
    Metadata metadata;
    hsa_code_object_reader_t reader; /* must outlive the executable */
    hsa_executable_t executable;
    struct {
        void *begin;
        uint64_t size;
    } heap; /* as device code reads it */
};

static FerryStatus findSymbol(const FerryModule *module, const char *name, hsa_symbol_kind_t wanted,
                              hsa_executable_symbol_t *symbol)
{
    hsa_status_t status = hsa.findSymbol(module->executable, name, &module->device->agent, symbol);
    if (status != HSA_STATUS_ERROR_INVALID_SYMBOL_NAME) {
        hsa_symbol_kind_t kind;
        RETURN_IF_FAILED(check(status, "look up a symbol"));
        RETURN_IF_FAILED(check(hsa.symbolInfo(*symbol, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &kind), "query a symbol"));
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
    return check(hsa.symbolInfo(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel->descriptor),
                 "find a kernel's descriptor");
}

static FerryStatus buildExecutable(FerryModule *module, const FerryImage *image)
{
    const FerryDevice *device = module->device;
    RETURN_IF_FAILED(readMetadata(image, &module->metadata));
    RETURN_IF_FAILED(check(hsa.createReader(image->bytes, image->size, &module->reader), "read the code object"));
    RETURN_IF_FAILED(
        check(hsa.createExecutable(device->profile, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &module->executable),
              "create an executable"));
    RETURN_IF_FAILED(check(hsa.loadCodeObject(module->executable, device->agent, module->reader, NULL, NULL),
                           "load the code object"));
    RETURN_IF_FAILED(check(hsa.freezeExecutable(module->executable, NULL), "freeze the executable"));
    for (size_t i = 0; i < module->metadata.kernelCount; i++)
        RETURN_IF_FAILED(findDescriptor(module, &module->metadata.kernels[i]));
    return FERRY_OK;
}

static hsa_status_t destroyModule(FerryModule *module)
{
    hsa_status_t status = module->executable.handle ? hsa.destroyExecutable(module->executable) : HSA_STATUS_SUCCESS;
    if (status == HSA_STATUS_SUCCESS && module->reader.handle)
        status = hsa.destroyReader(module->reader);
    if (status == HSA_STATUS_SUCCESS && module->heap.begin)
        status = hsa.free(module->heap.begin);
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
        destroyModule(made);
    return status;
}

FerryStatus unloadImage(FerryModule *module)
{
    RETURN_IF_FAILED(refuseForkedChild());
    return check(destroyModule(module), "unload the code object");
}

FerryStatus findGlobal(FerryModule *module, const char *name, void **address, size_t *size)
{
    RETURN_IF_FAILED(refuseForkedChild());
    hsa_executable_symbol_t symbol;
    uint32_t bytes;
    RETURN_IF_FAILED(findSymbol(module, name, HSA_SYMBOL_KIND_VARIABLE, &symbol));
    RETURN_IF_FAILED(
        check(hsa.symbolInfo(symbol, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, (void *)address), "find a variable"));
    RETURN_IF_FAILED(
        check(hsa.symbolInfo(symbol, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE, &bytes), "find a variable's size"));
    *size = bytes;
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
                          "the GPU has no room for the image's heap of %ju bytes, which LIBOMPTARGET_HEAP_SIZE sets",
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
