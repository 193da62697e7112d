/* A region with very many arguments, and a program with very many regions. */
#include "counters.h"

// clang-format off
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define HUNDRED(X, n) TEN(X, n##0) TEN(X, n##1) TEN(X, n##2) TEN(X, n##3) TEN(X, n##4) \
                      TEN(X, n##5) TEN(X, n##6) TEN(X, n##7) TEN(X, n##8) TEN(X, n##9)
#define ARGUMENTS(X) HUNDRED(X, 1) HUNDRED(X, 2)
#define KERNELS(X) HUNDRED(X, 1) HUNDRED(X, 2) HUNDRED(X, 3) HUNDRED(X, 4) HUNDRED(X, 5)
// clang-format on

enum { ARGUMENT_LENGTH = 4 };

#define DEFINE_ARGUMENT(n) static long argument##n[ARGUMENT_LENGTH];
#define NAME_ARGUMENT(n) argument##n,
#define USE_ARGUMENT(n) argument##n[0]++;
ARGUMENTS(DEFINE_ARGUMENT)
static long *const arguments[] = {ARGUMENTS(NAME_ARGUMENT)};

static void startArguments(long count)
{
    for (long i = 0; i < count; i++) {
        long *values = arguments[i];
#pragma omp target enter data map(to : values[0 : ARGUMENT_LENGTH])
    }
}

static void runArguments(long count)
{
    for (long i = 0; i < count; i++) {
#pragma omp target
        {
            ARGUMENTS(USE_ARGUMENT)
        }
    }
}

static void finishArguments(long runs)
{
    for (size_t i = 0; i < LENGTH(arguments); i++) {
        long *values = arguments[i];
        CHECK(values[0] == 0);
#pragma omp target exit data map(from : values[0 : ARGUMENT_LENGTH])
        CHECK(values[0] == runs);
    }
}

#define DEFINE_KERNEL(n)                         \
    static void launch##n(long *values)          \
    {                                            \
        _Pragma("omp target") values[n - 100]++; \
    }
#define NAME_KERNEL(n) launch##n,
KERNELS(DEFINE_KERNEL)
static void (*const launchers[])(long *) = {KERNELS(NAME_KERNEL)};

static void runKernels(long count)
{
    for (long i = 0; i < count; i++)
        for (size_t k = 0; k < LENGTH(launchers); k++)
            launchers[k](counters);
}

WORKLOADS({"arguments-200", startArguments, runArguments, finishArguments, .size = LENGTH(arguments)},
          {"kernels", startCountersOnDevice, runKernels, finishCounters, .size = LENGTH(launchers),
           .units = LENGTH(launchers)})
