/* Drives a GPU plugin through its table. Each vendor's interface.c adds its own cases to these. */
#ifndef GPU_INTERFACE_H
#define GPU_INTERFACE_H

#include "cause.h"
#include "support.h"

#include <ferry/plugin.h>

#define CHECK_OK(call) checkThat((call) == FERRY_OK, lastCause, __FILE__, __LINE__)

enum { BYTES = 1 << 16 };

#pragma omp declare target
int step = 3;
#pragma omp end declare target

/* Only puts a kernel in the images. */
void addStep(int *value)
{
#pragma omp target is_device_ptr(value)
    *value += step;
}

static const FerryPlugin *plugin;
static int deviceCount;
static FerryDevice *device;
static FerryQueue *queue;
static int *host, *onDevice;

static void failOnWarning(const char *attempt)
{
    checkThat(false, attempt, __FILE__, __LINE__);
}

static void ignoreDebug(const char *format, ...)
{
    (void)format;
}

static void uploadRising(void)
{
    fillRising(host, BYTES / sizeof(int), 0);
    CHECK_OK(plugin->copyToDevice(queue, &(FerryCopy){onDevice, host, BYTES, 1, 0, 0}));
    CHECK_OK(plugin->waitQueue(queue));
}

static void download(FerryQueue *through, const int *from)
{
    CHECK_OK(plugin->copyFromDevice(through, &(FerryCopy){host, from, BYTES, 1, 0, 0}));
    CHECK_OK(plugin->waitQueue(through));
}

static void copiesRowsAtOddPitches(void)
{
    uploadRising();
    CHECK_OK(plugin->copyToDevice(queue, &(FerryCopy){onDevice + 1000, host + 1, 4, 100, 28, 4}));
    CHECK_OK(plugin->copyBetween(queue, device, &(FerryCopy){onDevice + 3000, onDevice + 1000, 8, 100, 12, 28}));
    CHECK_OK(plugin->copyFromDevice(queue, &(FerryCopy){host + 5000, onDevice + 3000, 4, 300, 8, 4}));
    CHECK_OK(plugin->waitQueue(queue));
    for (int row = 0; row < 100; row++) {
        const int *got = host + 5000 + 6 * row;
        CHECK(got[0] == 1 + row && got[2] == 1001 + 7 * row && got[4] == 3002 + 3 * row && got[1] == 5001 + 6 * row);
    }
}

/* Up to strided rows, across to rows of another pitch, and down again; the gaps must stay as they were. */
static void checkNarrowRows(char *staging, char *area, size_t width, size_t offset)
{
    enum { ROWS = 5001, HALF = ROWS * 80 };
    for (size_t i = 0; i < ROWS * width; i++)
        staging[i] = (char)(i % 251);
    CHECK_OK(plugin->fill(queue, area, 0xFF, 2 * HALF));
    CHECK_OK(plugin->copyToDevice(queue, &(FerryCopy){area + offset, staging, width, ROWS, 72, width}));
    CHECK_OK(plugin->copyBetween(queue, device, &(FerryCopy){area + HALF, area + offset, width, ROWS, 80, 72}));
    CHECK_OK(plugin->copyFromDevice(queue, &(FerryCopy){staging + HALF, area + HALF, width, ROWS, width, 80}));
    CHECK_OK(plugin->waitQueue(queue));
    CHECK(memcmp(staging, staging + HALF, ROWS * width) == 0);
    CHECK_OK(plugin->copyFromDevice(queue, &(FerryCopy){staging, area, HALF, 1, 0, 0}));
    CHECK_OK(plugin->waitQueue(queue));
    for (size_t i = offset; i < HALF; i++) {
        size_t row = (i - offset) / 72, column = (i - offset) % 72;
        CHECK_EQUAL((unsigned char)staging[i], row < ROWS && column < width ? (row * width + column) % 251 : 0xFF);
    }
}

static void copiesManyNarrowRows(void)
{
    enum { SIZE = 1 << 20 };
    char *registered = malloc(SIZE), *area;
    CHECK_OK(plugin->lockHost(device, registered, SIZE));
    CHECK_OK(plugin->allocate(device, FERRY_MEMORY_DEVICE, SIZE, (void **)&area));
    const size_t shapes[][2] = {{8, 0}, {32, 8}, {8, 4}, {12, 0}, {3, 1}, {64, 1}};
    mark("narrow");
    for (int i = 0; i < LENGTH(shapes); i++)
        checkNarrowRows(registered, area, shapes[i][0], shapes[i][1]);
    mark("other");
    CHECK_OK(plugin->unlockHost(device, registered));
    free(registered);
}

