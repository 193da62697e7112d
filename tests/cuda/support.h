/* What the CUDA test programs share. */
#ifndef CUDA_SUPPORT_H
#define CUDA_SUPPORT_H

#include "../gpu/support.h"

#include <cuda.h>

#define CHECK_CUDA(call) CHECK_EQUAL(call, CUDA_SUCCESS)

/* As another CUDA library in the program would. */
static inline CUcontext usePrimaryContext(int device)
{
    CUcontext context;
    CHECK_CUDA(cuInit(0));
    CHECK_CUDA(cuDevicePrimaryCtxRetain(&context, device));
    CHECK_CUDA(cuCtxSetCurrent(context));
    return context;
}

static inline CUcontext currentContext(void)
{
    CUcontext context;
    CHECK_CUDA(cuCtxGetCurrent(&context));
    return context;
}

#endif
