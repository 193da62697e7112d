/* One device, with the machinery that all plugins share. */
#ifndef FERRY_DEVICE_DEVICE_H
#define FERRY_DEVICE_DEVICE_H

#include "device/blocks.h"
#include "device/locked.h"
#include "device/pool.h"
#include "device/queue.h"
#include "device/stacks.h"
#include "device/suspects.h"
#include "support/options.h"

typedef struct Device {
    int number;  /* OpenMP's */
    int ordinal; /* the plugin's */
    PluginKind kind;
    const FerryPlugin *plugin;
    FerryDevice *handle;
    bool followsDefaultQueue; /* see FerryDeviceSettings */
    FerryDeviceInfo info;
    struct Device *nextStarted;
    _Alignas(CACHE_LINE) Queues queues;
    _Alignas(CACHE_LINE) Pool pool;
    _Alignas(CACHE_LINE) UserBlocks blocks;
    Suspects suspects;
    Stacks stacks;
    size_t firstRoom;    /* see measureRoomForProgram; atomic */
    struct Lanes *lanes; /* null until it has had asynchronous work; see async.h */
} Device;

/* Not the opposite of hostAddressable: the device of `ferry check` is neither. */
static inline bool isGpu(const Device *device)
{
    return device->kind != PLUGIN_HOST;
}

/* The fields up to `info` are set, except `handle`, and the rest is zero. One thread at a time may start devices,
 * and they last as long as the process. */
Status startDevice(Device *device);

/* Like takeFromPool, but gives back everything cached before it reports exhaustion. */
Status allocStorage(Device *device, StorageRequest *requests, size_t count);
/* The same for memory that bypasses the pool. */
Status allocDirectly(Device *device, FerryMemoryKind kind, size_t size, void **address);
/* And for such memory whose address the program never gets. */
Status allocOwnMemory(Device *device, FerryMemoryKind kind, size_t size, void **address);
Status releaseOwnMemory(Device *device, FerryMemoryKind kind, Range memory);

/* How many more bytes the program could map or allocate, counting those that Ferry only keeps for reuse. */
size_t measureRoomForProgram(Device *device);

/* Sweeps every started device, from the timer's thread; see sweep.h. */
void sweepOnTimer(void);

#endif
