/* OpenACC's queues on an NVIDIA GPU. The double runs work only when something waits for it. */
#include "../../gpu/support.h"
#include "../gcc.h"

#include <cuda.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE = 1 << 18 };

static void add(int *values, int count, int amount, __attribute__((unused)) int queue)
{
#pragma acc parallel loop present(values[0 : count]) async(queue)
    for (int i = 0; i < count; i++)
        values[i] += amount;
}

static void twoQueuesRunBesideTheHost(void)
{
    int *first = newRising(LARGE, 0), *second = newRising(LARGE, 0);
    for (int round = 0; round < 2; round++) {
        mark(round ? "queued" : "other");
#pragma acc enter data copyin(first[0 : LARGE]) async(1)
#pragma acc enter data copyin(second[0 : LARGE]) async(2)
        add(first, LARGE, 1, 1);
        add(second, LARGE, 2, 2);
        mark("other");
#pragma acc exit data copyout(first[0 : LARGE]) async(1)
#pragma acc exit data copyout(second[0 : LARGE]) async(2)
#pragma acc wait
    }
    CHECK(isRising(first, LARGE, 2) && isRising(second, LARGE, 4) && acc_async_test_all());
    free(first);
    free(second);
}

static void doubleAll(int *values, __attribute__((unused)) int queue)
{
#pragma acc parallel loop present(values[0 : COUNT]) async(queue)
    for (int i = 0; i < COUNT; i++)
        values[i] *= 2;
}

static void waitsKeepTheOrder(void)
{
    int values[COUNT] = {0};
#pragma acc enter data copyin(values)
    add(values, COUNT, 1, 7);
    acc_wait_async(7, 5);
    doubleAll(values, 5);
    acc_wait_all_async(3);
    add(values, COUNT, 1, 3);
    while (!acc_async_test(3))
        continue;
    doubleAll(values, acc_async_noval);
    add(values, COUNT, 1, acc_async_sync);
#pragma acc exit data copyout(values)
    CHECK_EQUAL(values[9], 7);
}

static void storageOutlivesItsMapping(void)
{
    int sums[2] = {0}, amounts[COUNT];
#pragma acc data copy(sums)
    for (int step = 0; step < 6000; step++) {
        amounts[0] = step;
#pragma acc serial present(sums) copyin(amounts) async(step % 2)
        sums[step % 2] += amounts[0];
    }
    CHECK(sums[0] == 2999 * 3000 && sums[1] == 3000 * 3000);
}

enum { PAGE = 4096 };
static _Alignas(PAGE) int table[PAGE / sizeof(int)];
static int seen[2];
static pthread_t secondReader;

static void *readTable(void *number)
{
    int queue = number != NULL;
#pragma acc parallel num_gangs(1) copyin(table) present(seen) async(queue)
    seen[queue] = table[9];
    if (queue)
        acc_wait(queue);
    return NULL;
}

/* The first region's upload has faulted, so the second region finds the table present. */
static void startSecondReader(__attribute__((unused)) int signal)
{
    mprotect(table, PAGE, PROT_READ | PROT_WRITE);
    pthread_create(&secondReader, NULL, readTable, table);
    usleep(50000);
}

static void threadsShareWhatTheirRegionsRead(void)
{
    table[9] = 77;
#pragma acc data copy(seen)
    {
        struct sigaction former;
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = startSecondReader}, &former);
        mprotect(table, PAGE, PROT_NONE);
        readTable(NULL);
        sigaction(SIGSEGV, &former, NULL);
        pthread_join(secondReader, NULL);
    }
    CHECK(seen[0] == 77 && seen[1] == 77);
}

static int *newPinned(void)
{
    int *pinned;
    acc_init(acc_device_nvidia);
    CHECK(cuCtxSetCurrent(acc_get_current_cuda_context()) == CUDA_SUCCESS);
    CHECK(cuMemAllocHost((void **)&pinned, LARGE * sizeof *pinned) == CUDA_SUCCESS);
    fillRising(pinned, LARGE, 0);
    return pinned;
}

