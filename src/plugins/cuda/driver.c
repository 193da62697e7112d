#include "driver.h"

CudaDriver driver;

static FerryStatus statusOf(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return FERRY_OUT_OF_MEMORY;
    case CUDA_ERROR_NOT_FOUND:
        return FERRY_NOT_FOUND;
    case CUDA_ERROR_NOT_SUPPORTED:
        return FERRY_UNSUPPORTED;
    default:
        return FERRY_FAILED;
    }
}

static const char *adviceFor(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
        return "; a kernel faulted: look for a pointer to unmapped data, an index out of range, or too small a "
               "LIBOMPTARGET_STACK_SIZE or LIBOMPTARGET_HEAP_SIZE";
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_ASSERT:
        return "; a kernel faulted";
    case CUDA_ERROR_NO_DEVICE:
        return "; check nvidia-smi and CUDA_VISIBLE_DEVICES";
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
        return "; build with the --offload-arch that `ferry devices` shows";
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
        return "; the driver cannot compile this PTX, so build machine code, with the --offload-arch that `ferry "
               "devices` shows";
    case CUDA_ERROR_INVALID_IMAGE:
        return "; the image is damaged, or from a CUDA release newer than the driver";
    default:
        return "";
    }
}

FerryStatus failWithResult(CUresult result, const char *call)
{
    if (result == CUDA_ERROR_DEINITIALIZED)
        return core->fail(FERRY_SHUT_DOWN, "the process is exiting, and the CUDA driver has already shut down");
    const char *name, *text;
    if (driver.cuGetErrorName(result, &name) != CUDA_SUCCESS || driver.cuGetErrorString(result, &text) != CUDA_SUCCESS)
        return core->fail(statusOf(result), "%s failed with CUDA error %d%s", call, result, adviceFor(result));
    return core->fail(statusOf(result), "%s failed with %s (%s)%s", call, name, text, adviceFor(result));
}

__attribute__((constructor)) static void openDriver(void)
{
#define CALL_ROW(name) {#name, offsetof(CudaDriver, name)},
    static const DriverSymbol symbols[] = {CUDA_CALLS(CALL_ROW)};
    static const VendorLibrary library = {"the NVIDIA driver", "libcuda.so.1", symbols,
                                          sizeof symbols / sizeof *symbols};
    openVendorLibrary(&library, &driver);
}

FerryStatus startDriver(const FerryCore *services, int *deviceCount)
{
    RETURN_IF_FAILED(startVendorLibrary(services));
    RETURN_IF_FAILED(CUDA(cuInit, 0));

    int version;
    RETURN_IF_FAILED(CUDA(cuDriverGetVersion, &version));
    RETURN_IF_FAILED(CUDA(cuDeviceGetCount, deviceCount));
    core->debug("the driver is for CUDA %d.%d and has %d devices", version / 1000, version % 1000 / 10, *deviceCount);
    return *deviceCount > 0 ? FERRY_OK : failWithResult(CUDA_ERROR_NO_DEVICE, "cuDeviceGetCount");
}
