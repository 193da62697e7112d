/* The CUDA driver API, opened at run time. */
#ifndef FERRY_CUDA_DRIVER_H
#define FERRY_CUDA_DRIVER_H

#include "plugins/common/vendor.h"

#include <cuda.h>

/* Named as libcuda exports them, so that the header's release does not decide which drivers will do. */
#define CUDA_CALLS(X)                    \
    X(cuInit)                            \
    X(cuDriverGetVersion)                \
    X(cuGetErrorName)                    \
    X(cuGetErrorString)                  \
    X(cuDeviceGet)                       \
    X(cuDeviceGetCount)                  \
    X(cuDeviceGetName)                   \
    X(cuDeviceGetUuid_v2)                \
    X(cuDeviceGetPCIBusId)               \
    X(cuDeviceGetAttribute)              \
    X(cuDeviceTotalMem_v2)               \
    X(cuDeviceCanAccessPeer)             \
    X(cuDevicePrimaryCtxRetain)          \
    X(cuCtxGetCurrent)                   \
    X(cuCtxSetCurrent)                   \
    X(cuCtxSetLimit)                     \
    X(cuCtxEnablePeerAccess)             \
    X(cuLinkCreate_v2)                   \
    X(cuLinkAddData_v2)                  \
    X(cuLinkComplete)                    \
    X(cuLinkDestroy)                     \
    X(cuModuleLoadData)                  \
    X(cuModuleUnload)                    \
    X(cuModuleGetFunction)               \
    X(cuModuleGetGlobal_v2)              \
    X(cuFuncGetAttribute)                \
    X(cuFuncSetAttribute)                \
    X(cuOccupancyMaxPotentialBlockSize)  \
    X(cuLaunchKernel)                    \
    X(cuMemAlloc_v2)                     \
    X(cuMemAllocHost_v2)                 \
    X(cuMemAllocManaged)                 \
    X(cuMemFree_v2)                      \
    X(cuMemGetInfo_v2)                   \
    X(cuMemFreeHost)                     \
    X(cuMemHostRegister_v2)              \
    X(cuMemHostUnregister)               \
    X(cuMemHostGetDevicePointer_v2)      \
    X(cuPointerGetAttributes)            \
    X(cuMemcpyHtoDAsync_v2)              \
    X(cuMemcpyDtoHAsync_v2)              \
    X(cuMemcpyDtoDAsync_v2)              \
    X(cuMemcpyPeerAsync)                 \
    X(cuMemcpy2DAsync_v2)                \
    X(cuMemcpy3DPeerAsync)               \
    X(cuMemsetD8Async)                   \
    X(cuStreamCreate)                    \
    X(cuStreamQuery)                     \
    X(cuStreamSynchronize)               \
    X(cuStreamWaitEvent)                 \
    X(cuThreadExchangeStreamCaptureMode) \
    X(cuEventCreate)                     \
    X(cuEventRecord)                     \
    X(cuEventSynchronize)                \
    X(cuEventElapsedTime)

#define CALL_FIELD(name) __typeof__(name) *name;
typedef struct {
    CUDA_CALLS(CALL_FIELD)
} CudaDriver;

extern CudaDriver driver;

FerryStatus startDriver(const FerryCore *services, int *deviceCount);

__attribute__((cold)) FerryStatus failWithResult(CUresult result, const char *call);

static inline FerryStatus checkResult(CUresult result, const char *call)
{
    return result == CUDA_SUCCESS ? FERRY_OK : failWithResult(result, call);
}

/* Calls the driver, and records the cause of a failure. */
#define CUDA(call, ...) checkResult(driver.call(__VA_ARGS__), #call)

#endif
