/* The grids are libgomp's, since a program's results may depend on them. */
#include "device/constants.h"
#include "mapping/presence.h"
#include "runtime/gccmodule.h"
#include "support/log.h"

enum { WARP = 32, DEFAULT_WARPS = 8, MOST_WARPS = 32 };
/* A worker that is wider than a warp needs one of the block's 16 barriers, and one is the gang's. */
enum { MOST_WIDE_WORKERS = 15 };
/* Storage up to this size is near enough to the block for one copy to take both. */
#define SMALL_ITEM_LIMIT (16 * KIB)

static void setGrid(FerryLaunch *launch, size_t blocks, size_t lanes, size_t rows)
{
    launch->blocks[0] = (uint32_t)blocks;
    launch->threads[0] = (uint32_t)lanes;
    launch->threads[1] = (uint32_t)rows;
    launch->sharedBytes = 0;
}

/* An OpenMP thread is a warp. Each needs a stack, so there are no more teams than can be resident. */
static void chooseOpenMpGrid(const Device *device, const Kernel *kernel, const LaunchRequest *request,
                             FerryLaunch *launch)
{
    const GccKernel *gcc = kernel->gcc;
    const NvptxCode *code = moduleOf(kernel)->nvptx;
    bool isTeamsConstruct = request->hasTeams || request->teams[0];
    size_t teams = isTeamsConstruct ? request->teams[0] : 1, warps = request->threads[0];
    if (!teams && !request->areTeamsLate)
        teams = gcc->settings.teams;
    if (!warps && !request->areThreadsLate && isTeamsConstruct)
        warps = gcc->settings.teamThreads;
    warps = minSize(warps ? warps : DEFAULT_WARPS, minSize(kernel->traits.maxThreads / WARP, MOST_WARPS));
    size_t resident = gcc->occupancy.registersPerUnit / maxSize(warps * WARP * gcc->occupancy.registersPerThread, 1) *
                      device->info.computeUnits;
    setGrid(launch, teams ? minSize(teams, resident) : resident, WARP, warps);
    if (code->format >= FORMAT_GCC_14)
        launch->sharedBytes = (uint32_t)options.teamPoolSize;
    /* With fewer blocks than `num_teams` allows, its lower bound decides, and that is not passed. A kernel may also
     * build the image's table of indirect functions, which it does without a lock. */
    bool runsAlone = request->areTeamsLate || request->teams[0] > resident || code->indirectCount;
    launch->teamCount = runsAlone ? 0 : launch->blocks[0];
}

static uint32_t usersDimensions[DIMENSION_COUNT];

static void readUsersDimensions(void)
{
    const char *text = options.accDimensions;
    for (size_t axis = 0; axis < DIMENSION_COUNT && *text; axis++) {
        char *end;
        long value = strtol(text, &end, 10);
        if (value < 0 || value > INT32_MAX || (*end && *end != ':')) {
            say("GOMP_OPENACC_DIM=%s is not GANGS:WORKERS:LANES, and is ignored from \"%s\" on", options.accDimensions,
                text);
            return;
        }
        usersDimensions[axis] = (uint32_t)value;
        text = end + (*end == ':');
    }
}

static Status fillOpenDimensions(const Device *device, const Kernel *kernel, uint32_t *dimensions)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, readUsersDimensions);
    FerryOccupancy occupancy = kernel->gcc->occupancy;
    uint32_t threadLimit = dimensions[WORKERS] * dimensions[VECTOR_LANES];
    if (threadLimit != kernel->gcc->threadLimit)
        TRY(device->plugin->measureOccupancy(device->handle, kernel->handle, threadLimit, &occupancy));
    uint32_t lanes = dimensions[VECTOR_LANES] ? dimensions[VECTOR_LANES] : WARP;
    size_t workers = minSize(maxSize(occupancy.threads / lanes, 1), lanes > WARP ? MOST_WIDE_WORKERS : UINT32_MAX);
    const uint32_t chosen[] = {2 * occupancy.blocks * (occupancy.threads / WARP), (uint32_t)workers};
    for (size_t axis = GANGS; axis <= WORKERS; axis++)
        if (!dimensions[axis])
            dimensions[axis] = usersDimensions[axis] ? usersDimensions[axis] : chosen[axis];
    dimensions[VECTOR_LANES] = lanes;
    return FERRY_OK;
}

