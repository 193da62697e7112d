/* Builds a kernel's argument block and dispatch packet. */
#include "metadata.h"
#include "module.h"
#include "queue.h"

#include <hsa/amd_hsa_queue.h>
#include <string.h>
#include <sys/param.h>

static uint16_t countDimensions(const FerryLaunch *launch)
{
    uint16_t count = 3;
    while (count > 1 && launch->blocks[count - 1] == 1 && launch->threads[count - 1] == 1)
        count--;
    return count;
}

/* A stack of unknown depth comes on top of the kernel's own frame. */
static uint32_t countPrivateBytes(const FerryKernel *kernel, const FerryDevice *device)
{
    return kernel->dynamicStack ? MIN(kernel->privateBytes + device->stackBytes, MAX_PRIVATE_BYTES)
                                : kernel->privateBytes;
}

/* The GPU answers a bad packet by stopping its queue for good, so each limit is checked here. */
static FerryStatus checkLaunch(const FerryKernel *kernel, const FerryLaunch *launch, const FerryDeviceInfo *info)
{
    if (launch->argumentCount != kernel->parameterCount)
        return core->fail(FERRY_FAILED, "kernel %s takes %u arguments, and was given %u", kernel->name,
                          kernel->parameterCount, launch->argumentCount);
    uint64_t threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t extent = (uint64_t)launch->blocks[axis] * launch->threads[axis];
        if (extent == 0 || extent > UINT32_MAX)
            return core->fail(FERRY_FAILED, "kernel %s cannot run as %u blocks of %u threads", kernel->name,
                              launch->blocks[axis], launch->threads[axis]);
        threads *= launch->threads[axis];
        if (threads > kernel->maxThreads)
            return core->fail(FERRY_FAILED, "kernel %s allows no more than %u threads in a block", kernel->name,
                              kernel->maxThreads);
    }
    if ((uint64_t)kernel->sharedBytes + launch->sharedBytes > info->maxSharedBytes)
        return core->fail(FERRY_FAILED, "kernel %s needs %u + %u bytes of shared memory, and the GPU has %u",
                          kernel->name, kernel->sharedBytes, launch->sharedBytes, info->maxSharedBytes);
    return FERRY_OK;
}

/* A parameter narrower than its word takes the low bytes. */
static void writeValues(char *block, const ArgumentPlace *places, const uint64_t *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        memcpy(block + places[i].offset, &values[i], places[i].size);
}

static void writeArguments(char *block, const FerryKernel *kernel, const FerryLaunch *launch, const hsa_queue_t *ring)
{
    const amd_queue_t *amdRing = (const amd_queue_t *)ring;
    const uint64_t hidden[HIDDEN_COUNT] = {
        [HIDDEN_BLOCKS_X] = launch->blocks[0],
        [HIDDEN_BLOCKS_Y] = launch->blocks[1],
        [HIDDEN_BLOCKS_Z] = launch->blocks[2],
        [HIDDEN_THREADS_X] = launch->threads[0],
        [HIDDEN_THREADS_Y] = launch->threads[1],
        [HIDDEN_THREADS_Z] = launch->threads[2],
        [HIDDEN_DIMENSIONS] = countDimensions(launch),
        [HIDDEN_SHARED_BYTES] = launch->sharedBytes,
        [HIDDEN_PRIVATE_APERTURE] = amdRing->private_segment_aperture_base_hi,
        [HIDDEN_SHARED_APERTURE] = amdRing->group_segment_aperture_base_hi,
        [HIDDEN_QUEUE] = (uintptr_t)ring,
    };
    memset(block, 0, kernel->argumentBytes);
    writeValues(block, kernel->parameters, launch->arguments, kernel->parameterCount);
    writeValues(block, kernel->hidden, hidden, HIDDEN_COUNT);
}

FerryStatus launchKernel(FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *launch)
{
    const FerryDevice *device = queue->device;
    RETURN_IF_FAILED(checkLaunch(kernel, launch, &device->info));
    void *block;
    RETURN_IF_FAILED(makeRoom(queue, MAX(kernel->argumentBytes, 1), &block));
    writeArguments(block, kernel, launch, queue->hardware->ring);
    hsa_kernel_dispatch_packet_t dispatch = {
        .setup = (uint16_t)(countDimensions(launch) << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS),
        .workgroup_size_x = (uint16_t)launch->threads[0],
        .workgroup_size_y = (uint16_t)launch->threads[1],
        .workgroup_size_z = (uint16_t)launch->threads[2],
        .grid_size_x = launch->blocks[0] * launch->threads[0],
        .grid_size_y = launch->blocks[1] * launch->threads[1],
        .grid_size_z = launch->blocks[2] * launch->threads[2],
        .private_segment_size = countPrivateBytes(kernel, device),
        .group_segment_size = kernel->sharedBytes + launch->sharedBytes,
        .kernel_object = kernel->descriptor,
        .kernarg_address = block,
    };
    return appendDispatch(queue, &dispatch, kernel->name);
}
