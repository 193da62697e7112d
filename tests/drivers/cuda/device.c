/* Devices with the limits of an H100, and their primary contexts. */
#include "entry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct CUctx_st contexts[MAX_DEVICES];

int presentArchitecture(void)
{
    return (int)readSetting("TEST_DRIVER_SM", 90);
}

CUcontext contextOfDevice(CUdevice device)
{
    if (device < 0 || device >= deviceCount())
        misuse("%s: there is no device %d", currentCall, device);
    return &contexts[device];
}

int deviceOfContext(CUcontext context)
{
    for (int device = 0; device < MAX_DEVICES; device++)
        if (context == &contexts[device] && context->retains > 0)
            return device;
    misuse("%s: %p is not a live context", currentCall, (void *)context);
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER(NEEDS_INIT, "");
    *count = deviceCount();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER(NEEDS_INIT, "device=%d", ordinal);
    contextOfDevice(ordinal);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device)
{
    ENTER(NEEDS_INIT, "device=%d", device);
    contextOfDevice(device);
    snprintf(name, length, "CUDA test double");
    return CUDA_SUCCESS;
}

/* CUDA_VISIBLE_DEVICES tells which of the node's cards the devices are. TEST_DRIVER_DEVICES still counts them. */
static int cardOfDevice(CUdevice device)
{
    contextOfDevice(device);
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    for (int at = 0; list && at < device; at++) {
        list = strchr(list, ',');
        list = list ? list + 1 : NULL;
    }
    return list ? (int)strtol(list, NULL, 10) : device;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    ENTER(NEEDS_INIT, "device=%d", device);
    memset(uuid->bytes, 0xD0 + cardOfDevice(device), sizeof uuid->bytes);
    return CUDA_SUCCESS;
}

/* Each device has a bus of its own: 0x10, 0x20 and so on. */
CUresult cuDeviceGetPCIBusId(char *address, int length, CUdevice device)
{
    ENTER(NEEDS_INIT, "device=%d", device);
    snprintf(address, length, "0000:%X0:00.0", cardOfDevice(device) + 1);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    ENTER(NEEDS_INIT, "device=%d", device);
    contextOfDevice(device);
    *bytes = deviceMemoryBytes();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    ENTER(NEEDS_INIT, "device=%d attribute=%d", device, attribute);
    contextOfDevice(device);
    const struct {
        CUdevice_attribute attribute;
        int value;
    } attributes[] = {
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, MAX_BLOCK_THREADS},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, MAX_BLOCK_THREADS},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, DEFAULT_SHARED_BYTES},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, MAX_SHARED_BYTES},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
        {CU_DEVICE_ATTRIBUTE_MAX_PITCH, MAX_PITCH},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, UNIT_COUNT},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, REGISTERS_PER_BLOCK},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, REGISTERS_PER_BLOCK},
        {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1980000},
        {CU_DEVICE_ATTRIBUTE_GPU_OVERLAP, 1},
        {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1},
        {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 1},
        {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, CU_COMPUTEMODE_DEFAULT},
        {CU_DEVICE_ATTRIBUTE_INTEGRATED, 0},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, presentArchitecture() / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, presentArchitecture() % 10},
        {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, (int)readSetting("TEST_DRIVER_HOST_ACCESS", 0)},
    };
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
        if (attributes[i].attribute == attribute) {
            *value = attributes[i].value;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER(NEEDS_INIT, "device=%d", device);
    *context = contextOfDevice(device);
    (*context)->retains++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    ENTER(NEEDS_INIT, "device=%d", device);
    CUcontext context = contextOfDevice(device);
    deviceOfContext(context);
    context->retains--;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ENTER(NEEDS_INIT, "device=%d", device);
    *flags = contextOfDevice(device)->flags;
    *active = contextOfDevice(device)->retains > 0;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
    ENTER(NEEDS_INIT, "device=%d flags=%u", device, flags);
    contextOfDevice(device)->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    ENTER(NEEDS_INIT, "");
    *context = currentContext;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    ENTER(NEEDS_INIT, "device=%d", context ? (int)(context - contexts) : -1);
    if (context)
        deviceOfContext(context);
    currentContext = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    ENTER(NEEDS_INIT, "");
    if (!currentContext)
        return CUDA_ERROR_INVALID_CONTEXT;
    *device = deviceOfContext(currentContext);
    return CUDA_SUCCESS;
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    ENTER(NEEDS_CONTEXT, "limit=%d value=%zu", limit, value);
    if (limit > CU_LIMIT_MALLOC_HEAP_SIZE || (limit == CU_LIMIT_STACK_SIZE && value > 512 << 10))
        return CUDA_ERROR_INVALID_VALUE;
    currentContext->limits[limit] = value;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit)
{
    ENTER(NEEDS_CONTEXT, "limit=%d", limit);
    if (limit > CU_LIMIT_MALLOC_HEAP_SIZE)
        return CUDA_ERROR_INVALID_VALUE;
    size_t fallback = limit == CU_LIMIT_STACK_SIZE ? 1024 : 8 << 20;
    *value = currentContext->limits[limit] ? currentContext->limits[limit] : fallback;
    return CUDA_SUCCESS;
}

static bool arePeers(CUcontext context, CUcontext peer)
{
    return context != peer && readSetting("TEST_DRIVER_PEERS", 1);
}

CUresult cuDeviceCanAccessPeer(int *possible, CUdevice device, CUdevice peer)
{
    ENTER(NEEDS_INIT, "device=%d peer=%d", device, peer);
    *possible = arePeers(contextOfDevice(device), contextOfDevice(peer));
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    ENTER(NEEDS_CONTEXT, "peer=%d", (int)(peer - contexts));
    if (flags)
        misuse("cuCtxEnablePeerAccess: the flags must be zero");
    bool *reaches = &currentContext->reaches[deviceOfContext(peer)];
    if (!arePeers(currentContext, peer))
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (*reaches)
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    *reaches = true;
    return CUDA_SUCCESS;
}
