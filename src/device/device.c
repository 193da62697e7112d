#include "device/device.h"

#include "observe/event.h"

Status startDevice(Device *device)
{
    FerryDeviceSettings settings = {device->number, options.stackSize, options.heapSize};
    Status status = IN_SPAN(device->plugin->openDevice(device->ordinal, &settings, &device->handle),
                            .kind = EVENT_DEVICE_START, .device = device);
    if (status != FERRY_OK)
        return addContext(status, "starting %s", device->info.name);
    size_t limit = options.poolLimit == OPTION_AUTO ? device->info.memoryBytes / 8 : options.poolLimit;
    initPool(&device->pool, device->plugin, device->handle, limit, options.poolThreshold);
    initQueues(device);
    initUserBlocks(&device->blocks, &device->pool);
    initLock(&device->locked.lock, RANK_LEAF, NULL);
    return FERRY_OK;
}

static COLD Status giveBackCaches(Device *device)
{
    TRY(dropCachedBlocks(device));
    return trimPool(&device->pool);
}

Status allocStorage(Device *device, StorageRequest *requests, size_t count)
{
    Status status = takeFromPool(&device->pool, requests, count, false);
    if (LIKELY(status != FERRY_OUT_OF_MEMORY))
        return status;
    TRY(giveBackCaches(device));
    return takeFromPool(&device->pool, requests, count, true);
}

Status allocDirectly(Device *device, FerryMemoryKind kind, size_t size, void **address)
{
    Status status = device->plugin->allocate(device->handle, kind, size, address);
    if (status != FERRY_OUT_OF_MEMORY)
        return status;
    TRY(giveBackCaches(device));
    return device->plugin->allocate(device->handle, kind, size, address);
}
