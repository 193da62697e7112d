/* The CPU plugin: devices that run x86-64 images in this process, each with globals of its own. */
#include "hostcode.h"
#include "root.h"
#include "teams.h"

#include <stdio.h>
#include <unistd.h>

const FerryCore *core;
static FerryDevice devices[64];

static FerryStatus start(const FerryCore *services, int *deviceCount)
{
    core = services;
    *deviceCount = COUNT_OF(devices);
    return FERRY_OK;
}

static FerryStatus describeDevice(int ordinal, FerryDeviceInfo *info)
{
    *info = (FerryDeviceInfo){
        .name = "CPU",
        .architecture = "x86_64",
        .vendor = FERRY_VENDOR_CPU,
        .memoryBytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
        .hostAddressable = true,
        .readsHostMemory = true,
    };
    snprintf(info->uid, sizeof info->uid, "CPU-%d", ordinal);
    return FERRY_OK;
}

static FerryStatus checkImage(int ordinal, const FerryImage *image)
{
    (void)ordinal;
    SharedObject object;
    return readSharedObject(image, &object);
}

static FerryStatus openDevice(int ordinal, const FerryDeviceSettings *settings, FerryDevice **device)
{
    devices[ordinal].number = settings->number;
    *device = &devices[ordinal];
    return FERRY_OK;
}

static bool allowBackgroundCalls(void)
{
    return true;
}

const FerryPlugin *ferryPlugin(void)
{
    static const FerryPlugin plugin = {
        .abi = FERRY_PLUGIN_ABI,
        .start = start,
        .describeDevice = describeDevice,
        .checkImage = checkImage,
        .openDevice = openDevice,
        .loadImage = loadImage,
        .findGlobal = findGlobal,
        .findKernel = findKernel,
        .startModule = startModule,
        .stopModule = stopModule,
        .unloadImage = unloadImage,
        .loadHostCode = loadHostCode,
        .findFunction = findHostFunction,
        .findRunningDevice = findRunningDevice,
        .allocate = allocateMemory,
        .release = releaseMemory,
        .measureFreeMemory = measureFreeMemory,
        .expectDenseUse = expectDenseUse,
        .allowBackgroundCalls = allowBackgroundCalls,
        .launch = launchKernel,
        .countLatestTeams = countLatestTeams,
        .releaseThreads = releaseThreads,
    };
    return &plugin;
}
