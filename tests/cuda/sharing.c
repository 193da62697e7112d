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

static void *offloadWithoutAContext(void *unused)
{
    int last = omp_get_num_devices() - 1;
    CHECK(runsOnDevice(last));
    CHECK(last == 0 || !currentContext());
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
    RUN(onlyTheLastDeviceIsUsed);
    RUN(copiesBetweenDevices);
    return endChecks();
}
