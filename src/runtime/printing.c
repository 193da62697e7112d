#include "runtime/printing.h"

#include "device/transfer.h"
#include "devicertl/cpu/records.h"
#include "devicertl/printing.h"
#include "support/log.h"

static bool isPrinting;

static void forgetVanishedPrinter(Lock *guard)
{
    (void)guard;
    isPrinting = false;
}

/* Guards isPrinting, and is not itself held while a kernel runs. */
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

static Status emptyBuffer(Queue *queue, uintptr_t buffer)
{
    uint32_t header[2] = {0};
    uintptr_t end = buffer + sizeof(PrintBuffer);
    retrieveData(queue, (uintptr_t)header, buffer, sizeof header, end);
    TRY(finishQueue(queue));
    size_t size = minSize(header[0], PRINT_BUFFER_BYTES);
    if (header[1])
        say("warning: %u printf calls of a kernel were lost, because its %d bytes of buffer were full", header[1],
            PRINT_BUFFER_BYTES);
    if (size == 0 && header[1] == 0)
        return FERRY_OK;
    char *records = allocZeroed(size + 1, 1);
    if (size > 0)
        retrieveData(queue, (uintptr_t)records, buffer + offsetof(PrintBuffer, records), size, end);
    submitPointer(queue, buffer, 0, end);
    Status status = finishQueue(queue);
    if (status == FERRY_OK)
        printRecords(stdout, records, size);
    fflush(stdout);
    free(records);
    return status;
}

Status runPrintingKernel(Queue *queue, const Kernel *kernel, const FerryLaunch *launch,
                         const struct Construct *construct)
{
    setPrinting(true);
    Status status = launchKernel(queue, kernel, launch, construct);
    if (status == FERRY_OK)
        status = emptyBuffer(queue, kernel->printBuffer);
    setPrinting(false);
    return status;
}
