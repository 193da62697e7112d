/* Calls the double directly. The test knows which cases must abort, and with what words. */
#include "support.h"

#include <pthread.h>

#pragma omp declare target
int counter = 5;
#pragma omp end declare target

/* These two only put kernels in the images. */
void addCounter(int *value)
{
#pragma omp target is_device_ptr(value)
    *value += counter++;
}

void sumUp(int *total)
{
#pragma omp target teams reduction(+ : total[0])
    total[0] += 1;
}

static CUstream stream, otherStream;
static CUdeviceptr block;
static int *pinned;

static CUmodule loadOwnModule(void)
{
    size_t size;
    CUmodule module;
    CHECK_CUDA(cuModuleLoadData(&module, readImage(&size)));
    return module;
}

static CUresult launch(CUmodule module, const char *function, CUstream on, unsigned threads, uint64_t *words,
                       size_t count)
{
    CUfunction kernel;
    CHECK_CUDA(cuModuleGetFunction(&kernel, module, kernelIn(function)));
    size_t size = count * sizeof *words;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, words, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    return cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, on, NULL, extra);
}

static void launchAddCounter(CUmodule module, CUdeviceptr value)
{
    CHECK_CUDA(launch(module, "addCounter", stream, 128, (uint64_t[]){0, value}, 2));
}

static int readInt(CUdeviceptr address)
{
    int value;
    CHECK_CUDA(cuMemcpyDtoHAsync(&value, address, sizeof value, stream));
    return value;
}

static CUdeviceptr findCounter(CUmodule module)
{
    CUdeviceptr address;
    CHECK_CUDA(cuModuleGetGlobal(&address, NULL, module, "counter"));
    return address;
}

