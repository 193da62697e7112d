/* What every test program shares. main() starts with beginChecks(), then names its cases with RUN().
 * The program's first argument, if it has one, picks a single case. */
#ifndef CHECK_H
#define CHECK_H

#include <dlfcn.h>
#include <omp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) checkThat(!!(condition), #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(actual, expected) \
    checkEqual((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
#define RUN(testCase) runCase(testCase, #testCase)
#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

static const char *chosenCase;
static int casesRun;

static inline void checkThat(bool holds, const char *text, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    _Exit(1);
}

static inline void checkEqual(long long actual, long long expected, const char *text, const char *file, int line)
{
    if (actual == expected)
        return;
    fprintf(stderr, "%s:%d: failed: %s is %lld, not %lld\n", file, line, text, actual, expected);
    _Exit(1);
}

/* TEST_ANY_RUNTIME lets the same binary run on LLVM's runtime, for comparison. */
static inline void requireFerry(void)
{
    if (getenv("TEST_ANY_RUNTIME"))
        return;
    Dl_info registrar, ferry;
    CHECK(dladdr(dlsym(RTLD_DEFAULT, "__tgt_register_lib"), &registrar));
    CHECK(dladdr(dlsym(RTLD_DEFAULT, "ferry_version"), &ferry));
    CHECK(registrar.dli_fbase == ferry.dli_fbase);
}

static inline bool runsOnDevice(int device)
{
    int onDevice = 0;
#pragma omp target device(device) map(tofrom : onDevice)
    onDevice = !omp_is_initial_device();
    return onDevice;
}

#if defined(__NVPTX__) || defined(__AMDGPU__)
#define IS_GPU true
#else
#define IS_GPU false
#endif

/* False on a driver double too, which runs the x86-64 twin. */
static inline bool isOnGpu(void)
{
    bool isGpu = false;
#pragma omp target map(tofrom : isGpu)
    isGpu = IS_GPU;
    return isGpu;
}

static inline void beginChecks(int argc, char **argv)
{
    chosenCase = argc > 1 ? argv[1] : NULL;
    requireFerry();
    CHECK(runsOnDevice(omp_get_default_device()));
}

static inline void runCase(void (*testCase)(void), const char *name)
{
    if (chosenCase && strcmp(chosenCase, name) != 0)
        return;
    printf("%s\n", name);
    fflush(stdout);
    testCase();
    casesRun++;
}

static inline int endChecks(void)
{
    CHECK(casesRun > 0);
    return 0;
}

static inline bool isPresent(const void *host)
{
    return omp_target_is_present(host, omp_get_default_device());
}

/* The next three reach present data through a kernel, and change no mapping. */
static inline uintptr_t deviceAddressOf(const void *host)
{
    uintptr_t address = 0;
    const char *bytes = (const char *)host;
    CHECK(isPresent(host));
#pragma omp target map(from : address)
    address = (uintptr_t)bytes;
    return address;
}

static inline int readOnDevice(const int *host)
{
    int value = 0;
    CHECK(isPresent(host));
#pragma omp target map(from : value)
    value = *host;
    return value;
}

static inline void writeOnDevice(int *host, int value)
{
    CHECK(isPresent(host));
#pragma omp target
    *host = value;
}

/* The value of a present pointer's device copy. Kernels that follow a pointer prove little, because on
 * the CPU device a host pointer works too. */
static inline uintptr_t pointerOnDevice(const void *hostPointerAddress)
{
    uintptr_t value = 0;
    const uintptr_t *word = (const uintptr_t *)hostPointerAddress;
    CHECK(isPresent(word));
#pragma omp target map(from : value)
    value = *word;
    return value;
}

#define CHECK_ATTACHED(pointer) CHECK_EQUAL(pointerOnDevice(&(pointer)), deviceAddressOf(pointer))

static inline void fillRising(int *values, size_t count, int first)
{
    for (size_t i = 0; i < count; i++)
        values[i] = first + (int)i;
}

/* The caller frees the result. */
static inline int *newRising(size_t count, int first)
{
    int *values = (int *)malloc(count * sizeof(int));
    CHECK(values);
    fillRising(values, count, first);
    return values;
}

static inline bool isRising(const int *values, size_t count, int first)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] != first + (int)i)
            return false;
    return true;
}

#endif
