/* The copy and fill routines, each beside the plain C that bounds it. */
#include "routines.h"
#include "workload.h"

#include <stdlib.h>
#include <string.h>

enum { SOURCE_BYTE = 0x5a };

typedef struct {
    int device;
    unsigned char *bytes;
} Buffer;

static Buffer source, target;
static size_t size;
/* A rectangular copy moves the left half of a square of doubles. */
static size_t side;
static bool isRectangular;

static int host(void)
{
    return omp_get_initial_device();
}

static Buffer createBuffer(int device, int value)
{
    Buffer buffer = {device, omp_target_alloc(size, device)};
    void *values = memset(allocateTouched(size), value, size);
    CHECK(buffer.bytes && omp_target_memcpy(buffer.bytes, values, size, 0, 0, device, host()) == 0);
    free(values);
    return buffer;
}

static void startBetween(long bytes, int from, int to)
{
    size = bytes;
    source = createBuffer(from, SOURCE_BYTE);
    target = createBuffer(to, 0);
    for (side = 1; side * side * sizeof(double) < size;)
        side *= 2;
    isRectangular = false;
}

static void startToDevice(long bytes)
{
    startBetween(bytes, host(), 0);
}

static void startAcrossDevices(long bytes)
{
    NEED(omp_get_num_devices() > 1);
    startBetween(bytes, 0, 1);
}

static void startOnHost(long bytes)
{
    startBetween(bytes, host(), host());
}

static void finishCopy(long runs)
{
    (void)runs;
    unsigned char *seen = allocateTouched(size);
    CHECK(omp_target_memcpy(seen, target.bytes, size, 0, 0, host(), target.device) == 0);
    for (size_t i = 0; i < size; i++)
        CHECK(seen[i] == (isRectangular && (i / sizeof(double) & side / 2) ? 0 : SOURCE_BYTE));
    free(seen);
    omp_target_free(source.bytes, source.device);
    omp_target_free(target.bytes, target.device);
}

static void runCopy(long count)
{
    for (long i = 0; i < count; i++)
        CHECK(omp_target_memcpy(target.bytes, source.bytes, size, 0, 0, target.device, source.device) == 0);
}

static void runPlainCopy(long count)
{
    for (long i = 0; i < count; i++)
        keepStores(memcpy(target.bytes, source.bytes, size));
}

static void runAsync(long count)
{
    NEED(omp_target_memcpy_async);
    for (long i = 0; i < count; i++) {
        CHECK(omp_target_memcpy_async(target.bytes, source.bytes, size, 0, 0, target.device, source.device, 0, 0) == 0);
#pragma omp taskwait
    }
}

static void runPlainAsync(long count)
{
    unsigned char *to = target.bytes;
    const unsigned char *from = source.bytes;
    size_t bytes = size;
    for (long i = 0; i < count; i++) {
#pragma omp target nowait if (false)
        memcpy(to, from, bytes);
#pragma omp taskwait
    }
}

static void runRectangle(long count)
{
    const size_t volume[] = {side, side / 2};
    const size_t corner[] = {0, 0};
    const size_t shape[] = {side, side};
    isRectangular = true;
    for (long i = 0; i < count; i++)
        CHECK(omp_target_memcpy_rect(target.bytes, source.bytes, sizeof(double), 2, volume, corner, corner, shape,
                                     shape, target.device, source.device) == 0);
}

static void runPlainRectangle(long count)
{
    size_t rowBytes = side * sizeof(double);
    isRectangular = true;
    for (long i = 0; i < count; i++)
        for (size_t offset = 0; offset < size; offset += rowBytes)
            keepStores(memcpy(target.bytes + offset, source.bytes + offset, rowBytes / 2));
}

static void runFill(long count)
{
    NEED(omp_target_memset);
    for (long i = 0; i < count; i++)
        CHECK(omp_target_memset(target.bytes, SOURCE_BYTE, size, target.device) == target.bytes);
}

static void runPlainFill(long count)
{
    for (long i = 0; i < count; i++)
        keepStores(memset(target.bytes, SOURCE_BYTE, size));
}

/* Both sizes are squares of doubles. */
#define COPY(name, start, run) SMALL_AND_LARGE(name, start, run, finishCopy, 512, 8 * MIB)
WORKLOADS(COPY("memcpy", startToDevice, runCopy), COPY("across", startAcrossDevices, runCopy),
          COPY("bound-memcpy", startOnHost, runPlainCopy), COPY("async", startToDevice, runAsync),
          COPY("bound-async", startOnHost, runPlainAsync), COPY("rect", startToDevice, runRectangle),
          COPY("bound-rect", startOnHost, runPlainRectangle), COPY("memset", startToDevice, runFill),
          COPY("bound-memset", startOnHost, runPlainFill))
