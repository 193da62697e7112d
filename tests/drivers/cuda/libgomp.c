/* The calls that only libgomp's NVIDIA plugin makes. It also refuses a driver that lacks some which it never makes. */
#include "../common/memory.h"
#include "stream.h"

/* The device's primary context stands in for a new one. */
CUresult createContext(CUcontext *context, unsigned flags, CUdevice device) __asm__("cuCtxCreate_v2");
__attribute__((visibility("default"))) CUresult createContext(CUcontext *context, unsigned flags, CUdevice device)
{
    ENTER(NEEDS_INIT, "device=%d flags=%u", device, flags);
    currentContext = *context = contextOfDevice(device);
    currentContext->retains++;
    return CUDA_SUCCESS;
}

CUresult cuCtxDestroy(CUcontext context)
{
    ENTER(NEEDS_INIT, "");
    deviceOfContext(context);
    context->retains--;
    currentContext = currentContext == context ? NULL : currentContext;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    ENTER(NEEDS_INIT, "");
    if (currentContext)
        misuse("cuCtxPushCurrent: only one context on a thread's stack is modelled");
    deviceOfContext(context);
    currentContext = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    ENTER(NEEDS_CONTEXT, "");
    *context = currentContext;
    currentContext = NULL;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr *begin, size_t *size, CUdeviceptr pointer)
{
    ENTER(NEEDS_CONTEXT, "");
    Region region;
    if (!findRegion((void *)pointer, 1, &region))
        return CUDA_ERROR_NOT_FOUND;
    *begin = (CUdeviceptr)region.begin;
    *size = region.size;
    return CUDA_SUCCESS;
}

typedef struct {
    Work work;
    CUstreamCallback function;
    void *argument;
} Callback;

static CUresult runCallback(Work *work)
{
    const Callback *callback = (Callback *)work;
    isInCallback = true;
    callback->function(work->stream, CUDA_SUCCESS, callback->argument);
    isInCallback = false;
    return CUDA_SUCCESS;
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback function, void *argument, unsigned flags)
{
    ENTER(NEEDS_CONTEXT, "stream=%p flags=%u", (void *)stream, flags);
    Callback *callback = allocateOrAbort(sizeof *callback);
    *callback = (Callback){.function = function, .argument = argument};
    enqueue(stream, &callback->work, runCallback);
    return CUDA_SUCCESS;
}

#define NOT_MODELLED(name)                                         \
    void name##Unused(void) __asm__(#name);                        \
    __attribute__((visibility("default"))) void name##Unused(void) \
    {                                                              \
        misuse(#name " is not modelled");                          \
    }

NOT_MODELLED(cuEventQuery)
NOT_MODELLED(cuEventDestroy_v2)
NOT_MODELLED(cuLinkAddData)
NOT_MODELLED(cuLinkCreate)
NOT_MODELLED(cuMemcpy)
NOT_MODELLED(cuModuleLoad)