static Status chooseOpenAccGrid(const Device *device, const Kernel *kernel, const LaunchRequest *request,
                                FerryLaunch *launch)
{
    uint32_t dimensions[] = {request->teams[0], request->threads[1], request->threads[0]};
    bool hasOpen = false;
    for (size_t axis = 0; axis < DIMENSION_COUNT; axis++) {
        uint32_t compiled = kernel->gcc->listed->dimensions[axis];
        dimensions[axis] = compiled ? compiled : dimensions[axis];
        hasOpen |= dimensions[axis] == 0;
    }
    if (hasOpen)
        TRY(fillOpenDimensions(device, kernel, dimensions));
    size_t workers = dimensions[WORKERS], lanes = dimensions[VECTOR_LANES];
    size_t mostWorkers = minSize(kernel->traits.maxThreads / lanes, lanes > WARP ? MOST_WIDE_WORKERS : UINT32_MAX);
    if (workers > mostWorkers) {
        fail(FERRY_UNSUPPORTED, "the kernel has %zu workers of %zu lanes, and the GPU can run %zu of those", workers,
             lanes, mostWorkers);
        return addAdvice(FERRY_UNSUPPORTED, "lower num_workers or vector_length");
    }
    setGrid(launch, dimensions[GANGS], lanes, workers);
    return FERRY_OK;
}

static size_t sizeOfBlock(const Construct *construct)
{
    return (construct->arguments.count - FIRST_ARGUMENT) * sizeof(uint64_t);
}

/* Such as a scalar, or a Fortran descriptor. */
static bool sendsSmallItem(const Construct *construct)
{
    FOR_EACH (item, construct->items) {
        Range extent;
        if (item->size - 1 < SMALL_ITEM_LIMIT && (item->flags & (MAP_TO | MAP_LOOKUP)) == MAP_TO &&
            ((item->flags & MAP_FIRSTPRIVATE) || findPresence(construct, rangeOf(item), &extent) == MATCH_ABSENT))
            return true;
    }
    return false;
}

Status prepareGccLaunch(Construct *construct, const LaunchRequest *request, PreparedLaunch *prepared)
{
    /* The block then lies beside the region's new storage. Otherwise it is one of the queue's constants. */
    uintptr_t words = (uintptr_t)(construct->arguments.at + FIRST_ARGUMENT);
    prepared->blockItem = NO_BLOCK_ITEM;
    if (sizeOfBlock(construct) > LARGEST_CONSTANT || sendsSmallItem(construct))
        prepared->blockItem =
            addItem(construct, words, sizeOfBlock(construct), words, NULL, MAP_FIRSTPRIVATE | MAP_INTERNAL);
    const Device *device = construct->table->device;
    if (isOpenAcc(construct))
        return chooseOpenAccGrid(device, prepared->kernel, request, &prepared->launch);
    chooseOpenMpGrid(device, prepared->kernel, request, &prepared->launch);
    return FERRY_OK;
}

Status passArgumentBlock(Construct *construct, PreparedLaunch *prepared)
{
    Queue *queue = construct->queue;
    uint64_t *words = construct->arguments.at + FIRST_ARGUMENT, *address = construct->arguments.at;
    size_t size = sizeOfBlock(construct);
    if (prepared->blockItem != NO_BLOCK_ITEM) {
        *address = (uintptr_t)words + useOf(construct, &construct->items.at[prepared->blockItem])->offset;
        *PUSH(queue->uploads) = (Piece){*address, size, *address + size, (uintptr_t)words, false};
    } else if (size) {
        uint64_t padded[] = {words[0], 0};
        TRY(reserveConstants(queue, maxSize(size, sizeof padded)));
        *address = placeConstant(queue, size < sizeof padded ? padded : words, maxSize(size, sizeof padded), true);
    } else {
        *address = 0;
    }
    prepared->launch.arguments = address;
    prepared->launch.argumentCount = 1;
    return FERRY_OK;
}
