/* The driver's other calls. Without cuda.h, so that one signature serves for all of a kind. */
#include <stddef.h>

enum { SUCCESS = 0, NOT_SUPPORTED = 801 };

#define GIVES(call, Type, value) \
    int call(Type *answer)       \
    {                            \
        *answer = (value);       \
        return SUCCESS;          \
    }
#define RETURNS(call, result) \
    int call(void)            \
    {                         \
        return result;        \
    }

GIVES(cuDriverGetVersion, int, 12000)
GIVES(cuDeviceGetCount, int, 1)
GIVES(cuDeviceTotalMem_v2, size_t, (size_t)80 << 30)
GIVES(cuMemGetInfo_v2, size_t, (size_t)80 << 30)
GIVES(cuDevicePrimaryCtxRetain, size_t, 1)
GIVES(cuCtxGetCurrent, size_t, 1)

RETURNS(cuDeviceGet, SUCCESS)
RETURNS(cuDeviceGetPCIBusId, SUCCESS)

RETURNS(cuCtxSetCurrent, SUCCESS)
RETURNS(cuCtxSetLimit, SUCCESS)

RETURNS(cuModuleUnload, SUCCESS)
RETURNS(cuMemFree_v2, SUCCESS)
RETURNS(cuMemFreeHost, SUCCESS)
RETURNS(cuStreamWaitEvent, SUCCESS)
RETURNS(cuThreadExchangeStreamCaptureMode, SUCCESS)

/* Only LLVM's runtime calls these. */
GIVES(cuCtxGetDevice, int, 0)
RETURNS(cuCtxGetLimit, SUCCESS)
RETURNS(cuDevicePrimaryCtxGetState, SUCCESS)
RETURNS(cuDevicePrimaryCtxSetFlags_v2, SUCCESS)
RETURNS(cuDevicePrimaryCtxRelease_v2, SUCCESS)
RETURNS(cuEventDestroy, SUCCESS)
RETURNS(cuStreamDestroy_v2, SUCCESS)
RETURNS(cuMemcpyHtoD_v2, SUCCESS)
RETURNS(cuMemcpyDtoH_v2, SUCCESS)
RETURNS(cuMemAllocAsync, NOT_SUPPORTED)
RETURNS(cuMemFreeAsync, NOT_SUPPORTED)

RETURNS(cuGetErrorName, NOT_SUPPORTED)
RETURNS(cuGetErrorString, NOT_SUPPORTED)
RETURNS(cuDeviceCanAccessPeer, NOT_SUPPORTED)
RETURNS(cuCtxEnablePeerAccess, NOT_SUPPORTED)
RETURNS(cuLinkCreate_v2, NOT_SUPPORTED)
RETURNS(cuLinkAddData_v2, NOT_SUPPORTED)
RETURNS(cuLinkComplete, NOT_SUPPORTED)
RETURNS(cuLinkDestroy, NOT_SUPPORTED)
RETURNS(cuOccupancyMaxPotentialBlockSize, NOT_SUPPORTED)
RETURNS(cuFuncSetAttribute, NOT_SUPPORTED)
RETURNS(cuMemAllocManaged, NOT_SUPPORTED)
RETURNS(cuMemHostRegister_v2, NOT_SUPPORTED)
RETURNS(cuMemHostUnregister, NOT_SUPPORTED)
RETURNS(cuMemHostGetDevicePointer_v2, NOT_SUPPORTED)
RETURNS(cuMemcpyDtoDAsync_v2, NOT_SUPPORTED)
RETURNS(cuMemcpyPeerAsync, NOT_SUPPORTED)
RETURNS(cuMemcpy2DAsync_v2, NOT_SUPPORTED)
RETURNS(cuMemcpy3DPeerAsync, NOT_SUPPORTED)
RETURNS(cuMemsetD8Async, NOT_SUPPORTED)