static void copiesRowsThatTheDriverCannot(void)
{
    const size_t pitch = (1ULL << 31) + 4;
    char *wide;
    uploadRising();
    CHECK_OK(plugin->allocate(device, FERRY_MEMORY_DEVICE, pitch + 4, (void **)&wide));
    CHECK_OK(plugin->copyToDevice(queue, &(FerryCopy){wide, host + 7, 4, 2, pitch, 4}));
    CHECK_OK(plugin->copyBetween(queue, device, &(FerryCopy){onDevice, wide + pitch, 4, 3, 4, 0}));
    download(queue, onDevice);
    CHECK(host[0] == 8 && host[2] == 8 && host[3] == 3);
    CHECK_OK(plugin->release(device, FERRY_MEMORY_DEVICE, wide, pitch + 4));
}

static void copiesRowsToAPeer(void)
{
    if (deviceCount < 2)
        return;
    FerryDevice *peer;
    FerryQueue *peerQueue;
    int *onPeer;
    CHECK_OK(plugin->openDevice(1, &(FerryDeviceSettings){.number = 1}, &peer));
    CHECK_OK(plugin->createQueue(peer, &peerQueue));
    CHECK_OK(plugin->allocate(peer, FERRY_MEMORY_DEVICE, BYTES, (void **)&onPeer));
    uploadRising();
    CHECK_OK(plugin->copyBetween(queue, peer, &(FerryCopy){onPeer, onDevice, 4, 100, 4, 40}));
    CHECK_OK(plugin->waitQueue(queue));
    download(peerQueue, onPeer);
    CHECK(host[0] == 0 && host[99] == 990);
}

static void eventsOrderQueuesAndMeasureTime(void)
{
    FerryQueue *other;
    FerryEvent *before, *after;
    uint64_t nanoseconds = 0;
    CHECK_OK(plugin->createQueue(device, &other));
    CHECK_OK(plugin->createEvent(device, true, &before));
    CHECK_OK(plugin->createEvent(device, true, &after));
    CHECK_OK(plugin->recordEvent(queue, before));
    CHECK_OK(plugin->fill(queue, onDevice, 7, BYTES));
    CHECK_OK(plugin->recordEvent(queue, after));
    CHECK_OK(plugin->queueAfterEvent(other, after));
    CHECK_OK(plugin->copyFromDevice(other, &(FerryCopy){host, onDevice, BYTES, 1, 0, 0}));
    FerryStatus status;
    while ((status = plugin->pollQueue(other)) == FERRY_NOT_READY)
        continue;
    CHECK_OK(status);
    CHECK_EQUAL(host[BYTES / sizeof(int) - 1], 0x07070707);
    CHECK_OK(plugin->waitEvent(after));
    CHECK_OK(plugin->measureEvents(before, after, &nanoseconds));
    CHECK(nanoseconds > 0);
}

static void knowsWhatIsPinned(void)
{
    char *own = malloc(BYTES);
    CHECK(plugin->isPinned(device, host + 1, BYTES - 4) && !plugin->isPinned(device, host + 1, BYTES));
    CHECK(!plugin->isPinned(device, own, 1) && !plugin->isPinned(device, onDevice, 1));
    CHECK_OK(plugin->lockHost(device, own + 100, 5000));
    CHECK(plugin->isPinned(device, own + 100, 5000) && !plugin->isPinned(device, own + 99, 2));
    CHECK(!plugin->isPinned(device, own + 100, 5001));
    CHECK_OK(plugin->unlockHost(device, own + 100));
    CHECK(!plugin->isPinned(device, own + 100, 1));
    free(own);
}

static void startPlugin(void)
{
    static const FerryCore core = {recordCause, ignoreDebug, failOnWarning};
    void *library = dlopen(getenv("TEST_PLUGIN"), RTLD_NOW);
    CHECK(library);
    plugin = ((const FerryPlugin *(*)(void))dlsym(library, "ferryPlugin"))();
    CHECK_OK(plugin->start(&core, &deviceCount));
    CHECK_OK(plugin->openDevice(0, &(FerryDeviceSettings){0}, &device));
    CHECK_OK(plugin->createQueue(device, &queue));
    CHECK_OK(plugin->allocate(device, FERRY_MEMORY_PINNED, BYTES, (void **)&host));
    CHECK_OK(plugin->allocate(device, FERRY_MEMORY_DEVICE, BYTES, (void **)&onDevice));
}

static void runCommonCases(void)
{
    RUN(copiesRowsAtOddPitches);
    RUN(copiesManyNarrowRows);
    RUN(copiesRowsThatTheDriverCannot);
    RUN(copiesRowsToAPeer);
    RUN(eventsOrderQueuesAndMeasureTime);
    RUN(knowsWhatIsPinned);
}

#endif
