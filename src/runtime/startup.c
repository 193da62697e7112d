/* Makes a loaded image ready: finds its variables, tells its device runtime where it is, and runs its
 * constructors. */
#include "device/transfer.h"
#include "dialect/externs.h"
#include "runtime/hostcalls.h"
#include "runtime/module.h"
#include "runtime/printing.h"
#include "support/log.h"

Status findVariable(const Module *module, const char *name, Range *variable)
{
    void *address = NULL;
    size_t size = 0;
    Status status = module->target->device.plugin->findGlobal(module->handle, name, &address, &size);
    *variable = status == FERRY_OK ? (Range){(uintptr_t)address, (uintptr_t)address + size} : (Range){0, 0};
    return status == FERRY_NOT_FOUND ? FERRY_OK : status;
}

Status writeNow(Queue *queue, Range variable, const void *value, size_t size)
{
    if (variable.begin)
        submitData(queue, variable.begin, (uintptr_t)value, minSize(size, variable.end - variable.begin), variable.end);
    return finishQueue(queue);
}

/* A function counts as one word. An object's pointer to its virtual table may aim at any word of that. */
static Status addIndirectCalls(Module *module, Queue *queue, const Symbol *symbol, Range variable)
{
    uintptr_t twin = 0;
    if (variable.end - variable.begin < sizeof twin)
        return fail(FERRY_FAILED, "%s is too small on the device to hold an address", symbol->name);
    retrieveData(queue, (uintptr_t)&twin, variable.begin, sizeof twin, variable.end);
    TRY(finishQueue(queue));
    for (size_t offset = 0; offset < symbol->size; offset += sizeof twin)
        *PUSH(module->indirectCalls) = (FerryIndirectCall){symbol->host + offset, twin + offset};
    /* Older compilers' calls do not consult that list. With an entry for the function's first byte, a pointer that a
     * region captures is translated like any other. */
    if (symbol->size == sizeof twin)
        *PUSH(module->variables) = (Variable){symbol, twin, 1};
    return FERRY_OK;
}

static Status addVariable(Module *module, Queue *queue, const Symbol *symbol)
{
    Range variable;
    TRY(findVariable(module, symbol->name, &variable));
    if (!variable.begin) {
        debug("the image has no variable %s", symbol->name);
        return FERRY_OK;
    }
    if (symbol->kind == SYMBOL_INDIRECT)
        return addIndirectCalls(module, queue, symbol, variable);
    if (variable.end - variable.begin < symbol->size)
        return fail(FERRY_FAILED, "%s has %zu bytes on the host, and %zu on the device", symbol->name, symbol->size,
                    variable.end - variable.begin);
    *PUSH(module->variables) = (Variable){symbol, variable.begin, symbol->size};
    bool pointsAtHost =
        symbol->kind == SYMBOL_REFERENCE && (module->library->contents.requirements & REQUIRES_UNIFIED_SHARED_MEMORY);
    return pointsAtHost ? writeNow(queue, variable, (const void *)symbol->host, symbol->size) : FERRY_OK;
}

static int compareCalls(const void *left, const void *right)
{
    return compareAddresses(((const FerryIndirectCall *)left)->host, ((const FerryIndirectCall *)right)->host);
}

Status allocForModule(Module *module, size_t size, Range *memory)
{
    StorageRequest request = {.storage.size = size, .alignment = 256};
    TRY(allocStorage(&module->target->device, &request, 1));
    *PUSH(module->storage) = request.storage;
    *memory = (Range){request.storage.address, request.storage.address + size};
    return FERRY_OK;
}

static Status writeDeviceEnvironment(Module *module, Queue *queue)
{
    const Device *device = &module->target->device;
    Range variable = {0, 0};
    for (size_t at = 0; !variable.begin && at < COUNT_OF(deviceEnvironmentNames); at++)
        TRY(findVariable(module, deviceEnvironmentNames[at], &variable));
    Range calls = {0, 0};
    if (variable.begin && module->indirectCalls.count) {
        TRY(allocForModule(module, module->indirectCalls.count * sizeof(FerryIndirectCall), &calls));
        TRY(writeNow(queue, calls, module->indirectCalls.at, calls.end - calls.begin));
    }
    DeviceEnvironment environment = {(uint32_t)options.deviceDebug,
                                     (uint32_t)countTargets(),
                                     (uint32_t)device->number,
                                     (uint32_t)options.sharedSize,
                                     device->info.clockHertz,
                                     calls.begin,
                                     module->indirectCalls.count,
                                     (uint64_t)device->info.computeUnits * device->info.maxThreadsPerUnit /
                                         maxSize(device->info.warpSize, 1)};
    return writeNow(queue, variable, &environment, sizeof environment);
}

