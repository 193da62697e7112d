/* Modules, functions and launches. */
#include "../common/elfview.h"
#include "../common/memory.h"
#include "cubin.h"
#include "nvptx.h"
#include "stream.h"
#include "structors.h"
#include "transfer.h"

#include <string.h>
#include <sys/param.h>

struct CUmod_st {
    Handle handle;
    Module *module; /* null for the PTX of the row kernel, and for GCC's */
    GccModule *gcc;
    CUfunction functions;
};

struct CUfunc_st {
    Handle handle;
    CUmodule owner;
    CUfunction next;
    KernelInfo info;
    unsigned dynamicSharedLimit;
    char name[];
};

typedef struct {
    Work work;
    CUfunction function;
    KernelLaunch launch;
    const void *exclusive; /* a reduction's launch environment */
    uint64_t arguments[];
} Launch;

static CUresult load(CUmodule *module, const void *image)
{
    if (isLinkedGccImage(image)) {
        *module = createHandle(HANDLE_MODULE, sizeof **module);
        (*module)->gcc = loadGccModule(deviceOfContext(currentContext), image);
        return CUDA_SUCCESS;
    }
    if (!isCubin(image) && strstr(image, ".entry " ROW_KERNEL "(")) {
        *module = createHandle(HANDLE_MODULE, sizeof **module);
        return CUDA_SUCCESS;
    }
    if (!isCubin(image))
        return CUDA_ERROR_INVALID_IMAGE;
    if (!canRunCubin(image))
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    *module = createHandle(HANDLE_MODULE, sizeof **module);
    (*module)->module = loadModule(deviceOfContext(currentContext), image, elfFileSize(image));
    markStructors((*module)->module);
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER(NEEDS_CONTEXT, "");
    return load(module, image);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values)
{
    ENTER(NEEDS_CONTEXT, "options=%u", count);
    (void)options, (void)values;
    return load(module, image);
}

CUresult cuModuleUnload(CUmodule module)
{
    ENTER(NEEDS_CONTEXT, "");
    requireOwnHandle(module, HANDLE_MODULE);
    module->handle.kind = HANDLE_DESTROYED;
    for (CUfunction function = module->functions; function; function = function->next)
        function->handle.kind = HANDLE_DESTROYED;
    if (module->module)
        unloadModule(module->module);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *pointer, size_t *size, CUmodule module, const char *name)
{
    ENTER(NEEDS_CONTEXT, "name=%s", name);
    requireOwnHandle(module, HANDLE_MODULE);
    size_t length;
    void *address = module->gcc      ? findGccGlobal(module->gcc, name, &length)
                    : module->module ? findModuleGlobal(module->module, name, &length)
                                     : NULL;
    if (!address)
        return CUDA_ERROR_NOT_FOUND;
    if (pointer)
        *pointer = (CUdeviceptr)address;
    if (size)
        *size = length;
    return CUDA_SUCCESS;
}

static bool describeKernel(CUmodule module, const char *name, KernelInfo *info)
{
    if (module->gcc)
        return readGccKernelInfo(module->gcc, name, info);
    if (module->module)
        return readKernelInfo(moduleImage(module->module), name, info);
    *info =
        (KernelInfo){ROW_KERNEL_PARAMETERS, ROW_KERNEL_PARAMETERS * sizeof(uint64_t), .maxThreads = MAX_BLOCK_THREADS};
    for (unsigned i = 0; i < ROW_KERNEL_PARAMETERS; i++) {
        info->parameters[i].offset = i * sizeof(uint64_t);
        info->parameters[i].size = sizeof(uint64_t);
    }
    return strcmp(name, ROW_KERNEL) == 0;
}

