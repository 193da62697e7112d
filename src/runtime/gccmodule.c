#include "runtime/gccmodule.h"

#include "device/exposure.h"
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

/* Each is in the image only if its code asks for the device's number, or for the time. */
static Status writeSettings(const Module *module)
{
    Device *device = &module->target->device;
    double secondsPerCycle = 1e-3 / device->info.cycleKilohertz;
    Range number, tick;
    TRY(findVariable(module, "__gomp_device_num", &number));
    TRY(findVariable(module, "__nvptx_clocktick", &tick));
    Queue *queue;
    TRY(takeQueue(device, &queue));
    TRY(writeNow(queue, number, &device->number, sizeof device->number));
    TRY(writeNow(queue, tick, &secondsPerCycle, sizeof secondsPerCycle));
    returnQueue(queue);
    return FERRY_OK;
}

Status loadGccModule(Module *module, const NvptxCode *code)
{
    const Device *device = &module->target->device;
    TRY(device->plugin->linkTexts(device->handle, code->texts, code->textCount, readOptimizationLevel(),
                                  &module->image));
    module->compiledBytes = (void *)module->image.bytes;
    TRY(device->plugin->loadImage(device->handle, &module->image, &module->handle));
    module->nvptx = code;
    module->mayPrint = isRunAheadConsidered() && mayNvptxCodePrint(code);
    FOR_EACH (symbol, module->library->contents.symbols)
        if (symbol->size)
            TRY(addVariable(module, symbol));
    return writeSettings(module);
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
    GccKernel gcc = {listed, (uint32_t)listed->dimensions[WORKERS] * listed->dimensions[VECTOR_LANES], {0}};
    if (device->plugin->findKernel(module->handle, listed->name, &kernel->handle, &kernel->traits.maxThreads) !=
            FERRY_OK ||
        device->plugin->measureOccupancy(device->handle, kernel->handle, gcc.threadLimit, &gcc.occupancy) != FERRY_OK)
        return addContext(FERRY_FAILED, "finding the kernel %s", listed->name);
    kernel->gcc = memcpy(allocZeroed(1, sizeof gcc), &gcc, sizeof gcc);
    return FERRY_OK;
}
