#include "report/recorder/contents.h"

#include "report/recorder/session.h"

#include <immintrin.h>
#include <xxh_x86dispatch.h>

#define PART_SIZE MIB

typedef struct {
    const char *bytes;
    size_t size;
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
    FETCH_ADD(job->sum, hashBytes(job->bytes + offset, minSize(PART_SIZE, job->size - offset), part));
}

static uint64_t hashRow(const char *bytes, size_t size)
{
    if (size <= PART_SIZE)
        return hashBytes(bytes, size, 0);
    Job job = {bytes, size, 0};
    core->shareWork(hashPart, &job, divideUp(size, PART_SIZE));
    return job.sum;
}

uint64_t hashContents(const Event *copy)
{
    uint64_t hash = 0;
    for (size_t row = 0; row < maxSize(copy->rows.count, 1); row++) {
        uint64_t rowHash = hashRow((const char *)copy->host + row * copy->rows.hostPitch, copy->size);
        hash = XXH3_64bits_withSeed(&rowHash, sizeof rowHash, hash);
    }
    return hash;
}
