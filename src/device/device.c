#include "device/device.h"

#include "device/numbered.h"
#include "support/log.h"

/* Only grows, at the front, and only in startDevice. */
static Device *startedDevices;

static ChunkCache *chooseChunkCache(const Device *device, size_t ceiling)
{
    bool isFixed = options.poolLimit != OPTION_AUTO;
    if (device->kind != PLUGIN_HOST || !device->info.hostAddressable)
        return createChunkCache(device->plugin, device->handle, ceiling, isFixed);
    if (!hostChunkCache)
        STORE(hostChunkCache, createChunkCache(device->plugin, device->handle, ceiling, isFixed));
    else if (isFixed)
        raiseCeiling(hostChunkCache, ceiling); /* FERRY_POOL_LIMIT is per device */
    return hostChunkCache;
}

Status startDevice(Device *device)
{
    bool isForGcc = device->followsDefaultQueue;
    size_t stackSize = options.stackSize || !isForGcc ? options.stackSize : options.gccStackSize;
    FerryDeviceSettings settings = {device->number, stackSize, options.heapSize, device->followsDefaultQueue};
    Status status = device->plugin->openDevice(device->ordinal, &settings, &device->handle);
    if (status != FERRY_OK)
        return addContext(status, "starting %s", device->info.name);
    size_t ceiling = options.poolLimit == OPTION_AUTO ? device->info.memoryBytes / 8 : options.poolLimit;
    initPool(&device->pool, chooseChunkCache(device, ceiling), options.poolThreshold);
    initQueues(device);
    initUserBlocks(&device->blocks, ceiling, options.poolThreshold);
    initLock(&device->suspects.lock, RANK_LEAF, NULL);
    initStacks(&device->stacks);
    device->nextStarted = startedDevices;
    STORE(startedDevices, device);
    return FERRY_OK;
}

/* Also those of the devices that share its memory. */
static COLD Status giveBackCaches(const Device *needy)
{
    for (Device *device = LOAD(startedDevices); device; device = device->nextStarted) {
        if (device->pool.chunks.cache == needy->pool.chunks.cache) {
            TRY(releaseStacks(device));
            TRY(dropCachedBlocks(device));
            TRY(trimPool(&device->pool));
        }
    }
    return FERRY_OK;
}

static COLD Status sweepDevice(Device *device, bool sweepsChunks, bool isTimed)
{
    sweepQueues(device);
    TRY(sweepUserBlocks(device));
    return sweepsChunks ? sweepChunks(device->pool.chunks.cache, isTimed) : FERRY_OK;
}

void sweepOnTimer(void)
{
    for (Device *device = LOAD(startedDevices); device; device = device->nextStarted) {
        const FerryPlugin *plugin = device->plugin;
        if (!plugin->allowBackgroundCalls || !plugin->allowBackgroundCalls())
            continue;
        sweepParkedQueue(device);
        bool madeChunkCache = device->pool.chunks.cache->device == device->handle; /* a shared one is swept once */
        /* A device that has failed says so again to the next construct, which can report it. */
        if (sweepDevice(device, madeChunkCache, true) != FERRY_OK)
            debug("giving back idle memory of device %d: %s", device->number, failureText());
    }
}

/* The storage that it has freed is then the pool's again. */
static COLD Status awaitBacklog(Device *device)
{
    TRY(settleNumberedQueues(device));
    return holdsBacklog(device) ? finishBacklog(device->queues.backlog.queue) : settleDevice(device);
}

Status allocStorage(Device *device, StorageRequest *requests, size_t count)
{
    bool sweeps = isSweepNext(&device->pool);
    countAllocation(&device->pool);
    if (UNLIKELY(sweeps))
        TRY(sweepDevice(device, true, false));
    Status status = takeFromPool(&device->pool, requests, count, false);
    if (LIKELY(status != FERRY_OUT_OF_MEMORY))
        return status;
    TRY(awaitBacklog(device));
    TRY(giveBackCaches(device));
    return takeFromPool(&device->pool, requests, count, true);
}

Status allocDirectly(Device *device, FerryMemoryKind kind, size_t size, void **address)
{
    Status status = device->plugin->allocate(device->handle, kind, size, address);
    if (status != FERRY_OUT_OF_MEMORY)
        return status;
    /* The backlog holds no pinned memory, and sending it may be what needs some. */
    if (kind != FERRY_MEMORY_PINNED)
        TRY(awaitBacklog(device));
    TRY(giveBackCaches(device));
    return device->plugin->allocate(device->handle, kind, size, address);
}

Status allocOwnMemory(Device *device, FerryMemoryKind kind, size_t size, void **address)
{
    TRY(allocDirectly(device, kind, size, address));
    addOwnMemory(&device->suspects, (Range){(uintptr_t)*address, (uintptr_t)*address + size});
    return FERRY_OK;
}

Status releaseOwnMemory(Device *device, FerryMemoryKind kind, Range memory)
{
    removeOwnMemory(&device->suspects, memory);
    return device->plugin->release(device->handle, kind, (void *)memory.begin, memory.end - memory.begin);
}

size_t measureRoomForProgram(Device *device)
{
    lock(&device->blocks.lock);
    size_t idle = device->blocks.cachedBytes;
    unlock(&device->blocks.lock);
    lock(&device->pool.lock);
    idle += device->pool.holeBytes;
    unlock(&device->pool.lock);
    size_t used = excessOver(LOAD(device->pool.chunks.totalBytes), idle), room = LOAD(device->firstRoom);
    if (!room) {
        size_t free = device->plugin->measureFreeMemory ? device->plugin->measureFreeMemory(device->handle) : SIZE_MAX;
        room = minSize(minSize(free, device->info.memoryBytes) + idle + used, device->info.memoryBytes);
    }
    /* The system's figure lags behind pages that are allocated but not yet touched, so the first one is kept. */
    if (device->info.vendor == FERRY_VENDOR_CPU)
        STORE(device->firstRoom, room);
    return excessOver(room, used);
}
