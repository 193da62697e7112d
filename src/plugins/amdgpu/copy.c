#include "copy.h"

#include "memory.h"
#include "module.h"
#include "queue.h"

#include <string.h>

/* The runtime's fill and rectangle copy work in words of this size. */
#define WORD 4
/* Up to this size a fill is a copy of its bytes, since the runtime's own fill blocks. */
#define MAX_COPIED_FILL 4096

typedef struct {
    hsa_agent_t to;
    hsa_agent_t from;
    hsa_amd_copy_direction_t direction;
} Route;

static Route routeToDevice(const FerryDevice *device)
{
    return (Route){device->agent, device->host.agent, hsaHostToDevice};
}

static hsa_status_t submitRectangle(const FerryQueue *queue, const Route *route, const FerryCopy *copy,
                                    const hsa_signal_t *after, hsa_signal_t done)
{
    hsa_dim3_t toOffset = {.x = (uintptr_t)copy->to % WORD}, fromOffset = {.x = (uintptr_t)copy->from % WORD};
    hsa_pitched_ptr_t to = {.base = (char *)copy->to - toOffset.x, .pitch = copy->toPitch};
    hsa_pitched_ptr_t from = {.base = (char *)copy->from - fromOffset.x, .pitch = copy->fromPitch};
    hsa_dim3_t range = {(uint32_t)copy->width, (uint32_t)copy->rows, 1};
    return driver.hsa_amd_memory_async_copy_rect(&to, &toOffset, &from, &fromOffset, &range, queue->device->agent,
                                                 route->direction, after ? 1 : 0, after, done);
}

/* Follows makeRoom. If the runtime refuses, nothing is queued and `*answer` says why. */
static FerryStatus offerCopy(FerryQueue *queue, const Route *route, const FerryCopy *copy, hsa_status_t *answer)
{
    Operation *operation;
    RETURN_IF_FAILED(startOperation(&(Work){.previous = queue->last}, &operation));
    const hsa_signal_t *after = queue->last ? &queue->last->done : NULL;
    *answer = copy->rows > 1 ? submitRectangle(queue, route, copy, after, operation->done)
                             : driver.hsa_amd_memory_async_copy(copy->to, route->to, copy->from, route->from,
                                                                copy->width, after ? 1 : 0, after, operation->done);
    if (*answer == HSA_STATUS_SUCCESS)
        appendOperation(queue, operation);
    else
        cancelOperation(operation);
    return FERRY_OK;
}

/* Follows makeRoom. */
static FerryStatus appendRow(FerryQueue *queue, const Route *route, void *to, const void *from, size_t size)
{
    hsa_status_t answer;
    RETURN_IF_FAILED(offerCopy(queue, route, &(FerryCopy){.to = to, .from = from, .width = size, .rows = 1}, &answer));
    return check(answer, "hsa_amd_memory_async_copy");
}

/* Rows cannot share a signal: without PCIe atomics, a copy stores the signal's earlier value less one. */
static FerryStatus appendRows(FerryQueue *queue, const Route *route, const FerryCopy *copy)
{
    for (size_t row = 0; row < copy->rows; row++) {
        RETURN_IF_FAILED(makeRoom(queue, 0, NULL));
        RETURN_IF_FAILED(appendRow(queue, route, (char *)copy->to + row * copy->toPitch,
                                   (const char *)copy->from + row * copy->fromPitch, copy->width));
    }
    return FERRY_OK;
}

static bool suitsRectangle(const void *address, size_t width, size_t pitch)
{
    return pitch % WORD == 0 && (uintptr_t)address % WORD + width <= pitch;
}

static FerryStatus appendCopy(FerryQueue *queue, const Route *route, const FerryCopy *copy)
{
    if (copy->width == 0) /* the runtime would accept it, and never signal */
        return FERRY_OK;
    if (copy->rows > 1 && copy->rows <= UINT32_MAX && copy->width <= UINT32_MAX &&
        suitsRectangle(copy->to, copy->width, copy->toPitch) &&
        suitsRectangle(copy->from, copy->width, copy->fromPitch)) {
        /* Refused on GPUs before gfx9, with the copy engines turned off, and for huge pitches. */
        hsa_status_t answer;
        RETURN_IF_FAILED(makeRoom(queue, 0, NULL));
        RETURN_IF_FAILED(offerCopy(queue, route, copy, &answer));
        if (answer == HSA_STATUS_SUCCESS)
            return FERRY_OK;
    }
    return appendRows(queue, route, copy);
}

FerryStatus copyToDevice(FerryQueue *queue, const FerryCopy *copy)
{
    void *from;
    RETURN_IF_FAILED(findGpuAddress(copy->from, &from));
    FerryCopy translated = *copy;
    translated.from = from;
    Route route = routeToDevice(queue->device);
    return appendCopy(queue, &route, &translated);
}

FerryStatus copyFromDevice(FerryQueue *queue, const FerryCopy *copy)
{
    FerryCopy translated = *copy;
    RETURN_IF_FAILED(findGpuAddress(copy->to, &translated.to));
    return appendCopy(queue, &(Route){queue->device->host.agent, queue->device->agent, hsaDeviceToHost}, &translated);
}

FerryStatus copyBetween(FerryQueue *queue, FerryDevice *target, const FerryCopy *copy)
{
    if (target != queue->device) {
        RETURN_IF_FAILED(sharePeerMemory(target, copy->to, queue->device));
        RETURN_IF_FAILED(sharePeerMemory(queue->device, copy->from, target));
    }
    return appendCopy(queue, &(Route){target->agent, queue->device->agent, hsaDeviceToDevice}, copy);
}

FerryStatus copyBytes(FerryQueue *queue, void *to, const void *bytes, size_t size)
{
    void *pinned;
    RETURN_IF_FAILED(makeRoom(queue, size, &pinned));
    Route route = routeToDevice(queue->device);
    return appendRow(queue, &route, to, memcpy(pinned, bytes, size), size);
}

static FerryStatus fillByCopy(FerryQueue *queue, void *address, uint8_t value, size_t size)
{
    char pattern[MAX_COPIED_FILL];
    return size ? copyBytes(queue, address, memset(pattern, value, size), size) : FERRY_OK;
}

FerryStatus fill(FerryQueue *queue, void *address, uint8_t value, size_t size)
{
    /* Kernels can use such memory, but the runtime's fill refuses it. */
    if (queue->device->info.readsHostMemory && isOrdinaryMemory(address) && !isImageVariable(address)) {
        RETURN_IF_FAILED(waitQueue(queue));
        memset(address, value, size);
        return FERRY_OK;
    }
    if (size <= MAX_COPIED_FILL)
        return fillByCopy(queue, address, value, size);
    size_t head = -(uintptr_t)address % WORD, tail = (size - head) % WORD;
    RETURN_IF_FAILED(waitQueue(queue));
    RETURN_IF_FAILED(HSA(hsa_amd_memory_fill, (char *)address + head, value * 0x01010101U, (size - head) / WORD));
    RETURN_IF_FAILED(fillByCopy(queue, address, value, head));
    return fillByCopy(queue, (char *)address + size - tail, value, tail);
}
