#include "module.h"

#include "metadata.h"
#include "queue.h"

#include <stdlib.h>

struct FerryModule {
    FerryDevice *device;
    Metadata metadata;
    hsa_code_object_reader_t reader; /* must outlive the executable */
    hsa_executable_t executable;
};

static FerryStatus findSymbol(const FerryModule *module, const char *name, hsa_symbol_kind_t wanted,
                              hsa_executable_symbol_t *symbol)
{
    hsa_status_t status = hsa.findSymbol(module->executable, name, &module->device->agent, symbol);
    if (status != HSA_STATUS_ERROR_INVALID_SYMBOL_NAME) {
        hsa_symbol_kind_t kind;
        TRY(check(status, "look up a symbol"));
        TRY(check(hsa.symbolInfo(*symbol, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &kind), "query a symbol"));
        if (kind == wanted)
            return FERRY_OK;
    }
    return core->fail(FERRY_NOT_FOUND, "the image has no %s %s",
                      wanted == HSA_SYMBOL_KIND_KERNEL ? "kernel descriptor" : "variable", name);
}

static FerryStatus findDescriptor(const FerryModule *module, FerryKernel *kernel)
{
    hsa_executable_symbol_t symbol;
    TRY(findSymbol(module, kernel->descriptorName, HSA_SYMBOL_KIND_KERNEL, &symbol));
    return check(hsa.symbolInfo(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel->descriptor),
                 "find a kernel's descriptor");
}

static FerryStatus buildExecutable(FerryModule *module, const FerryImage *image)
{
    const FerryDevice *device = module->device;
    TRY(readMetadata(image, &module->metadata));
    TRY(check(hsa.createReader(image->bytes, image->size, &module->reader), "read the code object"));
    TRY(check(hsa.createExecutable(device->profile, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &module->executable),
              "create an executable"));
    TRY(check(hsa.loadCodeObject(module->executable, device->agent, module->reader, NULL, NULL),
              "load the code object"));
    TRY(check(hsa.freezeExecutable(module->executable, NULL), "freeze the executable"));
    for (size_t i = 0; i < module->metadata.kernelCount; i++)
        TRY(findDescriptor(module, &module->metadata.kernels[i]));
    return FERRY_OK;
}

static hsa_status_t destroyModule(FerryModule *module)
{
    hsa_status_t status = module->executable.handle ? hsa.destroyExecutable(module->executable) : HSA_STATUS_SUCCESS;
    if (status == HSA_STATUS_SUCCESS && module->reader.handle)
        status = hsa.destroyReader(module->reader);
    freeMetadata(&module->metadata);
    free(module);
    return status;
}

FerryStatus loadImage(FerryDevice *device, const FerryImage *image, FerryModule **module)
{
    FerryModule *made = calloc(1, sizeof *made);
    if (!made)
        return failHostMemory();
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
    return check(destroyModule(module), "unload the code object");
}

FerryStatus findGlobal(FerryModule *module, const char *name, void **address, size_t *size)
{
    hsa_executable_symbol_t symbol;
    uint32_t bytes;
    TRY(findSymbol(module, name, HSA_SYMBOL_KIND_VARIABLE, &symbol));
    TRY(check(hsa.symbolInfo(symbol, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, (void *)address), "find a variable"));
    TRY(check(hsa.symbolInfo(symbol, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE, &bytes), "find a variable's size"));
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

/* Runs under the device's moduleLock. */
static FerryStatus runAlone(FerryDevice *device, FerryKernel *kernel)
{
    if (!device->moduleQueue)
        TRY(createSideQueue(device, &device->moduleQueue));
    TRY(launchKernel(device->moduleQueue, kernel, &(FerryLaunch){.blocks = {1, 1, 1}, .threads = {1, 1, 1}}));
    return waitQueue(device->moduleQueue);
}

static FerryStatus runIfPresent(FerryModule *module, const char *name)
{
    FerryKernel *kernel = lookupKernel(&module->metadata, name);
    if (!kernel)
        return FERRY_OK;
    pthread_mutex_lock(&module->device->moduleLock);
    FerryStatus status = runAlone(module->device, kernel);
    pthread_mutex_unlock(&module->device->moduleLock);
    return status;
}

FerryStatus startModule(FerryModule *module, const FerryModuleSettings *settings)
{
    (void)settings; /* GPU code finds these in the device environment */
    return runIfPresent(module, "amdgcn.device.init");
}

FerryStatus stopModule(FerryModule *module)
{
    return runIfPresent(module, "amdgcn.device.fini");
}
