#include "runtime/gccmodule.h"

#include "device/exposure.h"
#include "device/numbered.h"
#include "device/transfer.h"
#include "mapping/linked.h"
#include "support/log.h"
#include "support/symbols.h"

#include <string.h>

/* GOMP_NVPTX_JIT has words such as -O2, of which the last counts. */
static int readOptimizationLevel(void)
{
    int level = FERRY_DEFAULT_LEVEL;
    for (const char *word = options.ptxOptions; *(word += strspn(word, " ")); word += strlen("-O0")) {
        if (strncmp(word, "-O", 2) != 0 || word[2] < '0' || word[2] > '4' || (word[3] && word[3] != ' ')) {
            say("GOMP_NVPTX_JIT=%s is not -O0 to -O4, and is ignored", options.ptxOptions);
            return FERRY_DEFAULT_LEVEL;
        }
        level = word[2] - '0';
    }
    return level;
}

static Status addVariable(Module *module, const Symbol *symbol)
{
    Range variable;
    TRY(findVariable(module, symbol->name, &variable));
    size_t size = symbol->kind == SYMBOL_LINKED ? sizeof(void *) : symbol->size;
    if (variable.end - variable.begin != size)
        return fail(FERRY_FAILED, "%s has %zu bytes on the host, and %zu on the device", symbol->name, size,
                    variable.end - variable.begin);
    if (symbol->kind == SYMBOL_LINKED)
        addLinkPointer(&module->target->table, (Range){symbol->host, symbol->host + symbol->size}, variable.begin);
    else
        *PUSH(module->variables) = (Variable){symbol, variable.begin, size};
    return FERRY_OK;
}

/* OMP_NUM_TEAMS and the like are for the host alone, unless they have a suffix. GCC 12 knows none. */
static GccSettings readSettings(const Module *module)
{
    int number = module->target->device.number;
    if (module->nvptx->format == FORMAT_GCC_12)
        return (GccSettings){.deviceNumber = (uint32_t)number};
    return (GccSettings){(uint32_t)number, readDeviceSetting("OMP_DEFAULT_DEVICE", number),
                         readDeviceSetting("OMP_NUM_TEAMS", number),
                         readDeviceSetting("OMP_TEAMS_THREAD_LIMIT", number)};
}

/* Each variable is in the image only if some of its code uses it. */
static Status writeSettings(const Module *module, Queue *queue)
{
    const Device *device = &module->target->device;
    GccSettings settings = readSettings(module);
    double secondsPerCycle = 1e-3 / device->info.cycleKilohertz;
    Range variable, tick;
    TRY(findVariable(module, module->nvptx->format == FORMAT_GCC_12 ? "__gomp_device_num" : "__gomp_additional_icvs",
                     &variable));
    if (variable.end - variable.begin > sizeof settings)
        return fail(FERRY_UNSUPPORTED, "its device runtime has more settings than those of GCC 12 to 15");
    TRY(findVariable(module, "__nvptx_clocktick", &tick));
    TRY(writeNow(queue, variable, &settings, sizeof settings));
    return writeNow(queue, tick, &secondsPerCycle, sizeof secondsPerCycle);
}

/* The device runtime gets pairs of a function's host and device addresses, which end in a zero. */
static Status writeIndirectCalls(Module *module, Queue *queue)
{
    size_t count = module->nvptx->indirectCount;
    Range functions, pointer, pairs;
    TRY(findVariable(module, "$offload_ind_func_table", &functions));
    TRY(findVariable(module, "__gomp_indirect_addr_map", &pointer));
    if (functions.end - functions.begin != count * sizeof(uintptr_t))
        return fail(FERRY_FAILED, "it has other indirect functions than the host's code");
    TRY(allocForModule(module, (count + 1) * sizeof(FerryIndirectCall), &pairs));
    for (size_t at = 0; at <= count; at++)
        *PUSH(module->indirectCalls) = (FerryIndirectCall){at < count ? module->nvptx->indirectFunctions[at] : 0, 0};
    for (size_t at = 0; at < count; at++)
        retrieveData(queue, (uintptr_t)&module->indirectCalls.at[at].device, functions.begin + at * sizeof(uintptr_t),
                     sizeof(uintptr_t), functions.end);
    TRY(finishQueue(queue));
    TRY(writeNow(queue, pairs, module->indirectCalls.at, pairs.end - pairs.begin));
    return writeNow(queue, pointer, &pairs.begin, sizeof pairs.begin);
}

/* From GCC 15 on, an image with constructors or destructors has a kernel for each sort. With OpenMP's runtime, that
 * takes the top of a stack. */
typedef struct {
    Device *device;
    FerryKernel *constructors, *destructors;
    uint64_t stackTop;
} Structors;

