/* Copies and fills. The log gives each copy's total bytes, and whether its host side is pinned. */
#include "transfer.h"

#include "../common/memory.h"
#include "stream.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A null context is the host. */
typedef struct {
    char *address;
    size_t pitch;
    CUcontext context;
} Side;

typedef struct {
    Side to, from;
    size_t width, rows;
} Shape;

typedef struct {
    Work work;
    Shape shape;
    bool fromSnapshot; /* pageable memory is read before the call returns */
    bool hasChecksum;
    uint64_t checksum;
    char snapshot[];
} Transfer;

typedef struct {
    Work work;
    Side side;
    size_t size;
    uint8_t value;
} Fill;

static size_t extentOf(const Shape *shape, Side side)
{
    return (shape->rows - 1) * side.pitch + shape->width;
}

static bool isPageable(const void *address)
{
    Region region;
    return isForkedChild() || !findRegion(address, 1, &region);
}

static const char *describeHost(const void *address)
{
    return isPageable(address) ? "pageable" : "pinned";
}

static void requireSide(const char *call, Side side, size_t size)
{
    if (!side.context) {
        requireRegion(call, REGION_ON_HOST | REGION_MANAGED, side.address, size);
        return;
    }
    /* Pinned allocations are mapped into the device's address space too. */
    Region region = requireRegion(call, REGION_ON_DEVICE | REGION_MANAGED | REGION_PINNED, side.address, size);
    if (region.kind & REGION_ON_DEVICE && region.device != deviceOfContext(side.context))
        misuse("%s: %p belongs to another device", call, (void *)side.address);
}

static uint64_t checksumSource(const Shape *shape)
{
    uint64_t checksum = 0;
    for (size_t row = 0; row < shape->rows; row++)
        checksum = XXH64(shape->from.address + row * shape->from.pitch, shape->width, checksum);
    return checksum;
}

static void moveRows(const Shape *shape)
{
    for (size_t row = 0; row < shape->rows; row++)
        copyMemory(shape->to.address + row * shape->to.pitch, shape->from.address + row * shape->from.pitch,
                   shape->width);
}

static CUresult runTransfer(Work *work)
{
    const Transfer *transfer = (Transfer *)work;
    const Shape *shape = &transfer->shape;
    requireSide(work->call, shape->to, extentOf(shape, shape->to));
    if (!transfer->fromSnapshot)
        requireSide(work->call, shape->from, extentOf(shape, shape->from));
    if (transfer->hasChecksum && checksumSource(shape) != transfer->checksum)
        misuse("%s: the host changed %p before the copy had finished", work->call, (void *)shape->from.address);
    moveRows(shape);
    if (!shape->to.context)
        noteDeviceWrite(shape->to.address, extentOf(shape, shape->to));
    return CUDA_SUCCESS;
}

static void dropChecksum(Work *work, bool blocked, const void *argument)
{
    (void)blocked;
    const Region *written = argument;
    Transfer *transfer = (Transfer *)work;
    const char *source = transfer->shape.from.address;
    if (source < written->begin + written->size &&
        written->begin < source + extentOf(&transfer->shape, transfer->shape.from))
        transfer->hasChecksum = false;
}

void noteDeviceWrite(const void *address, size_t size)
{
    visitPendingWork(runTransfer, dropChecksum, &(Region){.begin = (char *)address, .size = size});
}

static CUresult copyToPageable(const Shape *shape, CUstream stream)
{
    CUresult result = finishStream(stream);
    if (result == CUDA_SUCCESS)
        moveRows(shape);
    return result;
}

static Transfer *snapshotSource(const Shape *shape)
{
    Transfer *transfer = allocateOrAbort(sizeof *transfer + shape->width * shape->rows);
    Side snapshot = {transfer->snapshot, shape->width, NULL};
    moveRows(&(Shape){snapshot, shape->from, shape->width, shape->rows});
    transfer->shape = (Shape){shape->to, snapshot, shape->width, shape->rows};
    transfer->fromSnapshot = true;
    return transfer;
}

static Transfer *referToSource(const Shape *shape)
{
    Transfer *transfer = allocateOrAbort(sizeof *transfer);
    transfer->shape = *shape;
    transfer->hasChecksum = !shape->from.context;
    transfer->checksum = transfer->hasChecksum ? checksumSource(shape) : 0;
    return transfer;
}

static CUresult submit(Shape shape, CUstream stream)
{
    if (shape.width == 0 || shape.rows == 0)
        return CUDA_SUCCESS;
    bool fromPageable = !shape.from.context && isPageable(shape.from.address);
    if (!fromPageable)
        requireSide(currentCall, shape.from, extentOf(&shape, shape.from));
    if (!shape.to.context && isPageable(shape.to.address))
        return copyToPageable(&shape, stream);
    requireSide(currentCall, shape.to, extentOf(&shape, shape.to));
    enqueue(stream, &(fromPageable ? snapshotSource(&shape) : referToSource(&shape))->work, runTransfer);
    return CUDA_SUCCESS;
}

static Side onHost(const void *address)
{
    return (Side){.address = (char *)address};
}

static Side onDevice(CUdeviceptr pointer, CUcontext context)
{
    return (Side){.address = (char *)pointer, .context = context};
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu host=%s address=%p stream=%p", size, describeHost(from), from, (void *)stream);
    return submit((Shape){onDevice(to, currentContext), onHost(from), size, 1}, stream);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu host=%s address=%p stream=%p", size, describeHost(to), to, (void *)stream);
    return submit((Shape){onHost(to), onDevice(from, currentContext), size, 1}, stream);
}