CUresult cuModuleGetFunction(CUfunction *found, CUmodule module, const char *name)
{
    ENTER(NEEDS_CONTEXT, "name=%s", name);
    requireOwnHandle(module, HANDLE_MODULE);
    for (*found = module->functions; *found; *found = (*found)->next)
        if (strcmp((*found)->name, name) == 0)
            return CUDA_SUCCESS;
    KernelInfo info;
    if (!describeKernel(module, name, &info))
        return CUDA_ERROR_NOT_FOUND;
    CUfunction function = createHandle(HANDLE_FUNCTION, sizeof *function + strlen(name) + 1);
    function->owner = module;
    function->next = module->functions;
    function->info = info;
    function->dynamicSharedLimit = DEFAULT_SHARED_BYTES - info.staticSharedBytes;
    strcpy(function->name, name);
    *found = module->functions = function;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    ENTER(NEEDS_CONTEXT, "attribute=%d", attribute);
    requireOwnHandle(function, HANDLE_FUNCTION);
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
        *value = (int)function->info.maxThreads;
    else if (attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
        *value = (int)function->info.staticSharedBytes;
    else if (attribute == CU_FUNC_ATTRIBUTE_NUM_REGS && function->info.registers)
        *value = (int)function->info.registers;
    else
        misuse("cuFuncGetAttribute: attribute %d is not modelled", attribute);
    return CUDA_SUCCESS;
}

/* Only registers limit it here. */
CUresult cuOccupancyMaxPotentialBlockSize(int *blocks, int *threads, CUfunction function,
                                          CUoccupancyB2DSize sharedBytesOf, size_t sharedBytes, int threadLimit)
{
    ENTER(NEEDS_CONTEXT, "name=%s limit=%d", function->name, threadLimit);
    requireOwnHandle(function, HANDLE_FUNCTION);
    if (sharedBytesOf || sharedBytes)
        misuse("cuOccupancyMaxPotentialBlockSize: shared memory is not modelled");
    *threads = MIN((int)function->info.maxThreads, threadLimit ? threadLimit : MAX_BLOCK_THREADS);
    *blocks = UNIT_COUNT * MIN((int)threadsThatFit(function->info.registers) / *threads, 32);
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    ENTER(NEEDS_CONTEXT, "attribute=%d value=%d", attribute, value);
    requireOwnHandle(function, HANDLE_FUNCTION);
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        misuse("cuFuncSetAttribute: attribute %d is not modelled", attribute);
    if (value < 0 || value + function->info.staticSharedBytes > MAX_SHARED_BYTES)
        return CUDA_ERROR_INVALID_VALUE;
    function->dynamicSharedLimit = value;
    return CUDA_SUCCESS;
}

static void requireOwnEnvironment(Work *work, bool blocked, const void *argument)
{
    const Launch *running = argument, *other = (Launch *)work;
    if (!blocked && work->stream != running->work.stream && other->exclusive == running->exclusive)
        misuse("%s and %s may run at once, but share a launch environment", running->function->name,
               other->function->name);
}

static bool hasStacks(const Launch *launch)
{
    return launch->function->owner->gcc && isGccOpenMp(&launch->launch);
}

/* A kernel writes its grid's size into variables of its image. */
static void examineGccOverlap(Work *work, bool blocked, const void *argument)
{
    const Launch *running = argument, *other = (Launch *)work;
    if (blocked || work->stream == running->work.stream || !hasStacks(other))
        return;
    const KernelLaunch *one = &running->launch, *two = &other->launch;
    const char *name = running->function->name, *otherName = other->function->name;
    if (running->function->owner == other->function->owner &&
        (one->blocks[0] != two->blocks[0] || one->threads[1] != two->threads[1]))
        misuse("%s and %s may run at once, but give their device runtime different grids", name, otherName);
    uint64_t stacks = one->arguments[1], otherStacks = two->arguments[1];
    if (stacks < otherStacks + measureGccStacks(two) && otherStacks < stacks + measureGccStacks(one))
        misuse("%s and %s may run at once, but share their stacks", name, otherName);
    noteInLog("overlap", "name=%s other=%s", name, otherName);
}

static CUresult runLaunch(Work *work)
{
    const Launch *launch = (Launch *)work;
    CUfunction function = launch->function;
    if (function->handle.kind != HANDLE_FUNCTION)
        misuse("%s was still queued when its module was unloaded", function->name);
    if (launch->exclusive)
        visitPendingWork(runLaunch, requireOwnEnvironment, launch);
    if (hasStacks(launch))
        visitPendingWork(runLaunch, examineGccOverlap, launch);
    if (function->owner->gcc)
        return runGccKernel(function->owner->gcc, function->name, &launch->launch) ? CUDA_SUCCESS
                                                                                   : CUDA_ERROR_ILLEGAL_ADDRESS;
    Region region;
    for (unsigned i = 0; i < launch->launch.argumentCount; i++)
        if (findRegion((void *)launch->arguments[i], 1, &region) && !(region.kind & REGION_ON_DEVICE))
            noteDeviceWrite(region.begin, region.size);
    checkStructorArray(function->owner->module, function->name);
    return runKernel(function->owner->module, function->name, &launch->launch) ? CUDA_SUCCESS
                                                                               : CUDA_ERROR_ILLEGAL_ADDRESS;
}

static const char *findPackedParameters(void **extra, size_t *size)
{
    const char *buffer = NULL;
    *size = 0;
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            *size = *(size_t *)extra[1];
    }
    return buffer;
}

