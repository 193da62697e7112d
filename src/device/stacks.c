#include "device/stacks.h"

#include "device/device.h"

#define BYTES_PER_WARP (128 * KIB)

static void forgetLatestKernel(Lock *guard)
{
    CONTAINER_OF(guard, Stacks, lock)->latest = NULL;
}

void initStacks(Stacks *stacks)
{
    initLock(&stacks->lock, RANK_LEAF, forgetLatestKernel);
}

/* The caller holds the lock. An event for each kernel would cost every launch a call, so it is recorded only now. */
static Status markLatestKernel(Device *device)
{
    Stacks *stacks = &device->stacks;
    if (!stacks->done)
        TRY(device->plugin->createEvent(device->handle, false, &stacks->done));
    return device->plugin->recordEvent(stacks->latest, stacks->done);
}

/* The same. */
static Status awaitLatestKernel(Device *device)
{
    if (!device->stacks.latest)
        return FERRY_OK;
    TRY(markLatestKernel(device));
    device->stacks.latest = NULL;
    return device->plugin->waitEvent(device->stacks.done);
}

Status awaitStacks(Device *device)
{
    lock(&device->stacks.lock);
    Status status = awaitLatestKernel(device);
    unlock(&device->stacks.lock);
    return status;
}

static Status replaceArea(Device *device, Range area)
{
    Stacks *stacks = &device->stacks;
    lock(&stacks->lock);
    Status status = awaitLatestKernel(device);
    Range former = stacks->area;
    stacks->area = area;
    unlock(&stacks->lock);
    return status == FERRY_OK && former.begin ? releaseOwnMemory(device, FERRY_MEMORY_DEVICE, former) : status;
}

Status releaseStacks(Device *device)
{
    return replaceArea(device, (Range){0, 0});
}

static COLD Status enlargeArea(Device *device, size_t size)
{
    TRY(releaseStacks(device));
    void *area;
    Status status = allocOwnMemory(device, FERRY_MEMORY_DEVICE, size, &area);
    if (status != FERRY_OK)
        return addContext(status, "allocating %zu bytes for the kernel's stacks", size);
    return replaceArea(device, (Range){(uintptr_t)area, (uintptr_t)area + size});
}

/* The caller holds the lock. */
static Status launchInTurn(Queue *queue, FerryKernel *kernel, FerryLaunch launch)
{
    Device *device = queue->device;
    Stacks *stacks = &device->stacks;
    if (stacks->latest && stacks->latest != queue->handle) {
        TRY(markLatestKernel(device));
        TRY(device->plugin->queueAfterEvent(queue->handle, stacks->done));
    }
    stacks->latest = queue->handle;
    queue->isBusy = true; /* an allocation may have waited for it */
    const uint64_t arguments[] = {launch.arguments[0], stacks->area.begin, BYTES_PER_WARP};
    launch.arguments = arguments;
    launch.argumentCount = COUNT_OF(arguments);
    return device->plugin->launch(queue->handle, kernel, &launch);
}

Status launchWithStacks(Queue *queue, FerryKernel *kernel, const FerryLaunch *launch)
{
    Stacks *stacks = &queue->device->stacks;
    size_t size = (size_t)launch->blocks[0] * launch->threads[1] * BYTES_PER_WARP;
    lock(&stacks->lock);
    while (stacks->area.end - stacks->area.begin < size) {
        unlock(&stacks->lock);
        TRY(enlargeArea(queue->device, size));
        lock(&stacks->lock);
    }
    Status status = launchInTurn(queue, kernel, *launch);
    unlock(&stacks->lock);
    return status;
}
