#include "device.h"

#include <stdio.h>
#include <stdlib.h>

_Thread_local CUcontext contextLeftByFerry;

static FerryStatus findDevice(int ordinal, CUdevice *handle)
{
    return driverIsInParent ? failInForkedChild() : CUDA(cuDeviceGet, handle, ordinal);
}

FerryStatus readArchitecture(int ordinal, int *architecture)
{
    CUdevice handle = 0;
    int major, minor;
    RETURN_IF_FAILED(findDevice(ordinal, &handle));
    RETURN_IF_FAILED(CUDA(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle));
    RETURN_IF_FAILED(CUDA(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle));
    *architecture = 10 * major + minor;
    return FERRY_OK;
}

/* Spelt as nvidia-smi does. */
static FerryStatus readUid(CUdevice handle, char *uid)
{
    CUuuid uuid;
    RETURN_IF_FAILED(CUDA(cuDeviceGetUuid_v2, &uuid, handle));
    uid += sprintf(uid, "GPU");
    for (size_t i = 0; i < sizeof uuid.bytes; i++) {
        bool startsGroup = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        uid += sprintf(uid, "%s%02x", startsGroup ? "-" : "", (unsigned char)uuid.bytes[i]);
    }
    return FERRY_OK;
}

static FerryStatus readLimits(CUdevice handle, FerryDeviceInfo *info)
{
    uint32_t readsHostMemory = 0;
    const struct {
        CUdevice_attribute attribute;
        uint32_t *field;
    } limits[] = {
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, &info->warpSize},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &info->computeUnits},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &info->maxThreadsPerUnit},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &info->maxThreadsPerBlock},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &info->maxBlocks},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &info->maxSharedBytes},
        {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, &info->cycleKilohertz},
        {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, &readsHostMemory},
    };
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        RETURN_IF_FAILED(CUDA(cuDeviceGetAttribute, (int *)limits[i].field, limits[i].attribute, handle));
    info->readsHostMemory = readsHostMemory;
    return FERRY_OK;
}

FerryStatus describeDevice(int ordinal, FerryDeviceInfo *info)
{
    /* Device code reads %globaltimer, which counts nanoseconds. */
    *info = (FerryDeviceInfo){.vendor = FERRY_VENDOR_NVIDIA, .clockHertz = 1000000000};
    CUdevice handle = 0;
    int architecture;
    RETURN_IF_FAILED(findDevice(ordinal, &handle));
    RETURN_IF_FAILED(readArchitecture(ordinal, &architecture));
    snprintf(info->architecture, sizeof info->architecture, "sm_%d", architecture);
    RETURN_IF_FAILED(CUDA(cuDeviceGetName, info->name, sizeof info->name, handle));
    RETURN_IF_FAILED(CUDA(cuDeviceTotalMem_v2, &info->memoryBytes, handle));
    RETURN_IF_FAILED(CUDA(cuDeviceGetPCIBusId, info->pciAddress, sizeof info->pciAddress, handle));
    RETURN_IF_FAILED(readUid(handle, info->uid));
    return readLimits(handle, info);
}

static FerryStatus applySettings(const FerryDeviceSettings *settings)
{
    if (settings->stackBytes)
        RETURN_IF_FAILED(checkResult(driver.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, settings->stackBytes),
                                     "setting the stack size: cuCtxSetLimit"));
    if (settings->heapBytes)
        RETURN_IF_FAILED(checkResult(driver.cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, settings->heapBytes),
                                     "setting the heap size: cuCtxSetLimit"));
    return FERRY_OK;
}

static FerryStatus startDevice(FerryDevice *device, const FerryDeviceSettings *settings)
{
    int maxPitch;
    RETURN_IF_FAILED(CUDA(cuDeviceGetAttribute, &maxPitch, CU_DEVICE_ATTRIBUTE_MAX_PITCH, device->handle));
    device->maxPitch = maxPitch;
    RETURN_IF_FAILED(CUDA(cuDeviceGetAttribute, &device->maxSharedBytes,
                          CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device->handle));
    RETURN_IF_FAILED(CUDA(cuDevicePrimaryCtxRetain, &device->context, device->handle));
    return IN_CONTEXT(device, applySettings(settings));
}

FerryStatus openDevice(int ordinal, const FerryDeviceSettings *settings, FerryDevice **opened)
{
    CUdevice handle = 0;
    int deviceCount;
    RETURN_IF_FAILED(findDevice(ordinal, &handle));
    RETURN_IF_FAILED(CUDA(cuDeviceGetCount, &deviceCount));
    FerryDevice *device = calloc(1, sizeof *device + deviceCount * sizeof *device->peers);
    if (!device)
        return failForHostMemory();
    device->ordinal = ordinal;
    device->handle = handle;
    /* Non-blocking, so that another library's work on the default stream does not hold a queue up. */
    device->streamFlags = settings->followsDefaultQueue ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
    FerryStatus status = startDevice(device, settings);
    if (status == FERRY_OK)
        *opened = device;
    else
        free(device);
    return status;
}

/* MPI and cuBLAS work on whichever GPU's context is current. One that the program has chosen stays. */
FerryStatus becomeCurrent(FerryDevice *device)
{
    CUcontext former = NULL;
    RETURN_IF_FAILED(enterContext(device, &former));
    if (former != contextLeftByFerry)
        return leaveContext(device, former, FERRY_OK);
    contextLeftByFerry = device->context;
    return FERRY_OK;
}

/* Threads may race here, with each other and with other libraries: enabling twice does no harm. */
static FerryStatus enablePeerAccess(FerryDevice *device, const FerryDevice *peer)
{
    int possible;
    RETURN_IF_FAILED(CUDA(cuDeviceCanAccessPeer, &possible, device->handle, peer->handle));
    CUresult result = possible ? driver.cuCtxEnablePeerAccess(peer->context, 0) : CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
        device->peers[peer->ordinal] = PEER_DIRECT;
    else if (result == CUDA_ERROR_PEER_ACCESS_UNSUPPORTED || result == CUDA_ERROR_TOO_MANY_PEERS)
        device->peers[peer->ordinal] = PEER_UNREACHABLE;
    else
        return failWithResult(result, "cuCtxEnablePeerAccess");
    return FERRY_OK;
}

FerryStatus reachPeer(FerryDevice *device, const FerryDevice *peer)
{
    if (device->peers[peer->ordinal] == PEER_UNKNOWN)
        RETURN_IF_FAILED(enablePeerAccess(device, peer));
    if (device->peers[peer->ordinal] == PEER_DIRECT)
        return FERRY_OK;
    return core->fail(FERRY_UNSUPPORTED, "GPU %d has no peer access to GPU %d", device->ordinal, peer->ordinal);
}