static void readArguments(CUfunction function, void **pointers, void **extra, uint64_t *arguments)
{
    const KernelInfo *info = &function->info;
    size_t size;
    const char *packed = findPackedParameters(extra, &size);
    if (pointers && extra)
        misuse("%s: parameters were given in both ways", function->name);
    if (!pointers && size != info->parameterBytes)
        misuse("%s takes %u bytes of parameters, but was given %zu", function->name, info->parameterBytes, size);
    for (unsigned i = 0; i < info->parameterCount; i++) {
        if (info->parameters[i].size > sizeof *arguments || !(pointers || packed))
            misuse("%s: parameter %u is missing, or wider than a register", function->name, i);
        memcpy(&arguments[i], pointers ? pointers[i] : packed + info->parameters[i].offset, info->parameters[i].size);
    }
}

static bool fitsDevice(CUfunction function, const KernelLaunch *launch, unsigned sharedBytes)
{
    const uint32_t *blocks = launch->blocks, *threads = launch->threads;
    uint64_t blockSize = (uint64_t)threads[0] * threads[1] * threads[2];
    return blockSize >= 1 && blockSize <= function->info.maxThreads && threads[2] <= 64 && blocks[0] >= 1 &&
           blocks[0] <= INT32_MAX && blocks[1] >= 1 && blocks[1] <= UINT16_MAX && blocks[2] >= 1 &&
           blocks[2] <= UINT16_MAX && sharedBytes <= function->dynamicSharedLimit;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                        unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream, void **pointers,
                        void **extra)
{
    ENTER(NEEDS_INIT, "name=%s blocks=%u,%u,%u threads=%u,%u,%u shared=%u parameters=%u stream=%p",
          function ? function->name : "", gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes,
          function ? function->info.parameterCount : 0, (void *)stream);
    requireHandle(function, HANDLE_FUNCTION);
    if (function->handle.context != contextOfStream(stream))
        misuse("cuLaunchKernel: the function and the stream belong to different contexts");
    if (function->handle.context->fault != CUDA_SUCCESS)
        return function->handle.context->fault;
    unsigned count = function->info.parameterCount;
    KernelLaunch shape = {NULL, count, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}};
    if (!fitsDevice(function, &shape, sharedBytes))
        return CUDA_ERROR_INVALID_VALUE;
    if (!function->owner->module && !function->owner->gcc) {
        uint64_t arguments[ROW_KERNEL_PARAMETERS];
        readArguments(function, pointers, extra, arguments);
        return submitRowKernel(arguments, (uint64_t)gridX * blockX, stream);
    }

    Launch *launch = allocateOrAbort(sizeof *launch + count * sizeof *launch->arguments);
    readArguments(function, pointers, extra, launch->arguments);
    launch->function = function;
    launch->launch = shape;
    launch->launch.arguments = launch->arguments;
    if (!function->owner->gcc)
        launch->exclusive = reductionEnvironment(function->owner->module, function->name, &launch->launch);
    enqueue(stream, &launch->work, runLaunch);
    return CUDA_SUCCESS;
}
