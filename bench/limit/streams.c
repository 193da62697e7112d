/* BabelStream's kernels and a sum, launched as a CUDA programmer would: four elements for each thread,
 * and for a reduction enough large blocks to fill the GPU, whose sums go straight to pinned memory. */
#include "driver.h"
#include "kernels.h"

enum { STREAM_THREADS = 256, ELEMENTS_PER_THREAD = 4, BLOCKS_PER_UNIT = 4 };

static CUdeviceptr arrays;
static long length;
static double *sums;
static int reducingBlocks;

static CUdeviceptr array(int which)
{
    return arrays + which * length * sizeof(double);
}

static void launch(CUfunction kernel, unsigned blocks, unsigned threads, CUdeviceptr input, CUdeviceptr output)
{
    CUdeviceptr b = array(1);
    void *arguments[] = {&input, &b, &output, &length};
    CUDA(cuLaunchKernel, kernel, blocks, 1, 1, threads, 1, 1, 0, streams[0], arguments, NULL);
    CUDA(cuStreamSynchronize, streams[0]);
}

static void stream(CUfunction kernel, long count)
{
    for (long run = 0; run < count; run++)
        launch(kernel, (length - 1) / (STREAM_THREADS * ELEMENTS_PER_THREAD) + 1, STREAM_THREADS, array(0), array(2));
}

static void reduce(CUfunction kernel, long count, CUdeviceptr input, double each)
{
    for (long run = 0; run < count; run++) {
        launch(kernel, reducingBlocks, REDUCING_THREADS, input, (uintptr_t)sums);
        double sum = 0;
        for (int block = 0; block < reducingBlocks; block++)
            sum += sums[block];
        CHECK(sum == (double)length * each);
    }
}

static void start(long size)
{
    startDriver();
    length = size;
    CUdevice device;
    CUDA(cuCtxGetDevice, &device);
    CUDA(cuDeviceGetAttribute, &reducingBlocks, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
    reducingBlocks *= BLOCKS_PER_UNIT;
    CUDA(cuMemAlloc, &arrays, 3 * length * sizeof(double));
    CUDA(cuMemAllocHost, (void **)&sums, reducingBlocks * sizeof *sums);
    stream(findKernel("streamStart"), 1);
}

static void finish(double expected)
{
    reduce(findKernel("streamSum"), 1, array(2), expected);
    CUDA(cuMemFree, arrays);
    CUDA(cuMemFreeHost, sums);
}

#define WORKLOAD(name, work, expected)           \
    static void run##name(long count)            \
    {                                            \
        static CUfunction kernel;                \
        if (!kernel)                             \
            kernel = findKernel("stream" #name); \
        work;                                    \
    }                                            \
    static void finish##name(long runs)          \
    {                                            \
        (void)runs;                              \
        finish(expected);                        \
    }

WORKLOAD(Copy, stream(kernel, count), 1)
WORKLOAD(Mul, stream(kernel, count), 2 * STREAM_SCALE)
WORKLOAD(Add, stream(kernel, count), 3)
WORKLOAD(Triad, stream(kernel, count), 1 + 2 * STREAM_SCALE)
WORKLOAD(Dot, reduce(kernel, count, array(0), 2), 0)
WORKLOAD(Sum, reduce(kernel, count, array(0), 1), 0)

WORKLOADS({"stream-copy", start, runCopy, finishCopy, .size = STREAM_LENGTH},
          {"stream-mul", start, runMul, finishMul, .size = STREAM_LENGTH},
          {"stream-add", start, runAdd, finishAdd, .size = STREAM_LENGTH},
          {"stream-triad", start, runTriad, finishTriad, .size = STREAM_LENGTH},
          {"stream-dot", start, runDot, finishDot, .size = STREAM_LENGTH},
          {"sum-1e7", start, runSum, finishSum, .size = 10000000},
          {"sum-1e8", start, runSum, finishSum, .size = 100000000})
