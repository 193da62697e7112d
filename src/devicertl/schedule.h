/* How a loop is split, for every width of loop variable and every device.
 *
 * Iterations are numbered from 0, and a loop is known by the number of its last one, so that a loop
 * over all 2^64 values needs no wider type. Everything is inline: for a 32-bit loop the optimiser
 * narrows the arithmetic again. */
#ifndef FERRY_DEVICERTL_SCHEDULE_H
#define FERRY_DEVICERTL_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

/* A schedule may also carry the monotonic or nonmonotonic bit, and every one here is monotonic. */
enum {
    SCHEDULE_STATIC_CHUNKED = 33,
    SCHEDULE_STATIC = 34,
    SCHEDULE_DYNAMIC = 35,
    SCHEDULE_GUIDED = 36,
    SCHEDULE_RUNTIME = 37,
    SCHEDULE_AUTO = 38,
    SCHEDULE_ORDERED = 32, /* added to any of the above */
    SCHEDULE_DISTRIBUTE_CHUNKED = 91,
    SCHEDULE_DISTRIBUTE = 92,
    SCHEDULE_ACROSS_TEAMS = 93, /* clang 23: one loop over the threads of all teams */
    SCHEDULE_KIND_MASK = 0xffff,
};

/* The values are widened to 64 bits as their type says; the arithmetic on them wraps. */
typedef struct {
    uint64_t lower;
    int64_t step;
    uint64_t last;
    bool isEmpty;
} Loop;

/* Iterations `first` to `last`. Neither means anything if it is empty. */
typedef struct {
    uint64_t first;
    uint64_t last;
    bool isEmpty;
} Chunk;

/* A worker's part of a static schedule: a chunk, repeated every `stride` iterations unless that is 0. */
typedef struct {
    Chunk chunk;
    uint64_t stride;
    bool hasLast;
} Share;

typedef struct {
    uint64_t count;
    uint64_t index;
} Worker;

typedef enum { SPLIT_EVENLY, SPLIT_IN_CHUNKS, SPLIT_GUIDED } Split;

typedef struct {
    Split split;
    uint64_t chunkSize; /* at least 1 */
    uint64_t workers;
} Schedule;

