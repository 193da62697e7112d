#include "fault.h"

#include "device.h"
#include "operation.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define MESSAGE_BYTES 1024

typedef struct {
    const FerryDevice *device;
    const HardwareQueue *queue; /* null if any of the device's may be at fault */
    int count;
    char names[MESSAGE_BYTES / 2];
} Suspects;

static atomic_flag claimed = ATOMIC_FLAG_INIT;
static atomic_bool recorded;
static char message[MESSAGE_BYTES];

__attribute__((format(printf, 1, 2))) static void recordFault(const char *format, ...)
{
    if (atomic_flag_test_and_set(&claimed))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    atomic_store(&recorded, true);
}

static void addIfRunning(const Operation *operation, void *data)
{
    Suspects *suspects = data;
    const Work *work = &operation->work;
    if (!work->kernelName || work->hardware->device != suspects->device ||
        (suspects->queue && work->hardware != suspects->queue))
        return;
    if (driver.hsa_signal_load_scacquire(operation->done) == 0 ||
        (work->previous && driver.hsa_signal_load_scacquire(work->previous->done) != 0))
        return;
    size_t used = strlen(suspects->names);
    snprintf(suspects->names + used, sizeof suspects->names - used, "%s%s", suspects->count++ ? " or " : ", in kernel ",
             work->kernelName);
}

void onQueueError(hsa_status_t status, hsa_queue_t *ring, void *data)
{
    (void)ring;
    const HardwareQueue *queue = data;
    Suspects suspects = {.device = queue->device, .queue = queue};
    visitOperations(addIfRunning, &suspects);
    recordFault("AMD GPU %d stopped%s: %s", queue->device->ordinal, suspects.names, describeStatus(status));
}

static const char *describeReason(uint32_t mask)
{
    if (mask & HSA_AMD_MEMORY_FAULT_READ_ONLY)
        return "write to a read-only page";
    if (mask & HSA_AMD_MEMORY_FAULT_NX)
        return "jump into data";
    if (mask & (HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT | HSA_AMD_MEMORY_FAULT_HOST_ONLY))
        return "the GPU has no memory there";
    if (mask & (HSA_AMD_MEMORY_FAULT_DRAMECC | HSA_AMD_MEMORY_FAULT_SRAMECC))
        return "uncorrectable ECC error";
    return mask & HSA_AMD_MEMORY_FAULT_HANG ? "the GPU hung and was reset" : "no reason given";
}

static void countInFlight(const Operation *operation, void *count)
{
    *(int *)count += driver.hsa_signal_load_scacquire(operation->done) != 0;
}

/* Success tells the runtime that the fault is dealt with. Otherwise it prints a message and aborts,
 * which is right when the work belongs to another library: nobody here would come to report it. */
static hsa_status_t onSystemEvent(const hsa_amd_event_t *event, void *data)
{
    (void)data;
    if (event->event_type != HSA_AMD_GPU_MEMORY_FAULT_EVENT)
        return HSA_STATUS_ERROR;
    const hsa_amd_gpu_memory_fault_info_t *fault = &event->memory_fault;
    const FerryDevice *device = findDevice(fault->agent);
    int inFlight = 0;
    visitOperations(countInFlight, &inFlight);
    if (!device || inFlight == 0)
        return HSA_STATUS_ERROR;

    Suspects suspects = {.device = device};
    visitOperations(addIfRunning, &suspects);
    recordFault("memory fault on AMD GPU %d at address 0x%jx (%s)%s", device->ordinal,
                (uintmax_t)fault->virtual_address, describeReason(fault->fault_reason_mask), suspects.names);
    return HSA_STATUS_SUCCESS;
}

FerryStatus watchForFaults(void)
{
    return HSA(hsa_amd_register_system_event_handler, onSystemEvent, NULL);
}

FerryStatus reportFault(void)
{
    return atomic_load(&recorded) ? core->fail(FERRY_FAILED, "%s", message) : FERRY_OK;
}

static void recordIfFailedCopy(const Operation *operation, void *data)
{
    (void)data;
    if (!operation->work.hardware && driver.hsa_signal_load_scacquire(operation->done) < 0)
        recordFault("the HSA runtime reports that a copy failed");
}

FerryStatus lookForFault(void)
{
    visitOperations(recordIfFailedCopy, NULL);
    return reportFault();
}
