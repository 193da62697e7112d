/* Drives the plugin through its table, for the parts that few OpenMP programs reach. */
#include "../gpu/interface.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

typedef struct {
    FerryModule *module;
    FerryKernel *kernel;
} Loaded;

static Loaded loadOwnImage(void)
{
    Loaded loaded;
    FerryImage image;
    uint32_t maxThreads;
    image.bytes = readImage(&image.size);
    CHECK_OK(plugin->checkImage(0, &image));
    CHECK_OK(plugin->loadImage(device, &image, &loaded.module));
    CHECK_OK(plugin->startModule(loaded.module, &(FerryModuleSettings){.deviceCount = deviceCount}));
    CHECK_OK(plugin->findKernel(loaded.module, getenv("TEST_KERNEL"), &loaded.kernel, &maxThreads));
    CHECK_EQUAL(maxThreads, 1024);
    return loaded;
}

static void unload(Loaded loaded)
{
    CHECK_OK(plugin->stopModule(loaded.module));
    CHECK_OK(plugin->unloadImage(loaded.module));
}

static void queueAddStep(FerryQueue *into, Loaded loaded, int *value)
{
    FerryLaunch launch = {(uint64_t[]){0, (uintptr_t)value}, 2, .blocks = {1, 1, 1}, .threads = {256, 1, 1}};
    CHECK_OK(plugin->launch(into, loaded.kernel, &launch));
}

static void describesTheDevice(void)
{
    FerryDeviceInfo info, other;
    CHECK_OK(plugin->describeDevice(0, &info));
    CHECK_OK(plugin->describeDevice(1, &other));
    CHECK(info.vendor == FERRY_VENDOR_AMD && info.warpSize == 64 && info.maxThreadsPerUnit == 2048);
    CHECK(strcmp(info.architecture, "gfx90a:sramecc+:xnack-") == 0 && !info.readsHostMemory);
    CHECK(info.maxSharedBytes == 65536 && info.clockHertz == 25000000 && info.memoryBytes == 4ULL << 30);
    CHECK((uint64_t)info.maxBlocks * info.maxThreadsPerBlock <= UINT32_MAX && strcmp(info.uid, other.uid) != 0);
}

static void findsVariablesAndSuppliesAHeap(void)
{
    Loaded loaded = loadOwnImage();
    void *address;
    size_t size;
    uint32_t maxThreads;
    CHECK_EQUAL(plugin->findKernel(loaded.module, "step", &loaded.kernel, &maxThreads), FERRY_NOT_FOUND);
    CHECK_EQUAL(plugin->findGlobal(loaded.module, "absent", &address, &size), FERRY_NOT_FOUND);
    CHECK_OK(plugin->findGlobal(loaded.module, "__omp_rtl_device_memory_pool", &address, &size));
    CHECK_OK(plugin->copyFromDevice(queue, &(FerryCopy){host, address, size, 1, 0, 0}));
    CHECK_OK(plugin->waitQueue(queue));
    const uint64_t *heap = (const uint64_t *)host;
    CHECK(size == 16 && heap[1] == 256 << 20);
    CHECK_OK(plugin->fill(queue, (char *)heap[0] + heap[1] - 1, 0, 1));
    CHECK_OK(plugin->waitQueue(queue));
    unload(loaded);
}

static void expectRefusal(Loaded loaded, FerryLaunch launch, const char *cause)
{
    launch.arguments = (uint64_t[]){0, (uintptr_t)onDevice, 0};
    CHECK_EQUAL(plugin->launch(queue, loaded.kernel, &launch), FERRY_FAILED);
    checkThat(strstr(lastCause, cause) && strstr(lastCause, "addStep"), lastCause, __FILE__, __LINE__);
}

