#include "device/direct.h"

#include "device/transfer.h"

#define RELAY_SIZE (32 * MIB)

typedef struct {
    Device *to;
    Device *from;
    Queue *queue; /* of the side that the host cannot address, the source first; null if there is none */
} Route;

static bool isRemote(const Device *device)
{
    return device && !device->info.hostAddressable;
}

static Rows rowsOf(const FerryCopy *copy, bool isUpload)
{
    uintptr_t to = (uintptr_t)copy->to;
    uintptr_t from = (uintptr_t)copy->from;
    return isUpload ? (Rows){from, to, copy->width, copy->rows, copy->fromPitch, copy->toPitch}
                    : (Rows){to, from, copy->width, copy->rows, copy->toPitch, copy->fromPitch};
}

static Status transferAndFinish(Queue *queue, bool isUpload, Rows rows)
{
    TRY(transferRows(queue, isUpload, &rows));
    return finishQueue(queue);
}

static Status relayThrough(uintptr_t buffer, Queue *source, Queue *target, const FerryCopy *copy)
{
    for (size_t column = 0; column < copy->width; column += RELAY_SIZE) {
        size_t width = minSize(RELAY_SIZE, copy->width - column);
        for (size_t row = 0, count; row < copy->rows; row += count) {
            count = minSize(RELAY_SIZE / width, copy->rows - row);
            uintptr_t from = (uintptr_t)copy->from + row * copy->fromPitch + column;
            uintptr_t to = (uintptr_t)copy->to + row * copy->toPitch + column;
            TRY(transferAndFinish(source, false, (Rows){buffer, from, width, count, width, copy->fromPitch}));
            TRY(transferAndFinish(target, true, (Rows){buffer, to, width, count, width, copy->toPitch}));
        }
    }
    return FERRY_OK;
}

static Status copyBetweenRemotes(const Route *route, const FerryCopy *copy)
{
    if (route->to->plugin == route->from->plugin) {
        Status status = route->from->plugin->copyBetween(route->queue->handle, route->to->handle, copy);
        route->queue->isBusy |= status == FERRY_OK;
        if (status != FERRY_UNSUPPORTED)
            return status;
    }
    Queue *target;
    TRY(takeQueue(route->to, &target));
    void *buffer = resizeArray(NULL, minSize(copy->rows * copy->width, RELAY_SIZE), 1);
    Status status = relayThrough((uintptr_t)buffer, route->queue, target, copy);
    free(buffer);
    if (status == FERRY_OK)
        returnQueue(target);
    return status;
}

static Status moveRows(const Route *route, const FerryCopy *copy)
{
    if (!route->queue) {
        copyRows(copy);
        return FERRY_OK;
    }
    if (isRemote(route->to) && isRemote(route->from))
        return copyBetweenRemotes(route, copy);
    Rows rows = rowsOf(copy, isRemote(route->to));
    return transferRows(route->queue, isRemote(route->to), &rows);
}

static COLD Status moveRowsObserved(const Route *route, const FerryCopy *copy)
{
    Rows rows = rowsOf(copy, route->from == NULL);
    Event span = {.kind = route->from ? EVENT_COPY_FROM_DEVICE : EVENT_COPY_TO_DEVICE,
                  .device = route->from ? route->from : route->to,
                  .queue = route->queue,
                  .host = rows.host,
                  .deviceAddress = rows.device,
                  .size = rows.width,
                  .rows = {rows.count > 1 ? rows.count : 0, rows.hostPitch, rows.devicePitch}};
    if (route->from && route->to) {
        span.kind = EVENT_COPY_BETWEEN;
        span.peer = route->to;
        span.value = span.host;
        span.host = 0;
    }
    beginSpan(&span);
    TRY(moveRows(route, copy));
    if (route->queue)
        endSpanOnArrival(route->queue, &span);
    else
        endSpan(&span);
    return FERRY_OK;
}

static Status visitRows(void *context, const FerryCopy *copy)
{
    const Route *route = context;
    return OBSERVING && (route->to || route->from) ? moveRowsObserved(route, copy) : moveRows(route, copy);
}

static Status openRoute(Route *route)
{
    Device *remote = isRemote(route->from) ? route->from : route->to;
    return isRemote(remote) ? takeQueue(remote, &route->queue) : FERRY_OK;
}

/* After a failure a queue is not returned, as it may still hold work. */
static Status finishAndReturn(Queue *queue)
{
    if (queue) {
        TRY(finishQueue(queue));
        returnQueue(queue);
    }
    return FERRY_OK;
}

static NOINLINE Status routeSection(Device *toDevice, Device *fromDevice, const Section *section)
{
    Route route = {toDevice, fromDevice, NULL};
    TRY(openRoute(&route));
    TRY(forEachRows(section, visitRows, &route));
    return finishAndReturn(route.queue);
}

Status copySection(Device *toDevice, Device *fromDevice, const Section *section)
{
    if (section->dimensionCount || isRemote(toDevice) || isRemote(fromDevice) || OBSERVING)
        return routeSection(toDevice, fromDevice, section);
    if (section->elementSize)
        copyBytes((void *)section->to, (const void *)section->from, section->elementSize);
    return FERRY_OK;
}

static Status fillAndFinish(Queue *queue, void *address, uint8_t value, size_t size)
{
    if (!queue) {
        fillBytes(address, value, size);
        return FERRY_OK;
    }
    queue->isBusy = true;
    TRY(queue->device->plugin->fill(queue->handle, address, value, size));
    return finishQueue(queue);
}

static NOINLINE Status fillOnRoute(Device *device, void *address, uint8_t value, size_t size)
{
    Route route = {device, NULL, NULL};
    TRY(openRoute(&route));
    TRY(IN_SPAN(fillAndFinish(route.queue, address, value, size), .kind = EVENT_FILL, .device = device,
                .queue = route.queue, .deviceAddress = (uintptr_t)address, .size = size, .value = value));
    return finishAndReturn(route.queue);
}

Status fillMemory(Device *device, void *address, uint8_t value, size_t size)
{
    bool isPlain = !device || (!isRemote(device) && !OBSERVING);
    return isPlain ? fillAndFinish(NULL, address, value, size) : fillOnRoute(device, address, value, size);
}
