#include "device/hostcopy.h"

#include "device/chunks.h"
#include "support/crew.h"

#include <emmintrin.h>

#define PAGE_BYTES (4 * KIB)
#define PART_SIZE (128 * KIB)
/* A larger target would not stay in the processor's cache, so it is written with stores that bypass the cache. */
#define STREAMING_MINIMUM (16 * MIB)

typedef struct {
    FerryCopy copy; /* a fill has no source */
    size_t rowsPerPart;
    uint8_t value;
    bool bypassesCache;
} Job;

/* If the target is a CPU device's memory, that can then use huge pages, which fault and copy faster. */
static void announceWrite(void *to, size_t size)
{
    ChunkCache *cache = LOAD(hostChunkCache);
    if (cache)
        announceDenseUse(cache, (Range){(uintptr_t)to, (uintptr_t)to + size});
}

static void copyAroundCache(char *to, const char *from, size_t size)
{
    size_t at = minSize(alignUp((uintptr_t)to, CACHE_LINE) - (uintptr_t)to, size);
    memcpy(to, from, at);
    for (; at + CACHE_LINE <= size; at += CACHE_LINE) {
#pragma GCC unroll 4
        for (size_t lane = at; lane < at + CACHE_LINE; lane += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + lane), _mm_loadu_si128((const __m128i *)(from + lane)));
    }
    _mm_sfence();
    memcpy(to + at, from + at, size - at);
}

static void doContiguousPart(void *context, size_t part)
{
    const Job *job = context;
    size_t offset = part * PART_SIZE;
    size_t size = minSize(PART_SIZE, job->copy.width - offset);
    char *to = (char *)job->copy.to + offset;
    if (!job->copy.from)
        memset(to, job->value, size);
    else if (job->bypassesCache)
        copyAroundCache(to, (const char *)job->copy.from + offset, size);
    else
        memcpy(to, (const char *)job->copy.from + offset, size);
}

void copyLarge(void *to, const void *from, size_t size, size_t totalSize)
{
    if (rangesOverlap((Range){(uintptr_t)to, (uintptr_t)to + size}, (Range){(uintptr_t)from, (uintptr_t)from + size})) {
        memmove(to, from, size);
        return;
    }
    announceWrite(to, size);
    Job job = {.copy = {.to = to, .from = from, .width = size}, .bypassesCache = totalSize >= STREAMING_MINIMUM};
    shareWork(doContiguousPart, &job, divideUp(size, PART_SIZE));
}

void fillBytes(void *to, uint8_t value, size_t size)
{
    if (size < 4 * SHARED_COPY_MINIMUM) {
        memset(to, value, size);
        return;
    }
    announceWrite(to, size);
    shareWork(doContiguousPart, &(Job){.copy = {.to = to, .width = size}, .value = value}, divideUp(size, PART_SIZE));
}

static ALWAYS_INLINE void copyRowsOfWidth(FerryCopy copy, size_t width)
{
    char *to = copy.to;
    const char *from = copy.from;
    for (size_t row = 0; row < copy.rows; row++, to += copy.toPitch, from += copy.fromPitch)
        memmove(to, from, width);
}

/* A constant width makes each row one load and one store. */
static void copyRowsAlone(FerryCopy copy)
{
    if (copy.width == 4)
        copyRowsOfWidth(copy, 4);
    else if (copy.width == 8)
        copyRowsOfWidth(copy, 8);
    else if (copy.width == 16)
        copyRowsOfWidth(copy, 16);
    else
        copyRowsOfWidth(copy, copy.width);
}

static void doRowsPart(void *context, size_t part)
{
    const Job *job = context;
    FerryCopy copy = job->copy;
    size_t first = part * job->rowsPerPart;
    copy.to = (char *)copy.to + first * copy.toPitch;
    copy.from = (const char *)copy.from + first * copy.fromPitch;
    copy.rows = minSize(job->rowsPerPart, copy.rows - first);
    copyRowsAlone(copy);
}

void copyRows(const FerryCopy *copy)
{
    if (copy->rows == 1) {
        copyBytes(copy->to, copy->from, copy->width);
    } else if (copy->rows * copy->width < SHARED_COPY_MINIMUM) {
        copyRowsAlone(*copy);
    } else {
        if (copy->toPitch < copy->width + PAGE_BYTES) /* so the rows skip no page */
            announceWrite(copy->to, (copy->rows - 1) * copy->toPitch + copy->width);
        Job job = {.copy = *copy, .rowsPerPart = divideUp(PART_SIZE, copy->width)};
        shareWork(doRowsPart, &job, divideUp(copy->rows, job.rowsPerPart));
    }
}
