#include "copy.h"

#include "queue.h"
#include "rowcopy.h"

/* A null device is the host. */
typedef struct {
    const FerryDevice *from;
    const FerryDevice *to;
} Route;

static bool crossesDevices(Route route)
{
    return route.from && route.to && route.from != route.to;
}

static FerryStatus copyRow(CUstream stream, Route route, void *to, const void *from, size_t size)
{
    if (!route.from)
        return CUDA(cuMemcpyHtoDAsync_v2, (CUdeviceptr)to, from, size, stream);
    if (!route.to)
        return CUDA(cuMemcpyDtoHAsync_v2, to, (CUdeviceptr)from, size, stream);
    if (!crossesDevices(route))
        return CUDA(cuMemcpyDtoDAsync_v2, (CUdeviceptr)to, (CUdeviceptr)from, size, stream);
    return CUDA(cuMemcpyPeerAsync, (CUdeviceptr)to, route.to->context, (CUdeviceptr)from, route.from->context, size,
                stream);
}

/* The fields that CUDA_MEMCPY2D and CUDA_MEMCPY3D_PEER have in common. Each side uses one of its two addresses. */
#define RECTANGLE(route, copy)                                                                          \
    .srcMemoryType = (route).from ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST, .srcHost = (copy)->from, \
    .srcDevice = (CUdeviceptr)(copy)->from, .srcPitch = (copy)->fromPitch,                              \
    .dstMemoryType = (route).to ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST, .dstHost = (copy)->to,     \
    .dstDevice = (CUdeviceptr)(copy)->to, .dstPitch = (copy)->toPitch, .WidthInBytes = (copy)->width,   \
    .Height = (copy)->rows

static FerryStatus copyEachRow(CUstream stream, Route route, const FerryCopy *copy)
{
    for (size_t row = 0; row < copy->rows; row++)
        RETURN_IF_FAILED(copyRow(stream, route, (char *)copy->to + row * copy->toPitch,
                                 (const char *)copy->from + row * copy->fromPitch, copy->width));
    return FERRY_OK;
}

/* Within one GPU, the driver may refuse any pitch that it did not choose itself. */
static FerryStatus copyRectangleWithin(const FerryQueue *queue, Route route, const FerryCopy *copy)
{
    CUresult result = driver.cuMemcpy2DAsync_v2(&(CUDA_MEMCPY2D){RECTANGLE(route, copy)}, queue->stream);
    if (result != CUDA_ERROR_INVALID_VALUE && result != CUDA_ERROR_NOT_SUPPORTED)
        return checkResult(result, "cuMemcpy2DAsync_v2");
    return hasRowKernel(queue->device) ? launchRowKernel(queue, copy) : copyEachRow(queue->stream, route, copy);
}

static FerryStatus copyRectangle(CUstream stream, Route route, const FerryCopy *copy)
{
    if (!crossesDevices(route))
        return CUDA(cuMemcpy2DAsync_v2, &(CUDA_MEMCPY2D){RECTANGLE(route, copy)}, stream);
    const CUDA_MEMCPY3D_PEER box = {RECTANGLE(route, copy),
                                    .Depth = 1,
                                    .srcContext = route.from->context,
                                    .srcHeight = copy->rows,
                                    .dstContext = route.to->context,
                                    .dstHeight = copy->rows};
    return CUDA(cuMemcpy3DPeerAsync, &box, stream);
}

/* A kernel reads and writes host memory at speed only where neighbouring threads use neighbouring bytes. */
static bool suitsKernel(Route route, const FerryCopy *copy)
{
    return !crossesDevices(route) && (route.from || copy->fromPitch == copy->width) &&
           (route.to || copy->toPitch == copy->width);
}

static FerryStatus copyByKernel(const FerryQueue *queue, Route route, FerryCopy copy)
{
    if (route.from && route.to)
        return launchRowKernel(queue, &copy);
    /* Memory that the program registered may have another address on the device. */
    CUdeviceptr mapped;
    if (driver.cuMemHostGetDevicePointer_v2(&mapped, route.to ? (void *)copy.from : copy.to, 0) != CUDA_SUCCESS)
        return copyRectangle(queue->stream, route, &copy);
    if (route.to)
        copy.from = (const void *)mapped;
    else
        copy.to = (void *)mapped;
    return launchRowKernel(queue, &copy);
}

static bool isUsablePitch(const FerryDevice *device, size_t pitch, size_t width)
{
    return pitch >= width && pitch <= device->maxPitch;
}

static FerryStatus copyRows(const FerryQueue *queue, Route route, const FerryCopy *copy)
{
    if (copy->rows == 1 || (copy->toPitch == copy->width && copy->fromPitch == copy->width))
        return copyRow(queue->stream, route, copy->to, copy->from, copy->width * copy->rows);
    if (!isUsablePitch(queue->device, copy->toPitch, copy->width) ||
        !isUsablePitch(queue->device, copy->fromPitch, copy->width))
        return copyEachRow(queue->stream, route, copy);
    if (suitsKernel(route, copy) && prefersRowKernel(queue->device, copy))
        return copyByKernel(queue, route, *copy);
    return route.from == route.to ? copyRectangleWithin(queue, route, copy) : copyRectangle(queue->stream, route, copy);
}

FerryStatus copyToDevice(FerryQueue *queue, const FerryCopy *copy)
{
    return IN_CONTEXT(queue->device, copyRows(queue, (Route){.to = queue->device}, copy));
}

FerryStatus copyFromDevice(FerryQueue *queue, const FerryCopy *copy)
{
    return IN_CONTEXT(queue->device, copyRows(queue, (Route){.from = queue->device}, copy));
}

static FerryStatus copyToPeer(const FerryQueue *queue, const FerryDevice *target, const FerryCopy *copy)
{
    if (target != queue->device)
        RETURN_IF_FAILED(reachPeer(queue->device, target));
    return copyRows(queue, (Route){queue->device, target}, copy);
}

FerryStatus copyBetween(FerryQueue *queue, FerryDevice *target, const FerryCopy *copy)
{
    return IN_CONTEXT(queue->device, copyToPeer(queue, target, copy));
}

FerryStatus fill(FerryQueue *queue, void *address, uint8_t value, size_t size)
{
    return IN_CONTEXT(queue->device, CUDA(cuMemsetD8Async, (CUdeviceptr)address, value, size, queue->stream));
}