/* False if the image has none. */
static bool findStructors(const Module *module, const char *constructors, const char *destructors, Structors *found)
{
    const FerryPlugin *plugin = found->device->plugin;
    uint32_t maxThreads;
    return plugin->findKernel(module->handle, constructors, &found->constructors, &maxThreads) == FERRY_OK &&
           plugin->findKernel(module->handle, destructors, &found->destructors, &maxThreads) == FERRY_OK;
}

static Status runStructors(const Structors *structors, FerryKernel *kernel)
{
    FerryLaunch launch = {.arguments = &structors->stackTop,
                          .argumentCount = structors->stackTop != 0,
                          .blocks = {1, 1, 1},
                          .threads = {1, 1, 1}};
    Queue *queue;
    TRY(takeQueue(structors->device, &queue));
    queue->isBusy = true;
    Status status = structors->device->plugin->launch(queue->handle, kernel, &launch);
    if (status == FERRY_OK)
        status = finishQueue(queue);
    returnQueue(queue);
    return status;
}

static Status runDestructors(const Structors *structors)
{
    TRY(settleNumberedQueues(structors->device));
    TRY(awaitStacks(structors->device));
    return runStructors(structors, structors->destructors);
}

/* This precedes the driver's own exit handler. In a forked child the GPU is out of reach. */
static void destructAtExit(int exitStatus, void *structors)
{
    (void)exitStatus;
    Status status = runDestructors(structors);
    if (status != FERRY_OK && status != FERRY_SHUT_DOWN && status != FERRY_UNSUPPORTED)
        say("warning: running the destructors on device %d: %s", ((Structors *)structors)->device->number,
            failureText());
    free(structors);
}

static Status runConstructors(Module *module)
{
    Structors structors = {.device = &module->target->device};
    Range stack = {0, 0};
    if (findStructors(module, "__do_global_ctors__entry__mgomp", "__do_global_dtors__entry__mgomp", &structors))
        TRY(allocForModule(module, STACK_BYTES_PER_WARP, &stack));
    else if (!findStructors(module, "__do_global_ctors__entry", "__do_global_dtors__entry", &structors))
        return FERRY_OK;
    structors.stackTop = stack.end;
    if (runStructors(&structors, structors.constructors) != FERRY_OK)
        return addContext(FERRY_FAILED, "running its constructors");
    on_exit(destructAtExit, memcpy(allocZeroed(1, sizeof structors), &structors, sizeof structors));
    return FERRY_OK;
}

Status loadGccModule(Module *module, const NvptxCode *code)
{
    Device *device = &module->target->device;
    TRY(device->plugin->linkTexts(device->handle, code->texts, code->textCount, readOptimizationLevel(),
                                  &module->image));
    module->compiledBytes = (void *)module->image.bytes;
    TRY(device->plugin->loadImage(device->handle, &module->image, &module->handle));
    module->nvptx = code;
    module->mayPrint = isRunAheadConsidered() && mayNvptxCodePrint(code);
    FOR_EACH (symbol, module->library->contents.symbols)
        if (symbol->size)
            TRY(addVariable(module, symbol));
    Queue *queue;
    TRY(takeQueue(device, &queue));
    TRY(writeSettings(module, queue));
    if (code->indirectCount)
        TRY(writeIndirectCalls(module, queue));
    returnQueue(queue);
    return code->format >= FORMAT_GCC_14 ? runConstructors(module) : FERRY_OK;
}

Status findGccKernel(const Module *module, uintptr_t host, Kernel *kernel)
{
    const Symbol *symbols = module->library->contents.symbols.at;
    size_t at = 0;
    while (at < module->nvptx->kernelCount && symbols[at].host != host)
        at++;
    if (at == module->nvptx->kernelCount)
        return fail(FERRY_NOT_FOUND, "the region is not in the GPU image of %s", libraryName(module->library));
    const NvptxKernel *listed = &module->nvptx->kernels[at];
    const char *hostName = OBSERVING ? findHostSymbol(host).name : NULL;
    *kernel = (Kernel){.name = hostName ? hostName : listed->name, .mayPrint = module->mayPrint, .gccRuntime = module};
    const Device *device = &module->target->device;
    GccKernel gcc = {
        listed, (uint32_t)listed->dimensions[WORKERS] * listed->dimensions[VECTOR_LANES], {0}, readSettings(module)};
    if (device->plugin->findKernel(module->handle, listed->name, &kernel->handle, &kernel->traits.maxThreads) !=
            FERRY_OK ||
        device->plugin->measureOccupancy(device->handle, kernel->handle, gcc.threadLimit, &gcc.occupancy) != FERRY_OK)
        return addContext(FERRY_FAILED, "finding the kernel %s", listed->name);
    kernel->gcc = memcpy(allocZeroed(1, sizeof gcc), &gcc, sizeof gcc);
    return FERRY_OK;
}