static void refusesPacketsThatWouldStopTheQueue(void)
{
    Loaded loaded = loadOwnImage();
    expectRefusal(loaded, (FerryLaunch){NULL, 3, .blocks = {1, 1, 1}, .threads = {1, 1, 1}}, "takes 2 arguments");
    expectRefusal(loaded, (FerryLaunch){NULL, 2, .blocks = {1, 1, 1}, .threads = {64, 2, 9}}, "1024 threads");
    expectRefusal(loaded, (FerryLaunch){NULL, 2, .blocks = {1, 0, 1}, .threads = {1, 1, 1}}, "0 blocks");
    expectRefusal(loaded, (FerryLaunch){NULL, 2, .blocks = {1 << 24, 1, 1}, .threads = {256, 1, 1}}, "16777216 blocks");
    expectRefusal(loaded, (FerryLaunch){NULL, 2, .blocks = {1, 1, 1}, .threads = {1, 1, 1}, 65537}, "shared memory");
    unload(loaded);
}

/* Far more queues than the hardware has, more packets than a ring holds, and more work than a queue holds. */
static void queuesKeepTheirOrderWhenFull(void)
{
    enum { QUEUES = 30, ROUNDS = 70 };
    FerryQueue *queues[QUEUES];
    Loaded loaded = loadOwnImage();
    uploadRising();
    for (int i = 0; i < QUEUES; i++)
        CHECK_OK(plugin->createQueue(device, &queues[i]));
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < QUEUES; i++) {
            int *cell = onDevice + i * (ROUNDS + 1) + round;
            queueAddStep(queues[i], loaded, cell);
            CHECK_OK(plugin->copyBetween(queues[i], device, &(FerryCopy){cell + 1, cell, sizeof *cell, 1, 0, 0}));
        }
    }
    for (int i = QUEUES - 1; i >= 0; i--)
        CHECK_OK(plugin->waitQueue(queues[i]));
    download(queue, onDevice);
    for (int i = 0; i < QUEUES; i++)
        CHECK_EQUAL(host[i * (ROUNDS + 1) + ROUNDS], i * (ROUNDS + 1) + ROUNDS * step);
    unload(loaded);
}

/* The first queue drains, and takes new signals, while the second has yet to read the event's. */
static void awaitedSignalsAreNotReused(void)
{
    FerryQueue *other;
    FerryEvent *event;
    Loaded loaded = loadOwnImage();
    CHECK_OK(plugin->createQueue(device, &other));
    CHECK_OK(plugin->createEvent(device, false, &event));
    uploadRising();
    queueAddStep(queue, loaded, onDevice);
    CHECK_OK(plugin->recordEvent(queue, event));
    CHECK_OK(plugin->queueAfterEvent(other, event));
    queueAddStep(other, loaded, onDevice);
    for (int i = 0; i < 3; i++) {
        CHECK_OK(plugin->waitQueue(queue));
        CHECK_OK(plugin->recordEvent(queue, event));
        queueAddStep(queue, loaded, onDevice + 1);
    }
    CHECK_OK(plugin->waitQueue(other));
    download(queue, onDevice);
    CHECK(host[0] == 2 * step && host[1] == 1 + 3 * step);
    unload(loaded);
}

static void fillsAnyRange(void)
{
    const size_t sizes[] = {0, 1, 4096, 4097, 9002};
    const unsigned char *bytes = (const unsigned char *)host;
    for (size_t start = 0; start < 4; start++) {
        for (int i = 0; i < LENGTH(sizes); i++) {
            CHECK_OK(plugin->fill(queue, onDevice, 0, BYTES));
            CHECK_OK(plugin->fill(queue, (char *)onDevice + start, 0xC3, sizes[i]));
            download(queue, onDevice);
            for (size_t at = 0; at < 10000; at++)
                CHECK_EQUAL(bytes[at], at >= start && at < start + sizes[i] ? 0xC3 : 0);
        }
    }
}