static Status detectOwnDeviceRuntime(Module *module, Queue *queue)
{
    Range marker, output = {0, 0}, printBuffer;
    TRY(findVariable(module, "__ferry_deviceRuntime", &marker));
    module->hasOwnRuntime = marker.begin != 0;
    if (marker.begin)
        TRY(findVariable(module, OUTPUT_NAME, &output));
    if (!output.begin)
        return FERRY_OK;
    TRY(findVariable(module, PRINT_BUFFER_NAME, &printBuffer));
    module->printBuffer = printBuffer.begin;
    if (module->printBuffer && module->target->device.kind == PLUGIN_CUDA)
        module->printfImport = findPrintfImport(module->image);
    return openOutput(module, queue, output);
}

/* See markKernelAsPrinting in devicertl/gpu/print.h. */
static bool mayUsePrintBuffer(const Module *module, const Kernel *kernel)
{
    if (module->target->device.kind == PLUGIN_CUDA)
        return kernel->mayPrint || !module->printfImport;
    return mayReadDispatchId(module->image, kernel->name);
}

Status findKernel(const Module *module, const char *name, Kernel *kernel)
{
    uint32_t maxThreads = 0;
    Status status = module->target->device.plugin->findKernel(module->handle, name, &kernel->handle, &maxThreads);
    if (status != FERRY_OK)
        return addContext(FERRY_FAILED, "finding the kernel %s", name);
    kernel->name = name;
    kernel->gcc = NULL;
    kernel->mayPrint = module->printfImport && mayCallImport(module->image, name, module->printfImport);
    kernel->printBuffer = module->printBuffer && mayUsePrintBuffer(module, kernel) ? module->printBuffer : 0;
    kernel->callsHost = module->hostCalls != NULL;
    if (findKernelTraits(&module->records, module->library->dialect, name, &kernel->traits) != FERRY_OK)
        return addContext(FERRY_UNSUPPORTED, "the kernel %s", name);
    kernel->traits.hasOwnRuntime = module->hasOwnRuntime;
    if (maxThreads && (!kernel->traits.maxThreads || maxThreads < kernel->traits.maxThreads))
        kernel->traits.maxThreads = maxThreads;
    return FERRY_OK;
}

/* Not a construct's launch, so observers do not see it. */
static Status runOnOneThread(const Module *module, Queue *queue, const Symbol *symbol)
{
    Kernel kernel;
    TRY(findKernel(module, symbol->name, &kernel));
    if (!queue->isImmediate)
        queue->isBusy = true;
    TRY(queue->device->plugin->launch(queue->handle, kernel.handle,
                                      &(FerryLaunch){.blocks = {1, 1, 1}, .threads = {1, 1, 1}}));
    return finishQueue(queue);
}

Status startModule(Module *module)
{
    Device *device = &module->target->device;
    const Contents *contents = &module->library->contents;
    Queue *queue;
    TRY(takeQueue(device, &queue));
    FOR_EACH (symbol, contents->symbols)
        if (symbol->size)
            TRY(addVariable(module, queue, symbol));
    if (module->indirectCalls.count)
        qsort(module->indirectCalls.at, module->indirectCalls.count, sizeof(FerryIndirectCall), compareCalls);
    if (device->info.vendor != FERRY_VENDOR_CPU) {
        TRY(writeDeviceEnvironment(module, queue));
        TRY(detectOwnDeviceRuntime(module, queue));
        TRY(openHostCalls(module, queue));
    }
    FerryModuleSettings settings = {countTargets(), module->indirectCalls.at, module->indirectCalls.count};
    beginServing(module);
    Status status = device->plugin->startModule(module->handle, &settings);
    endServing(module);
    TRY(status);
    FOR_EACH (symbol, contents->symbols)
        if (symbol->kind == SYMBOL_CONSTRUCTOR)
            TRY(runOnOneThread(module, queue, symbol));
    returnQueue(queue);
    return FERRY_OK;
}

Status stopModule(Module *module)
{
    if (__atomic_exchange_n(&module->isStopped, true, __ATOMIC_SEQ_CST))
        return FERRY_OK;
    Device *device = &module->target->device;
    const Contents *contents = &module->library->contents;
    Queue *queue;
    TRY(takeQueue(device, &queue));
    for (size_t at = contents->symbols.count; at-- > 0;)
        if (contents->symbols.at[at].kind == SYMBOL_DESTRUCTOR)
            TRY(runOnOneThread(module, queue, &contents->symbols.at[at]));
    returnQueue(queue);
    beginServing(module);
    Status status = device->plugin->stopModule(module->handle);
    endServing(module);
    return status;
}
