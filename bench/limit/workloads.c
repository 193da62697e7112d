/* The GPU workloads with no runtime: storage is allocated once, and every copy uses pinned memory. */
#include "../workloads/arrays.h"
#include "driver.h"
#include "kernels.h"

#include <stdlib.h>
#include <string.h>

enum { WARP = 32, BLOCK_THREADS = 256 };

/* Two buffers of one size, zeroed at the start. */
static double *pinned;
static CUdeviceptr storage;
static size_t size;

static CUfunction kernel;
/* The program's own data, which is pageable and has to be gathered. */
static Array *arrays;

static void upload(int lane, size_t offset, size_t bytes)
{
    CUDA(cuMemcpyHtoDAsync, storage + offset, (char *)pinned + offset, bytes, streams[lane]);
}

static void download(int lane, size_t offset, size_t bytes)
{
    CUDA(cuMemcpyDtoHAsync, (char *)pinned + offset, storage + offset, bytes, streams[lane]);
}

/* Every argument is 8 bytes wide. */
static void launch(int lane, unsigned blocks, unsigned threads, uint64_t *arguments, size_t count)
{
    size_t bytes = count * sizeof *arguments;
    void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                      CU_LAUNCH_PARAM_END};
    CUDA(cuLaunchKernel, kernel, blocks, 1, 1, threads, 1, 1, 0, streams[lane], NULL, count ? packed : NULL);
}

static void await(int lane)
{
    CUDA(cuStreamSynchronize, streams[lane]);
}

static void startBuffers(long bytes)
{
    startDriver();
    size = bytes;
    CUDA(cuMemAllocHost, (void **)&pinned, size);
    CUDA(cuMemAlloc, &storage, size);
    memset(pinned, 0, size);
    upload(0, 0, size);
    await(0);
}

static void startKernel(const char *name, long bytes)
{
    startBuffers(bytes);
    kernel = findKernel(name);
}

/* Checks the sum of the device's values. */
static void finishBuffers(long expected)
{
    memset(pinned, 0, size);
    download(0, 0, size);
    await(0);
    double sum = 0;
    for (size_t i = 0; i < size / sizeof *pinned; i++)
        sum += pinned[i];
    CHECK(sum == (double)expected);
    CUDA(cuMemFree, storage);
    CUDA(cuMemFreeHost, pinned);
    free(arrays);
    arrays = NULL;
}

static void startEmpty(long bytes)
{
    startKernel("empty", bytes);
}

static void runEmpty(long count)
{
    for (long i = 0; i < count; i++) {
        launch(0, 1, 1, NULL, 0);
        await(0);
    }
}

static void finishEmpty(long runs)
{
    (void)runs;
    finishBuffers(0);
}

static void startSeven(long bytes)
{
    startKernel("incrementSeven", bytes);
    arrays = allocateTouched(bytes);
}

static void launchSeven(void)
{
    uint64_t arguments[REGION_ARRAYS];
    for (int k = 0; k < REGION_ARRAYS; k++)
        arguments[k] = storage + k * sizeof(Array);
    launch(0, 1, 1, arguments, REGION_ARRAYS);
}

static void runPresent(long count)
{
    for (long i = 0; i < count; i++) {
        launchSeven();
        await(0);
    }
}

static void runToFrom(long count)
{
    for (long i = 0; i < count; i++) {
        memcpy(pinned, arrays, size);
        upload(0, 0, size);
        launchSeven();
        download(0, 0, size);
        await(0);
        memcpy(arrays, pinned, size);
    }
}

static void finishSeven(long runs)
{
    finishBuffers(runs * REGION_ARRAYS);
}

static void runQueued(long count)
{
    for (long i = 0; i < count; i++) {
        for (int k = 0; k < QUEUED_KERNELS; k++)
            launchSeven();
        download(0, 0, sizeof(double));
        await(0);
    }
}

static void finishQueued(long runs)
{
    finishSeven(runs * QUEUED_KERNELS);
}

/* The parameters follow the first array's counter, and their sum follows them. */
static void runTimeSteps(long count)
{
    enum { SUM = STEP_STAGES + 1 };
    CUfunction increment = kernel, addUp = findKernel("addUp");
    for (long i = 0; i < count; i++) {
        for (int stage = 1; stage <= STEP_STAGES; stage++) {
            pinned[stage] = 1;
            upload(0, stage * sizeof(double), sizeof(double));
            for (int k = 0; k < STEP_KERNELS / STEP_STAGES; k++)
                launchSeven();
        }
        pinned[SUM] = 0;
        upload(0, SUM * sizeof(double), sizeof(double));
        kernel = addUp;
        launch(0, 1, WARP, (uint64_t[]){storage + sizeof(double), STEP_STAGES, storage + SUM * sizeof(double)}, 3);
        kernel = increment;
        download(0, SUM * sizeof(double), sizeof(double));
        await(0);
        CHECK(pinned[SUM] == STEP_STAGES);
    }
}

static void finishTimeSteps(long runs)
{
    finishBuffers(runs * STEP_KERNELS * REGION_ARRAYS + 2L * STEP_STAGES);
}

/* The total comes first, then the values. */
static void startReduction(long bytes)
{
    startKernel("addUp", bytes);
    for (int k = 1; k <= REDUCED_LENGTH; k++)
        pinned[k] = 1;
    upload(0, 0, size);
    await(0);
}

static void runReduction(long count)
{
    for (long i = 0; i < count; i++) {
        pinned[0] = 0;
        upload(0, 0, sizeof(double));
        launch(0, 1, WARP, (uint64_t[]){storage + sizeof(double), REDUCED_LENGTH, storage}, 3);
        download(0, 0, sizeof(double));
        await(0);
        CHECK(pinned[0] == REDUCED_LENGTH);
    }
}