static void workRunsOnlyWhenAwaited(void)
{
    CUevent filled;
    pinned[0] = pinned[1] = 0;
    CHECK_CUDA(cuEventCreate(&filled, 0));
    CHECK_CUDA(cuMemsetD8Async(block, 1, 4, stream));
    CHECK_CUDA(cuEventRecord(filled, stream));
    CHECK_CUDA(cuMemsetD8Async(block, 2, 4, stream));
    CHECK_CUDA(cuMemcpyDtoHAsync(pinned, block, 4, otherStream));
    CHECK_CUDA(cuStreamWaitEvent(otherStream, filled, 0));
    CHECK_CUDA(cuMemcpyDtoHAsync(pinned + 1, block, 4, otherStream));
    CHECK_EQUAL(pinned[0], 0);
    CHECK_CUDA(cuStreamSynchronize(otherStream));
    CHECK_EQUAL(pinned[0], (int)0xA5A5A5A5);
    CHECK_EQUAL(pinned[1], 0x01010101);
    CHECK_EQUAL(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
    CHECK_CUDA(cuStreamQuery(stream));
}

static void eachLoadHasItsOwnVariables(void)
{
    CUmodule first = loadOwnModule(), second = loadOwnModule();
    CHECK_CUDA(cuMemcpyHtoD(findCounter(second), &(int){100}, sizeof(int)));
    CHECK_CUDA(cuMemsetD8Async(block, 0, sizeof(int), stream));
    launchAddCounter(first, block);
    launchAddCounter(second, block);
    CHECK_EQUAL(readInt(block), 105);
    CHECK(readInt(findCounter(first)) == 6 && readInt(findCounter(second)) == 101 && counter == 5);
}

static void kernelFaultIsSticky(void)
{
    launchAddCounter(loadOwnModule(), 8);
    CHECK_EQUAL(cuStreamSynchronize(stream), CUDA_ERROR_ILLEGAL_ADDRESS);
    CHECK_EQUAL(cuMemAlloc(&block, 8), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void kernelCannotReachAnotherDevice(void)
{
    CUdeviceptr foreign;
    usePrimaryContext(1);
    CHECK_CUDA(cuMemAlloc(&foreign, 8));
    usePrimaryContext(0);
    launchAddCounter(loadOwnModule(), foreign);
    CHECK_EQUAL(cuStreamSynchronize(stream), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void oversizedBlockIsRefused(void)
{
    CHECK_EQUAL(launch(loadOwnModule(), "addCounter", stream, 160, (uint64_t[]){0, block}, 2),
                CUDA_ERROR_INVALID_VALUE);
}

static void memoryRunsOut(void)
{
    size_t available, total;
    CUdeviceptr rest;
    CHECK_CUDA(cuMemGetInfo(&available, &total));
    CHECK_EQUAL(total, 16 << 20);
    CHECK_EQUAL(cuMemAlloc(&rest, available + 1), CUDA_ERROR_OUT_OF_MEMORY);
    for (int i = 0; i < 100; i++) {
        CHECK_CUDA(cuMemAlloc(&rest, available));
        CHECK_CUDA(cuMemFree(rest));
    }
}

static void *readWord(void *address)
{
    return *(void *volatile *)address;
}

static void hostReadsDeviceMemory(void)
{
    readWord((void *)block);
}

static void threadReadsDeviceMemoryAfterAKernel(void)
{
    pthread_t thread;
    launchAddCounter(loadOwnModule(), block);
    CHECK_CUDA(cuStreamSynchronize(stream));
    pthread_create(&thread, NULL, readWord, (void *)block);
    pthread_join(thread, NULL);
}

static void hostReadsDeviceVariable(void)
{
    readWord((void *)findCounter(loadOwnModule()));
}

static void noContext(void)
{
    cuCtxSetCurrent(NULL);
    cuMemsetD8Async(block, 0, 1, stream);
}

static void streamOfAnotherContext(void)
{
    usePrimaryContext(1);
    cuMemsetD8Async(block, 0, 1, stream);
}

static void destroyedStream(void)
{
    cuStreamDestroy(stream);
    cuStreamSynchronize(stream);
}

static void freedTwice(void)
{
    cuMemFree(block);
    cuMemFree(block);
}

static void freedUnderACopy(void)
{
    cuMemcpyHtoDAsync(block, pinned, 4, stream);
    cuMemFree(block);
    cuStreamSynchronize(stream);
}

static void copyOverruns(void)
{
    cuMemcpyHtoDAsync(block + 1, pinned, 1 << 16, stream);
}

static void stagingReusedEarly(void)
{
    cuMemcpyHtoDAsync(block, pinned, 4, stream);
    pinned[0]++;
    cuStreamSynchronize(stream);
}

static void unloadedUnderAKernel(void)
{
    CUmodule module = loadOwnModule();
    launchAddCounter(module, block);
    cuModuleUnload(module);
    cuStreamSynchronize(stream);
}

static void parameterMissing(void)
{
    launch(loadOwnModule(), "addCounter", stream, 128, (uint64_t[]){block}, 1);
}

static void launchSum(uint64_t counters, size_t bufferSize, bool twice)
{
    CUdeviceptr environment, buffer;
    CUmodule module = loadOwnModule();
    CHECK_CUDA(cuMemAlloc(&environment, 16));
    CHECK_CUDA(cuMemAlloc(&buffer, bufferSize));
    CHECK_CUDA(cuMemcpyHtoD(environment, (uint64_t[]){counters, buffer}, 16));
    CHECK_CUDA(launch(module, "sumUp", stream, 128, (uint64_t[]){environment, block}, 2));
    if (twice)
        CHECK_CUDA(launch(module, "sumUp", otherStream, 128, (uint64_t[]){environment, block}, 2));
    CHECK_CUDA(cuStreamSynchronize(stream));
}

static void properLaunchEnvironment(void)
{
    launchSum(0, 4096, false);
}

static void dirtyCounters(void)
{
    launchSum(1, 4096, false);
}

static void smallReductionBuffer(void)
{
    launchSum(0, 4095, false);
}

static void sharedLaunchEnvironment(void)
{
    launchSum(0, 4096, true);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    chosenCase = argv[1];
    usePrimaryContext(0);
    CHECK_CUDA(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CHECK_CUDA(cuStreamCreate(&otherStream, CU_STREAM_NON_BLOCKING));
    CHECK_CUDA(cuMemAlloc(&block, 1 << 16));
    CHECK_CUDA(cuMemAllocHost((void **)&pinned, 1 << 16));
    RUN(workRunsOnlyWhenAwaited);
    RUN(eachLoadHasItsOwnVariables);
    RUN(kernelFaultIsSticky);
    RUN(kernelCannotReachAnotherDevice);
    RUN(oversizedBlockIsRefused);
    RUN(memoryRunsOut);
    RUN(hostReadsDeviceMemory);
    RUN(threadReadsDeviceMemoryAfterAKernel);
    RUN(hostReadsDeviceVariable);
    RUN(noContext);
    RUN(streamOfAnotherContext);
    RUN(destroyedStream);
    RUN(freedTwice);
    RUN(freedUnderACopy);
    RUN(copyOverruns);
    RUN(stagingReusedEarly);
    RUN(unloadedUnderAKernel);
    RUN(parameterMissing);
    RUN(properLaunchEnvironment);
    RUN(dirtyCounters);
    RUN(smallReductionBuffer);
    RUN(sharedLaunchEnvironment);
    return endChecks();
}
