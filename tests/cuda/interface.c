/* Drives the plugin through its table, for the parts that few OpenMP programs reach. */
#include "../gpu/interface.h"

static void describesTheDevice(void)
{
    FerryDeviceInfo info;
    CHECK_OK(plugin->describeDevice(0, &info));
    CHECK(info.vendor == FERRY_VENDOR_NVIDIA && info.warpSize == 32 && info.maxThreadsPerBlock == 1024);
    CHECK(strcmp(info.architecture, "sm_90") == 0 && info.maxSharedBytes == 227 << 10 && info.memoryBytes > 0);
    CHECK(strstr(info.uid, "GPU-") == info.uid && strlen(info.uid) == 40 && info.uid[12] == '-');
}

static void launchesWithLargeSharedMemory(void)
{
    FerryImage image;
    FerryModule *module;
    FerryKernel *kernel;
    uint32_t maxThreads;
    void *variable;
    size_t size;
    int *managed;
    image.bytes = readImage(&image.size);
    CHECK_OK(plugin->checkImage(0, &image));
    CHECK_OK(plugin->loadImage(device, &image, &module));
    CHECK_OK(plugin->startModule(module, &(FerryModuleSettings){.deviceCount = deviceCount}));
    CHECK_EQUAL(plugin->findKernel(module, "absent", &kernel, &maxThreads), FERRY_NOT_FOUND);
    CHECK_EQUAL(plugin->findGlobal(module, "absent", &variable, &size), FERRY_NOT_FOUND);
    CHECK_OK(plugin->findKernel(module, kernelIn("addStep"), &kernel, &maxThreads));
    CHECK_OK(plugin->findGlobal(module, "step", &variable, &size));
    CHECK(maxThreads == 128 && size == sizeof step);
    CHECK_OK(plugin->allocate(device, FERRY_MEMORY_MANAGED, sizeof(int), (void **)&managed));
    *managed = 0;

    FerryLaunch launch = {(uint64_t[]){0, (uintptr_t)managed}, 2, .blocks = {1, 1, 1}, .threads = {128, 1, 1}};
    const uint32_t kilobytes[] = {0, 47, 48, 200, 64};
    for (int i = 0; i < LENGTH(kilobytes); i++) {
        launch.sharedBytes = kilobytes[i] << 10;
        CHECK_OK(plugin->launch(queue, kernel, &launch));
    }
    launch.sharedBytes = 228 << 10;
    CHECK(plugin->launch(queue, kernel, &launch) == FERRY_FAILED && strstr(lastCause, "dynamic shared memory"));
    CHECK_OK(plugin->waitQueue(queue));
    CHECK_EQUAL(*managed, 3 * LENGTH(kilobytes));
    CHECK_OK(plugin->release(device, FERRY_MEMORY_MANAGED, managed, sizeof(int)));
    CHECK_OK(plugin->stopModule(module));
    CHECK_OK(plugin->unloadImage(module));
}

static void reportsExhaustion(void)
{
    void *address;
    CHECK_EQUAL(plugin->allocate(device, FERRY_MEMORY_DEVICE, 1ULL << 44, &address), FERRY_OUT_OF_MEMORY);
    CHECK(strstr(lastCause, "CUDA_ERROR_OUT_OF_MEMORY"));
}

static void checkShutDown(void)
{
    CHECK_EQUAL(plugin->waitQueue(queue), FERRY_SHUT_DOWN);
}

int main(void)
{
    atexit(checkShutDown);
    startPlugin();
    RUN(describesTheDevice);
    runCommonCases();
    RUN(launchesWithLargeSharedMemory);
    RUN(reportsExhaustion);
    return endChecks();
}
