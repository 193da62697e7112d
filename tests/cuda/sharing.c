/* Ferry beside another user of the driver, and with several devices. */
#include "support.h"

#include <pthread.h>

enum { COUNT = 1 << 18, BYTES = COUNT * sizeof(int) };

static void memoryIsSharedBothWays(void)
{
    CUdeviceptr theirs;
    usePrimaryContext(0);
    CHECK_CUDA(cuMemAlloc(&theirs, sizeof(int)));
    CHECK_CUDA(cuMemcpyHtoD(theirs, &(int){40}, sizeof(int)));
    int *foreign = (int *)theirs, *ours = omp_target_alloc(sizeof(int), 0), result = 0;
#pragma omp target is_device_ptr(foreign, ours)
    *ours = *foreign + 2;
    CHECK_CUDA(cuMemcpyDtoH(&result, (CUdeviceptr)ours, sizeof result));
    CHECK_EQUAL(result, 42);
}

static CUdevice currentDevice(void)
{
    CUdevice device = -1;
    CHECK(currentContext());
    CHECK_CUDA(cuCtxGetDevice(&device));
    return device;
}

/* MPI and cuBLAS use the current context. The last construct here needs no other driver call. */
static void *offloadWithoutAContext(void *unused)
{
    int value = 0, *pointer = &value;
    for (int device = omp_get_num_devices(); device-- > 0;) {
        CHECK(runsOnDevice(device));
        CHECK_EQUAL(currentDevice(), device);
    }
#pragma omp target data use_device_ptr(pointer) device(1)
    CHECK_EQUAL(currentDevice(), 1);
    for (int round = 0; round < 2; round++) { /* the second block is one that was kept */
        void *block = omp_target_alloc(BYTES, 0);
        CHECK_EQUAL(currentDevice(), 0);
#pragma omp target data use_device_ptr(pointer) device(1)
        CHECK_EQUAL(currentDevice(), 1);
        omp_target_free(block, 0);
#pragma omp target data use_device_ptr(pointer) device(1)
        CHECK_EQUAL(currentDevice(), 1);
    }
    return unused;
}

static void currentContextIsLeftAlone(void)
{
    for (int theirs = 0; theirs < omp_get_num_devices(); theirs++) {
        CUcontext context = usePrimaryContext(theirs);
        for (int ours = 0; ours < omp_get_num_devices(); ours++)
            CHECK(runsOnDevice(ours) && currentContext() == context);
    }
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, offloadWithoutAContext, NULL) && !pthread_join(thread, NULL));
}

static void incrementAll(int *values)
{
#pragma omp target teams distribute parallel for map(tofrom : values[0 : COUNT])
    for (int i = 0; i < COUNT; i++)
        values[i]++;
}

/* To the runtime this looks like free followed by malloc at the same address. */
static void pinningIsNotRemembered(void)
{
    int *values = newRising(COUNT, 0);
    usePrimaryContext(0);
    CHECK_CUDA(cuMemHostRegister(values, BYTES, 0));
    mark("pinned");
    incrementAll(values);
    mark("set-up");
    CHECK_CUDA(cuMemHostUnregister(values));
    mark("unpinned");
    incrementAll(values);
    mark("set-up");
    CHECK_CUDA(cuMemHostRegister(values, BYTES / 2, 0));
    incrementAll(values);
    CHECK_CUDA(cuMemHostUnregister(values));
    CHECK(isRising(values, COUNT, 3));
    free(values);
}

void *llvm_omp_target_lock_mem(void *begin, size_t size, int device);
void llvm_omp_target_unlock_mem(void *begin, int device);

static bool isLocked(const void *address)
{
    CUdeviceptr unused;
    return cuMemHostGetDevicePointer(&unused, (void *)address, 0) == CUDA_SUCCESS;
}

static void oneBufferIsLockedForTwoGpus(void)
{
    int *values = newRising(COUNT, 0);
    CHECK(llvm_omp_target_lock_mem(values, BYTES, 0) && llvm_omp_target_lock_mem(values + 1, BYTES / 2, 1));
    llvm_omp_target_unlock_mem(values, 0);
    CHECK(isLocked(values + 1));
    llvm_omp_target_unlock_mem(values + 1, 1);
    CHECK(!isLocked(values + 1));
    free(values);
}

static void rectangleIsCopiedWithinAGpu(void)
{
    enum { ROWS = 5, COLUMNS = 7, SIZE = sizeof(int[ROWS][COLUMNS]) };
    int host = omp_get_initial_device(), *values = newRising(ROWS * COLUMNS, 0);
    int *from = omp_target_alloc(SIZE, 0), *to = omp_target_alloc(SIZE, 0);
    CHECK(!omp_target_memcpy(from, values, SIZE, 0, 0, 0, host) && !omp_target_memcpy(to, values, SIZE, 0, 0, 0, host));
    const size_t volume[] = {3, 2}, toOffsets[] = {0, 0}, fromOffsets[] = {1, 4}, shape[] = {ROWS, COLUMNS};
    mark("within");
    CHECK(!omp_target_memcpy_rect(to, from, sizeof(int), 2, volume, toOffsets, fromOffsets, shape, shape, 0, 0));
    mark("set-up");
    CHECK(!omp_target_memcpy(values, to, SIZE, 0, 0, host, 0));
    for (int at = 0; at < ROWS * COLUMNS; at++)
        CHECK_EQUAL(values[at], at + (at / COLUMNS < 3 && at % COLUMNS < 2 ? COLUMNS + 4 : 0));
    free(values);
}

static void onlyTheLastDeviceIsUsed(void)
{
    CHECK(runsOnDevice(omp_get_num_devices() - 1));
}

static void copiesBetweenDevices(void)
{
    int host = omp_get_initial_device(), last = omp_get_num_devices() - 1;
    int *values = newRising(COUNT, 5), *first = omp_target_alloc(BYTES, 0), *second = omp_target_alloc(BYTES, last);
    CHECK(!omp_target_memcpy(first, values, BYTES, 0, 0, 0, host));
    mark("between");
    CHECK(!omp_target_memcpy(second, first, BYTES, 0, 0, last, 0));
    CHECK(!omp_target_memcpy(second, first, BYTES, 0, 0, last, 0));
    mark("set-up");
    memset(values, 0, BYTES);
    CHECK(!omp_target_memcpy(values, second, BYTES, 0, 0, host, last));
    CHECK(isRising(values, COUNT, 5));
    free(values);
}

int main(int argc, char **argv)
{
    chosenCase = argc > 1 ? argv[1] : NULL;
    requireFerry();
    RUN(memoryIsSharedBothWays);
    RUN(currentContextIsLeftAlone);
    RUN(pinningIsNotRemembered);
    RUN(oneBufferIsLockedForTwoGpus);
    RUN(rectangleIsCopiedWithinAGpu);
    RUN(onlyTheLastDeviceIsUsed);
    RUN(copiesBetweenDevices);
    return endChecks();
}
