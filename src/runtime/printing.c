#include "runtime/printing.h"

#include "device/transfer.h"
#include "devicertl/cpu/records.h"
#include "devicertl/cpu/replay.h"
#include "runtime/module.h"
#include "support/log.h"

#include <string.h>
#include <unistd.h>

static bool isPrinting;
static VECTOR(KernelOutput *) outputs;

static void forgetVanishedPrinter(Lock *guard)
{
    (void)guard;
    isPrinting = false;
    outputs.count = 0; /* a child may not inherit pinned memory */
}

/* Guards isPrinting and outputs, and is not itself held while a kernel runs. */
DEFINE_LOCK(turnLock, RANK_LEAF, forgetVanishedPrinter);

static void setPrinting(bool isStarting)
{
    lock(&turnLock);
    while (isStarting && isPrinting)
        awaitChange(&turnLock);
    isPrinting = isStarting;
    announceChange(&turnLock);
    unlock(&turnLock);
}

/* A failed assertion reaches the host as no more than a trap, which any later wait may report. */
static void explainTraps(void)
{
    lock(&turnLock);
    FOR_EACH (output, outputs) {
        const StopNote *note = &(*output)->stop;
        if (note->kind == STOPPED_BY_FAILURE && note->code == 0)
            say("a kernel stopped: %.*s", (int)sizeof note->text, note->text);
        else if (note->kind == STOPPED_BY_FAILURE)
            say("a kernel stopped at %.*s:%d: %.*s", (int)sizeof note->file, note->file, note->code,
                (int)sizeof note->text, note->text);
    }
    unlock(&turnLock);
}

static size_t sizeOfOutput(const Module *module)
{
    return sizeof(KernelOutput) + (module->printBuffer ? PRINT_BUFFER_BYTES : 0);
}

Status openOutput(Module *module, Queue *queue, Range pointer)
{
    const Device *device = queue->device;
    void *memory;
    TRY(device->plugin->allocate(device->handle, FERRY_MEMORY_PINNED, sizeOfOutput(module), &memory));
    module->output = memset(memory, 0, sizeOfOutput(module));
    onFailureExit(explainTraps);
    lock(&turnLock);
    *PUSH(outputs) = module->output;
    unlock(&turnLock);
    submitPointer(queue, pointer.begin, (uintptr_t)memory, pointer.end);
    return finishQueue(queue);
}

Status closeOutput(Module *module)
{
    if (!module->output)
        return FERRY_OK;
    lock(&turnLock);
    for (size_t at = 0; at < outputs.count; at++)
        if (outputs.at[at] == module->output)
            outputs.at[at] = outputs.at[--outputs.count];
    unlock(&turnLock);
    const Device *device = &module->target->device;
    return device->plugin->release(device->handle, FERRY_MEMORY_PINNED, module->output, sizeOfOutput(module));
}

static Status failForLackOf(const char *missing)
{
    fail(FERRY_FAILED, "carrying out a kernel's PRINT, WRITE or STOP needs %s, which this process does not export",
         missing);
    return addAdvice(FERRY_FAILED, "link with the flags of `ferry flags`, and without -fopenmp-offload-mandatory");
}

static Status printOutput(KernelOutput *output, size_t size)
{
    fflush(stdout);
    const char *missing = printRecords(stdout, output->records, size);
    fflush(stdout);
    memset(output->records, 0, size);
    output->hasRecords = false;
    return missing ? failForLackOf(missing) : FERRY_OK;
}

static Status emptyBuffer(Queue *queue, const Module *module)
{
    PrintBuffer counters = {0};
    uintptr_t end = module->printBuffer + sizeof counters;
    retrieveData(queue, (uintptr_t)&counters, module->printBuffer, sizeof counters, end);
    TRY(finishQueue(queue));
    static const PrintBuffer empty;
    submitData(queue, module->printBuffer, (uintptr_t)&empty, sizeof empty, end);
    TRY(finishQueue(queue));
    Status status = printOutput(module->output, minSize(counters.used, PRINT_BUFFER_BYTES));
    if (counters.lostStatements)
        say("warning: the last %zu printing statements of a kernel were lost, because its %d bytes of buffer were full",
            (size_t)counters.lostStatements, PRINT_BUFFER_BYTES);
    return status;
}

/* The program's exit handlers could offload again, to a device that has trapped. */
static void skipExitHandlers(int status, void *unused)
{
    (void)unused;
    exitAtOnce(status);
}

/* What the kernel printed before it trapped is still shown. Returns only if the cause was not a STOP statement. */
static Status endAfterTrap(KernelOutput *output, Status trap)
{
    if (output->hasRecords)
        TRY(printOutput(output, PRINT_BUFFER_BYTES));
    if (output->stop.kind == NOT_STOPPED || output->stop.kind == STOPPED_BY_FAILURE)
        return trap;
    fail(FERRY_FAILED, "a kernel reached a STOP statement");
    on_exit(skipExitHandlers, NULL);
    return failForLackOf(replayStop(&output->stop));
}

Status runPrintingKernel(Queue *queue, const Kernel *kernel, const FerryLaunch *launch,
                         const struct Construct *construct)
{
    const Module *module = moduleOf(kernel);
    setPrinting(true);
    Status status = launchKernel(queue, kernel, launch, construct);
    if (status == FERRY_OK)
        status = finishQueue(queue);
    if (status != FERRY_OK)
        status = endAfterTrap(module->output, status);
    else if (module->output->hasRecords)
        status = emptyBuffer(queue, module);
    setPrinting(false);
    return status;
}
