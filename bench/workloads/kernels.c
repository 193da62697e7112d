/* Kernels whose speed is the device runtime's: BabelStream's five, and sums of every size. */
#include "sizes.h"
#include "workload.h"

#include <omp.h>

#define EACH _Pragma("omp target teams distribute parallel for is_device_ptr(a, b, c)")
#define ADD_UP _Pragma("omp target teams distribute parallel for is_device_ptr(a, b, c) reduction(+ : sum)")

/* Device memory, which a kernel that fell back to the host could not touch. */
static double *arrays;
static long arrayLength;

#define NAME_ARRAYS            \
    long length = arrayLength; \
    double *a = arrays, *b = a + length, *c = b + length

/* Each stream kernel leaves its own constant in c. */
static void start(long size)
{
    arrayLength = size;
    arrays = omp_target_alloc(3 * size * sizeof *arrays, omp_get_default_device());
    CHECK(arrays);
    NAME_ARRAYS;
    EACH for (long i = 0; i < length; i++) a[i] = 1, b[i] = 2, c[i] = 0;
}

static void finish(double expected)
{
    NAME_ARRAYS;
    double sum = 0;
    ADD_UP
    for (long i = 0; i < length; i++)
        sum += c[i] == expected;
    CHECK(sum == (double)length);
    omp_target_free(arrays, omp_get_default_device());
}

#define STREAM(name, value, expected)                            \
    static void run##name(long count)                            \
    {                                                            \
        NAME_ARRAYS;                                             \
        for (long run = 0; run < count; run++) {                 \
            EACH for (long i = 0; i < length; i++) c[i] = value; \
        }                                                        \
    }                                                            \
    static void finish##name(long runs)                          \
    {                                                            \
        (void)runs;                                              \
        finish(expected);                                        \
    }

STREAM(Copy, a[i], 1)
STREAM(Mul, STREAM_SCALE *b[i], 2 * STREAM_SCALE)
STREAM(Add, a[i] + b[i], 3)
STREAM(Triad, a[i] + STREAM_SCALE * b[i], 1 + 2 * STREAM_SCALE)

#define REDUCTION(name, value, each)             \
    static void run##name(long count)            \
    {                                            \
        NAME_ARRAYS;                             \
        for (long run = 0; run < count; run++) { \
            double sum = 0;                      \
            ADD_UP                               \
            for (long i = 0; i < length; i++)    \
                sum += value;                    \
            CHECK(sum == (double)length * each); \
        }                                        \
    }

REDUCTION(Dot, a[i] * b[i], 2)
REDUCTION(Sum, a[i], 1)

static void finishReduction(long runs)
{
    (void)runs;
    finish(0);
}

WORKLOADS({"stream-copy", start, runCopy, finishCopy, .size = STREAM_LENGTH},
          {"stream-mul", start, runMul, finishMul, .size = STREAM_LENGTH},
          {"stream-add", start, runAdd, finishAdd, .size = STREAM_LENGTH},
          {"stream-triad", start, runTriad, finishTriad, .size = STREAM_LENGTH},
          {"stream-dot", start, runDot, finishReduction, .size = STREAM_LENGTH},
          {"sum-1e3", start, runSum, finishReduction, .size = 1000},
          {"sum-1e4", start, runSum, finishReduction, .size = 10000},
          {"sum-1e5", start, runSum, finishReduction, .size = 100000},
          {"sum-1e6", start, runSum, finishReduction, .size = 1000000},
          {"sum-1e7", start, runSum, finishReduction, .size = 10000000},
          {"sum-1e8", start, runSum, finishReduction, .size = 100000000})
