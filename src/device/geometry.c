/* The grid of a GPU launch. It depends on the trip count, so it is worked out each time. */
#include "device/kernel.h"

enum {
    NVIDIA_THREADS = 128,
    NVIDIA_BLOCKS = 3200,
    AMD_THREADS = 256,
    MOST_BLOCKS_PER_UNIT = 32,
    STREAMED_ITERATIONS = 4
};

/* A limit of zero is no limit. */
static uint64_t capped(uint64_t value, uint64_t limit)
{
    return limit ? minSize(value, limit) : value;
}

static uint64_t defaultBlocks(const FerryDeviceInfo *device)
{
    uint64_t blocks = device->vendor == FERRY_VENDOR_AMD ? device->computeUnits * options.teamsPerUnit : NVIDIA_BLOCKS;
    return maxSize(blocks, 1);
}

static uint64_t chooseThreads(const FerryDeviceInfo *device, const KernelTraits *kernel, const LaunchRequest *request)
{
    uint64_t leader = kernel->mode == MODE_GENERIC ? device->warpSize : 0;
    uint64_t threads = request->threads[0] + leader;
    if (!request->threads[0])
        threads = maxSize(kernel->minThreads, device->vendor == FERRY_VENDOR_AMD ? AMD_THREADS : NVIDIA_THREADS);
    /* A request may come from num_threads, which has to obey the limit, or from thread_limit, which may. */
    if (options.threadLimit)
        threads = minSize(threads, options.threadLimit + leader);
    return capped(capped(threads, kernel->maxThreads), device->maxThreadsPerBlock);
}

/* A short loop gets smaller blocks, so that it still spreads over the whole device. */
static uint64_t shrinkForShortLoop(uint64_t threads, uint64_t tripCount, uint64_t blocks)
{
    uint64_t fewest = minSize(threads, maxSize(options.lowTripThreads, 1));
    return minSize(threads, maxSize(fewest, powerOfTwoAtLeast(minSize(divideUp(tripCount, blocks), threads))));
}

/* Each team of a reduction pays for combining its threads, so there are only as many as can run at once. */
static uint64_t mostReducingBlocks(const FerryDeviceInfo *device, const KernelTraits *kernel, uint64_t threads)
{
    uint64_t perUnit = minSize(device->maxThreadsPerUnit / threads, MOST_BLOCKS_PER_UNIT);
    return capped(maxSize(device->computeUnits * perUnit, 1), kernel->reductionSlots);
}

/* With LLVM's device runtime the grid is LLVM's. With Ferry's, many short teams stream best through memory. */
static uint64_t chooseBlocks(const FerryDeviceInfo *device, const KernelTraits *kernel, const LaunchRequest *request,
                             uint64_t *threads)
{
    if (request->teams[0])
        return request->teams[0];
    if (!request->hasTeams)
        return 1;
    KernelMode mode = kernel->mode;
    bool isTuned = kernel->hasOwnRuntime && device->vendor == FERRY_VENDOR_NVIDIA;
    bool isReducing = isTuned && kernel->reductionBytes;
    uint64_t blocks = isReducing ? mostReducingBlocks(device, kernel, *threads) : defaultBlocks(device);
    if (isTuned && !isReducing && mode == MODE_SPMD)
        blocks = maxSize(blocks, divideUp(request->tripCount, *threads * STREAMED_ITERATIONS));
    if (request->tripCount && mode == MODE_SPMD_NO_LOOP)
        return divideUp(request->tripCount, *threads);
    if (request->tripCount) {
        if (mode == MODE_SPMD && !request->threads[0] && !isReducing)
            *threads = shrinkForShortLoop(*threads, request->tripCount, blocks);
        uint64_t needed = mode == MODE_SPMD ? divideUp(request->tripCount, *threads) : request->tripCount;
        blocks = options.reuseBlocks ? minSize(needed, blocks) : needed;
    }
    return capped(blocks, options.teamLimit);
}

Status chooseGeometry(const FerryDeviceInfo *device, const KernelTraits *kernel, const LaunchRequest *request,
                      FerryLaunch *launch)
{
    bool isExact = request->isExact || (kernel->mode == MODE_BARE && request->teams[0] && request->threads[0]);
    for (size_t axis = 0; axis < 3; axis++) {
        launch->blocks[axis] = isExact ? (uint32_t)maxSize(request->teams[axis], 1) : 1;
        launch->threads[axis] = isExact ? (uint32_t)maxSize(request->threads[axis], 1) : 1;
    }
    if (!isExact) {
        uint64_t threads = chooseThreads(device, kernel, request);
        uint64_t blocks = chooseBlocks(device, kernel, request, &threads);
        blocks = capped(blocks, device->maxBlocks);
        if (kernel->mode == MODE_SPMD_NO_LOOP && blocks * threads < request->tripCount)
            return fail(FERRY_UNSUPPORTED,
                        "the kernel was compiled for one thread per iteration, and %zu iterations are too many for "
                        "%zu teams of %zu threads",
                        request->tripCount, blocks, threads);
        launch->blocks[0] = (uint32_t)blocks;
        launch->threads[0] = (uint32_t)threads;
    }
    if (launch->sharedBytes > device->maxSharedBytes)
        return fail(FERRY_UNSUPPORTED, "%u bytes of dynamic shared memory were asked for, and a team can have %u",
                    launch->sharedBytes, device->maxSharedBytes);
    return FERRY_OK;
}