static void anUploadFollowsTheProgramsOwnDownload(void)
{
    int *pinned = newPinned(), *device = acc_malloc(sizeof *device), value = 7;
    acc_memcpy_to_device(device, &value, sizeof value);
    acc_create(pinned, sizeof value);
    CHECK(cuMemcpyDtoHAsync(pinned, (CUdeviceptr)device, sizeof value, acc_get_cuda_stream(6)) == CUDA_SUCCESS);
    acc_update_device_async(pinned, sizeof value, 6);
    acc_copyout(pinned, sizeof value);
    CHECK_EQUAL(pinned[0], 7);
}

static void anUploadFollowsADownloadToPinnedMemory(void)
{
    int *pinned = newPinned();
    for (int round = 0; round < 2; round++) {
        mark(round ? "pinned" : "other");
        acc_copyin_async(pinned, LARGE * sizeof *pinned, 1);
        add(pinned, LARGE, 1, 1);
        acc_update_self_async(pinned, sizeof *pinned, 1);
        acc_copyout_async(pinned, LARGE * sizeof *pinned, 1);
        mark("other");
    }
#pragma acc serial copy(pinned[0 : 1]) async(1)
    pinned[0] *= 10;
    acc_wait(1);
    CHECK(pinned[0] == 20 && pinned[1] == 3);
}

static void memoryRoutinesTakeTheirTurn(void)
{
    int sent = 5, received = 0, *device = acc_malloc(sizeof sent);
    acc_memcpy_to_device_async(device, &sent, sizeof sent, 1);
#pragma acc serial deviceptr(device) async(1)
    device[0]++;
    acc_memcpy_from_device_async(&received, device, sizeof sent, 1);
    acc_wait(1);
    CHECK_EQUAL(received, 6);
    acc_free(device);
}

/* Nothing but the stream orders the program's fill between the two kernels. */
static void checkOrderWith(CUstream stream, int queue)
{
    int values[COUNT] = {0};
#pragma acc data copy(values)
    {
        CUdeviceptr device = (CUdeviceptr)acc_deviceptr(values);
        add(values, COUNT, 1, queue);
        CHECK(cuMemsetD8Async(device, 0, sizeof *values, stream) == CUDA_SUCCESS);
        add(values, COUNT, 2, queue);
        acc_wait(queue);
        CHECK(cuMemsetD8Async(device + 2 * sizeof *values, 0, sizeof *values, stream) == CUDA_SUCCESS);
    }
    CHECK(values[0] == 2 && values[1] == 3 && values[2] == 0);
}

static void theProgramSharesTheStreams(void)
{
    CUcontext context;
    CUdevice device;
    CUstream own;
    checkOrderWith(NULL, acc_async_sync);
    checkOrderWith(NULL, 1);
    CHECK(cuCtxGetCurrent(&context) == CUDA_SUCCESS && context && context == acc_get_current_cuda_context());
    CHECK(cuCtxGetDevice(&device) == CUDA_SUCCESS && device == *(CUdevice *)acc_get_current_cuda_device());
    CHECK(acc_get_device_type() == acc_device_nvidia && acc_get_num_devices(acc_device_radeon) == 0);
    CHECK(acc_get_cuda_stream(1) && acc_get_cuda_stream(1) != acc_get_cuda_stream(2));
    CHECK(!acc_get_cuda_stream(acc_async_sync));
    checkOrderWith(acc_get_cuda_stream(1), 1);
    CHECK(cuStreamCreate(&own, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS);
    CHECK(acc_set_cuda_stream(4, own) == 1 && acc_get_cuda_stream(4) == own && acc_set_cuda_stream(4, NULL) == 0);
    checkOrderWith(own, 4);
}

int main(int argc, char **argv)
{
    beginGccChecks(argc, argv);
    RUN(twoQueuesRunBesideTheHost);
    RUN(waitsKeepTheOrder);
    RUN(storageOutlivesItsMapping);
    RUN(threadsShareWhatTheirRegionsRead);
    RUN(anUploadFollowsTheProgramsOwnDownload);
    RUN(anUploadFollowsADownloadToPinnedMemory);
    RUN(memoryRoutinesTakeTheirTurn);
    RUN(theProgramSharesTheStreams);
    return endChecks();
}
