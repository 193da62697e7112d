/* Devices, and the primary context that Ferry shares with the program's other CUDA libraries. */
#ifndef FERRY_CUDA_DEVICE_H
#define FERRY_CUDA_DEVICE_H

#include "driver.h"

typedef enum { PEER_UNKNOWN, PEER_DIRECT, PEER_UNREACHABLE } PeerAccess;

struct FerryDevice {
    int ordinal;
    CUdevice handle;
    CUcontext context;
    size_t maxPitch;
    int maxSharedBytes;
    unsigned streamFlags;
    bool triedRowKernel; /* these two are set once, under the lock in rowcopy.c */
    CUfunction rowKernel;
    _Atomic PeerAccess peers[]; /* by ordinal */
};

FerryStatus describeDevice(int ordinal, FerryDeviceInfo *info);
/* As in sm_90: ten times the major compute capability, plus the minor. */
FerryStatus readArchitecture(int ordinal, int *architecture);
FerryStatus openDevice(int ordinal, const FerryDeviceSettings *settings, FerryDevice **opened);
FerryStatus becomeCurrent(FerryDevice *device);
/* Needs the device's context. FERRY_UNSUPPORTED if the two have no direct path. */
FerryStatus reachPeer(FerryDevice *device, const FerryDevice *peer);

/* Null once the program has made another one current. */
extern _Thread_local CUcontext contextLeftByFerry;

/* Sets `former` to the context that leaveContext has to restore. A thread that had none keeps the device's. */
static inline FerryStatus enterContext(const FerryDevice *device, CUcontext *former)
{
    if (driverIsInParent)
        return failInForkedChild();
    RETURN_IF_FAILED(CUDA(cuCtxGetCurrent, former));
    if (*former == device->context)
        return FERRY_OK;
    if (!*former)
        *former = contextLeftByFerry = device->context;
    else if (*former != contextLeftByFerry)
        contextLeftByFerry = NULL;
    return CUDA(cuCtxSetCurrent, device->context);
}

static inline FerryStatus leaveContext(const FerryDevice *device, CUcontext former, FerryStatus status)
{
    if (former == device->context)
        return status;
    CUresult result = driver.cuCtxSetCurrent(former);
    return status > FERRY_NOT_READY || result == CUDA_SUCCESS ? status : failWithResult(result, "cuCtxSetCurrent");
}

/* Evaluates a FerryStatus expression with the device's context current. */
#define IN_CONTEXT(device, expression)                                                   \
    ({                                                                                   \
        CUcontext formerContext = NULL;                                                  \
        FerryStatus entered = enterContext(device, &formerContext);                      \
        entered == FERRY_OK ? leaveContext(device, formerContext, expression) : entered; \
    })

#endif