static void finishReduction(long runs)
{
    (void)runs;
    finishBuffers(2 * REDUCED_LENGTH);
}

typedef struct {
    Array arrays[DEEP_CELLS];
    Cell cells[DEEP_CELLS];
} DeepCopy;

static void startDeepCopy(long bytes)
{
    startKernel("incrementCell", bytes);
    arrays = allocateTouched(DEEP_CELLS * sizeof *arrays);
}

static void runDeepCopy(long count)
{
    DeepCopy *staged = (DeepCopy *)pinned;
    for (long i = 0; i < count; i++) {
        for (int k = 0; k < DEEP_CELLS; k++) {
            staged->arrays[k] = arrays[k];
            staged->cells[k] = (Cell){ARRAY_LENGTH, (double *)(storage + k * sizeof(Array))};
        }
        upload(0, 0, size);
        launch(0, 1, 1, &(uint64_t){storage + offsetof(DeepCopy, cells) + randomBelow(DEEP_CELLS) * sizeof(Cell)}, 1);
        download(0, 0, size);
        await(0);
        for (int k = 0; k < DEEP_CELLS; k++)
            arrays[k] = staged->arrays[k];
    }
}

static void finishDeepCopy(long runs)
{
    size = offsetof(DeepCopy, cells); /* pointers are no part of the sum */
    finishBuffers(runs);
}

static void startColumn(long bytes)
{
    startBuffers(bytes);
    arrays = allocateTouched(bytes);
}

static void runColumn(long count)
{
    double(*grid)[GRID_COLUMNS] = (void *)arrays;
    const CUDA_MEMCPY2D column = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                                  .srcHost = pinned,
                                  .srcPitch = sizeof(double),
                                  .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                  .dstDevice = storage + GRID_COLUMN * sizeof(double),
                                  .dstPitch = sizeof *grid,
                                  .WidthInBytes = sizeof(double),
                                  .Height = GRID_ROWS};
    for (long i = 0; i < count; i++) {
        grid[GRID_ROWS - 1][GRID_COLUMN]++;
        for (int row = 0; row < GRID_ROWS; row++)
            pinned[row] = grid[row][GRID_COLUMN];
        CUDA(cuMemcpy2DAsync, &column, streams[0]);
        await(0);
    }
}

static void runUpload(long count)
{
    for (long i = 0; i < count; i++) {
        pinned[size / sizeof *pinned - 1]++;
        upload(0, 0, size);
        await(0);
    }
}

static void runDownload(long count)
{
    for (long i = 0; i < count; i++) {
        pinned[size / sizeof *pinned - 1] = 1;
        download(0, 0, size);
        await(0);
        CHECK(pinned[size / sizeof *pinned - 1] == 0);
    }
}

static void startIncrement(long bytes)
{
    startKernel("incrementAll", bytes);
}

static void runRoundTrip(long count)
{
    for (long i = 0; i < count; i++) {
        upload(0, 0, size);
        launch(0, 1, 1, (uint64_t[]){storage, 1}, 2);
        download(0, 0, size);
        await(0);
    }
}

static void runLanes(long count)
{
    size_t bytes = size / LANES;
    for (long i = 0; i < count; i++) {
        for (int lane = 0; lane < LANES; lane++) {
            upload(lane, lane * bytes, bytes);
            launch(lane, LANE_LENGTH / BLOCK_THREADS, BLOCK_THREADS, (uint64_t[]){storage + lane * bytes, LANE_LENGTH},
                   2);
            download(lane, lane * bytes, bytes);
        }
    }
    for (int lane = 0; lane < LANES; lane++)
        await(lane);
}

static void finishLanes(long runs)
{
    finishBuffers(runs * LANES * LANE_LENGTH);
}

WORKLOADS({"empty", startEmpty, runEmpty, finishEmpty, .size = sizeof(double)},
          {"present", startSeven, runPresent, finishSeven, .size = REGION_ARRAYS * sizeof(Array)},
          {"tofrom", startSeven, runToFrom, finishSeven, .size = REGION_ARRAYS * sizeof(Array)},
          {"queued", startSeven, runQueued, finishQueued, .size = REGION_ARRAYS * sizeof(Array),
           .units = QUEUED_KERNELS},
          {"time-step", startSeven, runTimeSteps, finishTimeSteps, .size = REGION_ARRAYS * sizeof(Array)},
          {"reduction", startReduction, runReduction, finishReduction, .size = (1 + REDUCED_LENGTH) * sizeof(double)},
          {"deep-copy", startDeepCopy, runDeepCopy, finishDeepCopy, .size = sizeof(DeepCopy), .units = DEEP_CELLS},
          {"strided-1000", startColumn, runColumn, finishBuffers, .size = sizeof(double[GRID_ROWS][GRID_COLUMNS])},
          {"update-to-1g", startBuffers, runUpload, finishBuffers, .size = GIB},
          {"update-from-1g", startBuffers, runDownload, finishEmpty, .size = GIB},
          {"tofrom-1m", startIncrement, runRoundTrip, finishBuffers, .size = MIB},
          {"tofrom-32m", startIncrement, runRoundTrip, finishBuffers, .size = 32 * MIB},
          {"tofrom-1g", startIncrement, runRoundTrip, finishBuffers, .size = GIB},
          {"lanes", startIncrement, runLanes, finishLanes, .size = sizeof(double[LANES][LANE_LENGTH]), .units = LANES,
           .leastCount = 8})
