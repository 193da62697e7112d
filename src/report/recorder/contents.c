#include "report/recorder/contents.h"

#include "device/device.h"
#include "report/recorder/session.h"

#include <immintrin.h>
#include <string.h>
#include <xxh_x86dispatch.h>

#define PART_SIZE MIB
#define READING_SIZE (16 * PART_SIZE)

static _Thread_local bool isReading;

typedef struct {
    const char *bytes;
    size_t size;
    size_t firstPart;
    uint64_t sum;
} Job;

static __attribute__((target("avx"))) void clearUpperHalves(void)
{
    _mm256_zeroupper();
}

/* xxHash returns with the upper halves of the vector registers in use, which can halve the speed of the
 * program's SSE code from then on. */
static uint64_t hashBytes(const char *bytes, size_t size, uint64_t seed)
{
    uint64_t hash = XXH3_64bits_withSeed(bytes, size, seed);
    if (__builtin_cpu_supports("avx"))
        clearUpperHalves();
    return hash;
}

/* The seed ties a part to its position, so the parts may be added in any order. */
static void hashPart(void *context, size_t part)
{
    Job *job = context;
    size_t offset = part * PART_SIZE;
    FETCH_ADD(job->sum, hashBytes(job->bytes + offset, minSize(PART_SIZE, job->size - offset), job->firstPart + part));
}

static uint64_t hashParts(const char *bytes, size_t size, size_t firstPart)
{
    if (size <= PART_SIZE)
        return hashBytes(bytes, size, firstPart);
    Job job = {bytes, size, firstPart, 0};
    core->shareWork(hashPart, &job, divideUp(size, PART_SIZE));
    return job.sum;
}

static uint64_t hashRowOfGpu(Device *device, uintptr_t row, size_t size)
{
    char *bytes = resizeArray(NULL, minSize(size, READING_SIZE), 1);
    uint64_t sum = 0;
    isReading = true;
    for (size_t offset = 0; offset < size; offset += READING_SIZE) {
        Section piece = {(uintptr_t)bytes, row + offset, minSize(size - offset, READING_SIZE), 0, {{0}}};
        if (core->copySection(NULL, device, &piece) == FERRY_OK)
            sum += hashParts(bytes, piece.elementSize, offset / PART_SIZE);
    }
    isReading = false;
    free(bytes);
    return sum;
}

/* `gpu` is null if the host can address the rows. */
static uint64_t hashRows(const Event *event, Device *gpu, uintptr_t first, size_t pitch)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < maxSize(event->rows.count, 1); at++) {
        uintptr_t row = first + at * pitch;
        uint64_t rowHash = gpu ? hashRowOfGpu(gpu, row, event->size) : hashParts((const char *)row, event->size, 0);
        hash = XXH3_64bits_withSeed(&rowHash, sizeof rowHash, hash);
    }
    return hash;
}

uint64_t hashHostSide(const Event *event)
{
    return hashRows(event, NULL, event->host, event->rows.hostPitch);
}

uint64_t hashDeviceSide(const Event *event)
{
    Device *gpu = event->device->info.hostAddressable ? NULL : event->device;
    return hashRows(event, gpu, event->deviceAddress, event->rows.devicePitch);
}

bool isReadingDevice(void)
{
    return isReading;
}

bool areSidesEqual(const Event *copy)
{
    for (size_t row = 0; row < maxSize(copy->rows.count, 1); row++)
        if (memcmp((const char *)copy->host + row * copy->rows.hostPitch,
                   (const char *)copy->deviceAddress + row * copy->rows.devicePitch, copy->size) != 0)
            return false;
    return true;
}
