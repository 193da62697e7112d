/* OpenACC's routines that give a program the CUDA objects behind its device and its queues. */
#include "abi/exports.h"
#include "device/numbered.h"
#include "gcc/calls.h"
#include "gcc/openacc.h"

#define CALLER __builtin_return_address(0)

/* Null unless the current device is an NVIDIA GPU. */
static Device *findGpu(const char *routine, const void *callSite, FerryNativeHandles *handles)
{
    Target *target = requireAccTarget(routine, callSite);
    *handles = (FerryNativeHandles){0};
    if (!target || target->device.kind != PLUGIN_CUDA)
        return NULL;
    target->device.plugin->getNativeHandles(target->device.handle, NULL, handles);
    return &target->device;
}

/* The address of a CUdevice. */
static const int *getDevice(void)
{
    static int cudaDevices[MAX_DEVICES];
    FerryNativeHandles handles;
    const Device *device = findGpu("acc_get_current_cuda_device", CALLER, &handles);
    if (!device)
        return NULL;
    STORE(cudaDevices[device->number], (int)(intptr_t)handles.device);
    return &cudaDevices[device->number];
}
SERVE(acc_get_current_cuda_device, getDevice);

static void *getContext(void)
{
    FerryNativeHandles handles;
    findGpu("acc_get_current_cuda_context", CALLER, &handles);
    return handles.context;
}
SERVE(acc_get_current_cuda_context, getContext);

/* Synchronous constructs keep their order with the default stream, whose handle is null. */
static void *getStream(int number)
{
    FerryNativeHandles handles;
    Device *device = findGpu("acc_get_cuda_stream", CALLER, &handles);
    if (device && number >= ACC_ASYNC_NOVAL && shareNativeQueue(device, number, &handles.queue) != FERRY_OK)
        abandonRoutine("acc_get_cuda_stream");
    return handles.queue;
}
SERVE(acc_get_cuda_stream, getStream);

static int setStream(int number, void *stream)
{
    enum { NOT_A_GPU = -1, REFUSED = 0, DONE = 1 };
    if (number < ACC_ASYNC_NOVAL || !stream)
        return REFUSED;
    FerryNativeHandles handles;
    Device *device = findGpu("acc_set_cuda_stream", CALLER, &handles);
    if (device && adoptNativeQueue(device, number, stream) != FERRY_OK)
        abandonRoutine("acc_set_cuda_stream");
    return device ? DONE : NOT_A_GPU;
}
SERVE(acc_set_cuda_stream, setStream);