INLINE uint64_t smallerOf(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

INLINE uint64_t largerOf(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

INLINE uint64_t saturatingProduct(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

INLINE uint64_t magnitudeOf(int64_t step)
{
    return step > 0 ? (uint64_t)step : -(uint64_t)step;
}

INLINE Loop loopBetween(uint64_t lower, uint64_t upper, int64_t step, bool isEmpty, unsigned typeSize)
{
    uint64_t distance = (step > 0 ? upper - lower : lower - upper) & UINT64_MAX >> (64 - 8 * typeSize);
    return (Loop){lower, step, distance / magnitudeOf(step), isEmpty};
}

/* Both bounds are inclusive, and are compared in their own type. */
#define LOOP_BETWEEN(lower, upper, step) \
    loopBetween(lower, upper, step, (step) > 0 ? (lower) > (upper) : (lower) < (upper), sizeof(lower))

INLINE uint64_t valueAt(Loop loop, uint64_t iteration)
{
    return loop.lower + iteration * (uint64_t)loop.step;
}

INLINE Chunk chunkFrom(uint64_t last, uint64_t first, uint64_t size)
{
    return (Chunk){first, first + smallerOf(size - 1, last - first), first > last};
}

/* One chunk for each worker; sizes differ by at most one, and the longer ones come first. */
INLINE Chunk evenChunk(uint64_t last, Worker worker)
{
    uint64_t shortSize = last / worker.count;
    uint64_t lastLong = last - shortSize * worker.count;
    uint64_t first = worker.index * shortSize + smallerOf(worker.index, lastLong + 1);
    return (Chunk){first, first + shortSize - (worker.index > lastLong), worker.index > last};
}

INLINE Chunk fixedChunk(uint64_t last, uint64_t size, uint64_t index)
{
    uint64_t first;
    bool isPastTheType = __builtin_mul_overflow(index, size, &first);
    Chunk chunk = chunkFrom(last, first, size);
    chunk.isEmpty |= isPastTheType;
    return chunk;
}

/* Each round of one chunk per worker takes half of what is left. A chunk then follows from its index
 * alone, so handing one out costs a single atomic increment. */
INLINE Chunk guidedChunk(uint64_t last, Schedule schedule, uint64_t index)
{
    for (uint64_t done = 0;; index -= schedule.workers) {
        uint64_t size = (last - done) / (2 * schedule.workers);
        if (size <= schedule.chunkSize || index < schedule.workers) {
            Chunk chunk = fixedChunk(last - done, largerOf(size, schedule.chunkSize), index);
            return (Chunk){done + chunk.first, done + chunk.last, chunk.isEmpty};
        }
        done += size * schedule.workers;
    }
}

/* The chunks come in the loop's order, and all after the first empty one are empty. */
INLINE Chunk chunkAt(uint64_t last, Schedule schedule, uint64_t index)
{
    if (schedule.split == SPLIT_IN_CHUNKS)
        return fixedChunk(last, schedule.chunkSize, index);
    if (schedule.split == SPLIT_GUIDED)
        return guidedChunk(last, schedule, index);
    return index < schedule.workers ? evenChunk(last, (Worker){schedule.workers, index}) : (Chunk){.isEmpty = true};
}

INLINE Share shareOfOneChunk(uint64_t last, Chunk chunk)
{
    return (Share){chunk, 0, !chunk.isEmpty && chunk.last == last};
}

INLINE Share shareEvenly(uint64_t last, Worker worker)
{
    return shareOfOneChunk(last, evenChunk(last, worker));
}

/* One chunk for each of fewer than 2^32 workers, starting at multiples of `alignment`, a power of two.
 * The size need not be exact, which saves a GPU its costly 64-bit division. */
INLINE Share shareAligned(uint64_t last, uint64_t alignment, Worker worker)
{
    unsigned scale = 32 - __builtin_clzll(last | UINT32_MAX);
    uint64_t span = (uint64_t)((uint32_t)(last >> scale) / (uint32_t)worker.count) << scale;
    span |= ((1ull << scale) - 1) | (alignment - 1);
    uint64_t first;
    bool isPastTheType = __builtin_mul_overflow(worker.index, span + 1, &first);
    return shareOfOneChunk(last, (Chunk){first, first + smallerOf(span, last - first), isPastTheType || first > last});
}

INLINE Share shareInChunks(uint64_t last, uint64_t size, Worker worker)
{
    Chunk chunk = fixedChunk(last, size, worker.index);
    uint64_t stride;
    bool repeats = !__builtin_mul_overflow(size, worker.count, &stride) && stride <= last - chunk.first;
    return (Share){chunk, repeats && !chunk.isEmpty ? stride : 0, last / size % worker.count == worker.index};
}

/* flang's loops give a chunk size of 0 where the runtime may choose. */
INLINE Share shareAsAsked(uint64_t last, uint64_t chunkSize, Worker worker)
{
    return chunkSize ? shareInChunks(last, chunkSize, worker) : shareEvenly(last, worker);
}

/* Gives false, with the chunk unchanged, if it was the share's last. */
INLINE bool advanceShare(Share *share, uint64_t last)
{
    if (share->stride == 0 || share->stride > last - share->chunk.first)
        return false;
    uint64_t size = share->chunk.last - share->chunk.first + 1;
    share->chunk = chunkFrom(last, share->chunk.first + share->stride, size);
    return true;
}

/* The suffix of each entry point, the type of its loop variable and that of its step. */
#define FOR_EACH_LOOP_TYPE(X) \
    X(4, int32_t, int32_t)    \
    X(4u, uint32_t, int32_t)  \
    X(8, int64_t, int64_t)    \
    X(8u, uint64_t, int64_t)

#endif