static void copiesMemoryThatAnotherLibraryLocked(void)
{
    int *own = newRising(100, 500);
    void *alias;
    CHECK_EQUAL(hsa_amd_memory_lock(own, 100 * sizeof *own, NULL, 0, &alias), HSA_STATUS_SUCCESS);
    CHECK(plugin->isPinned(device, own + 1, 99 * sizeof *own) && !plugin->isPinned(device, own + 1, 100 * sizeof *own));
    CHECK_OK(plugin->copyToDevice(queue, &(FerryCopy){onDevice, own + 1, 99 * sizeof *own, 1, 0, 0}));
    download(queue, onDevice);
    CHECK(isRising(host, 99, 501));
    CHECK_EQUAL(hsa_amd_memory_unlock(own), HSA_STATUS_SUCCESS);
    CHECK(!plugin->isPinned(device, own, 1));
    free(own);
}

static void waitsForTheProgramsOwnPackets(void)
{
    FerryQueue *lent;
    FerryNativeHandles handles;
    hsa_signal_t done;
    CHECK_OK(plugin->createQueue(device, &lent));
    plugin->getNativeHandles(device, lent, &handles);
    CHECK_EQUAL(hsa_signal_create(1, 1, handles.device, &done), HSA_STATUS_SUCCESS);
    hsa_queue_t *ring = handles.queue;
    uint64_t index = hsa_queue_add_write_index_relaxed(ring, 1);
    while (index - hsa_queue_load_read_index_scacquire(ring) >= ring->size)
        continue;
    ((hsa_barrier_and_packet_t *)ring->base_address)[index % ring->size] =
        (hsa_barrier_and_packet_t){.header = HSA_PACKET_TYPE_BARRIER_AND, .completion_signal = done};
    hsa_signal_store_screlease(ring->doorbell_signal, (hsa_signal_value_t)index);
    CHECK_OK(plugin->waitQueue(lent));
    CHECK_EQUAL(hsa_signal_load_scacquire(done), 0);
}

static void reportsExhaustion(void)
{
    void *address;
    CHECK_EQUAL(plugin->allocate(device, FERRY_MEMORY_DEVICE, 1ULL << 44, &address), FERRY_OUT_OF_MEMORY);
    CHECK_EQUAL(plugin->allocate(device, FERRY_MEMORY_DEVICE, 4ULL << 30, &address), FERRY_OUT_OF_MEMORY);
}

static void survivesDamagedMetadata(void)
{
    FerryImage image;
    unsigned char *bytes = (unsigned char *)readImage(&image.size);
    unsigned char *note = memmem(bytes, image.size, "AMDGPU\0", 8);
    uint32_t length;
    memcpy(&length, note - 8, sizeof length);
    image.bytes = bytes;
    int refusals = 0;
    unsigned seed = 1;
    for (int i = 0; i < 5000; i++) {
        unsigned char *place = note - 12 + rand_r(&seed) % (length + 20), before = *place;
        *place = (unsigned char)rand_r(&seed);
        refusals += plugin->checkImage(0, &image) != FERRY_OK;
        *place = before;
    }
    CHECK(refusals > 1000);
    CHECK_OK(plugin->checkImage(0, &image));
}

/* Prints the plugin's verdict on an image, for the test to judge. */
static int judgeImage(void)
{
    FerryImage image;
    image.bytes = readImage(&image.size);
    puts(plugin->checkImage(0, &image) == FERRY_OK ? "suits" : lastCause);
    return 0;
}

int main(int argc, char **argv)
{
    chosenCase = argc > 1 ? argv[1] : NULL;
    startPlugin();
    if (chosenCase && strcmp(chosenCase, "judgeImage") == 0)
        return judgeImage();
    RUN(describesTheDevice);
    runCommonCases();
    RUN(findsVariablesAndSuppliesAHeap);
    RUN(refusesPacketsThatWouldStopTheQueue);
    RUN(queuesKeepTheirOrderWhenFull);
    RUN(awaitedSignalsAreNotReused);
    RUN(fillsAnyRange);
    RUN(copiesMemoryThatAnotherLibraryLocked);
    RUN(waitsForTheProgramsOwnPackets);
    RUN(reportsExhaustion);
    RUN(survivesDamagedMetadata);
    return endChecks();
}