static CUresult submitAndFinish(Shape shape)
{
    CUresult result = submit(shape, NULL);
    return result == CUDA_SUCCESS ? finishStream(NULL) : result;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu host=%s address=%p", size, describeHost(from), from);
    return submitAndFinish((Shape){onDevice(to, currentContext), onHost(from), size, 1});
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu host=%s address=%p", size, describeHost(to), to);
    return submitAndFinish((Shape){onHost(to), onDevice(from, currentContext), size, 1});
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu stream=%p", size, (void *)stream);
    return submit((Shape){onDevice(to, currentContext), onDevice(from, currentContext), size, 1}, stream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext toContext, CUdeviceptr from, CUcontext fromContext, size_t size,
                           CUstream stream)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu stream=%p", size, (void *)stream);
    return submit((Shape){onDevice(to, toContext), onDevice(from, fromContext), size, 1}, stream);
}

static Side rectangleSide(CUmemorytype type, const void *host, CUdeviceptr device, CUcontext context, size_t pitch)
{
    if (type != CU_MEMORYTYPE_HOST && type != CU_MEMORYTYPE_DEVICE)
        misuse("%s: memory type %d is not modelled", currentCall, type);
    Side side = type == CU_MEMORYTYPE_HOST ? onHost(host) : onDevice(device, context);
    side.pitch = pitch;
    return side;
}

static CUresult submitRectangle(Shape shape, bool hasOffsets, CUstream stream)
{
    if (hasOffsets)
        misuse("%s: offsets are not modelled", currentCall);
    if (shape.to.pitch < shape.width || shape.from.pitch < shape.width || shape.to.pitch > MAX_PITCH ||
        shape.from.pitch > MAX_PITCH)
        return CUDA_ERROR_INVALID_VALUE;
    return submit(shape, stream);
}

/* CUDA_MEMCPY2D and CUDA_MEMCPY3D_PEER name their fields alike. */
#define SUBMIT_RECTANGLE(copy, toContext, fromContext, stream)                                                   \
    submitRectangle(                                                                                             \
        (Shape){rectangleSide(copy->dstMemoryType, copy->dstHost, copy->dstDevice, toContext, copy->dstPitch),   \
                rectangleSide(copy->srcMemoryType, copy->srcHost, copy->srcDevice, fromContext, copy->srcPitch), \
                copy->WidthInBytes, copy->Height},                                                               \
        copy->srcXInBytes || copy->srcY || copy->dstXInBytes || copy->dstY, stream)

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    const char *host = copy->srcMemoryType == CU_MEMORYTYPE_HOST   ? describeHost(copy->srcHost)
                       : copy->dstMemoryType == CU_MEMORYTYPE_HOST ? describeHost(copy->dstHost)
                                                                   : "none";
    ENTER(NEEDS_CONTEXT, "bytes=%zu host=%s rows=%zu stream=%p", copy->WidthInBytes * copy->Height, host, copy->Height,
          (void *)stream);
    /* cuda.h: within a device, it "may fail for pitches not computed by cuMemAllocPitch". */
    bool isWithin = copy->srcMemoryType == CU_MEMORYTYPE_DEVICE && copy->dstMemoryType == CU_MEMORYTYPE_DEVICE;
    if (isWithin && (copy->srcPitch | copy->dstPitch) % readSetting("TEST_DRIVER_PITCH", 1) != 0)
        return CUDA_ERROR_INVALID_VALUE;
    return SUBMIT_RECTANGLE(copy, currentContext, currentContext, stream);
}

CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER *copy, CUstream stream)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu rows=%zu stream=%p", copy->WidthInBytes * copy->Height, copy->Height,
          (void *)stream);
    if (copy->Depth != 1 || copy->srcZ || copy->dstZ)
        misuse("cuMemcpy3DPeerAsync: more than one plane is not modelled");
    return SUBMIT_RECTANGLE(copy, copy->dstContext, copy->srcContext, stream);
}

static Side kernelSide(uint64_t address, uint64_t pitch, uint64_t unit, CUcontext context)
{
    if ((address | pitch) % unit != 0)
        misuse(ROW_KERNEL ": rows at %p are not aligned to their unit", (void *)address);
    bool isHost = requireRegion(ROW_KERNEL, REGION_ANY, (void *)address, 1).kind & REGION_ON_HOST;
    return (Side){(char *)address, pitch, isHost ? NULL : context};
}

CUresult submitRowKernel(const uint64_t *arguments, uint64_t threads, CUstream stream)
{
    struct {
        uint64_t to, from, toPitch, fromPitch, unitsPerRow, rows, unit;
    } given;
    memcpy(&given, arguments, sizeof given);
    if ((given.unit != 1 && given.unit != 4 && given.unit != 8) || threads < given.rows * given.unitsPerRow)
        misuse(ROW_KERNEL ": the unit is unknown, or the grid does not cover the rows");
    CUcontext context = contextOfStream(stream);
    return submit((Shape){kernelSide(given.to, given.toPitch, given.unit, context),
                          kernelSide(given.from, given.fromPitch, given.unit, context), given.unitsPerRow * given.unit,
                          given.rows},
                  stream);
}

static CUresult runFill(Work *work)
{
    const Fill *fill = (Fill *)work;
    requireSide(work->call, fill->side, fill->size);
    fillMemory(fill->side.address, fill->value, fill->size);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr pointer, unsigned char value, size_t size, CUstream stream)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu stream=%p", size, (void *)stream);
    Fill *fill = allocateOrAbort(sizeof *fill);
    *fill = (Fill){.side = onDevice(pointer, currentContext), .size = size, .value = value};
    enqueue(stream, &fill->work, runFill);
    return CUDA_SUCCESS;
}
