/* A libcuda.so.1 that only takes time, about as much as an H100's, to show how much of the host's work a
 * program would wait for. It runs no kernel, and copies only if asked to; see docs/benchmarks.md. */
#include <cuda.h>
#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* Fitted to the Driver API column in docs/performance.md: 9 us for a kernel, 20 with two small copies. */
enum { CALL_NS = 3300, OPERATION_NS = 5700, QUERY_NS = 200, BYTES_PER_NS = 54, LARGEST_RESULT = 64 };
#define PINNED_SPACE ((size_t)4 << 30)

struct CUstream_st {
    uint64_t idleNs;
};

struct CUevent_st {
    uint64_t ns;
};

/* The benchmark looks for this. */
const int isPacedStandIn = 1;

static uint64_t kernelNs;
static bool movesBytes;
static char *pinned;
static size_t pinnedUsed;

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static CUresult spinUntil(uint64_t ns)
{
    while (now() < ns)
        continue;
    return CUDA_SUCCESS;
}

static CUresult enqueue(CUstream stream, uint64_t ns)
{
    uint64_t queued = now() + CALL_NS;
    if (stream)
        stream->idleNs = (queued > stream->idleNs ? queued : stream->idleNs) + OPERATION_NS + ns;
    return spinUntil(queued);
}

static void *reserve(size_t bytes)
{
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* Every sum is 1, so that a solver never converges and runs as many iterations as it is allowed. */
static void giveResult(void *host, size_t bytes)
{
    for (size_t at = 0; bytes <= LARGEST_RESULT && at < bytes / sizeof(double); at++)
        ((double *)host)[at] = 1;
}

#undef cuEventElapsedTime /* Ferry asks for the first version */

/* NOLINTBEGIN(misc-unused-parameters) */

CUresult cuInit(unsigned flags)
{
    const char *setting = getenv("PACED_KERNEL_NS");
    kernelNs = setting ? strtoull(setting, NULL, 0) : 0;
    pinned = reserve(PINNED_SPACE);
    movesBytes = getenv("PACED_COPIES") != NULL;
    return pinned == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device)
{
    snprintf(name, length, "paced stand-in");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    *uuid = (CUuuid){0};
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9, [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 132,   [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 2048,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = 1024,       [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = INT32_MAX};
    *value = values[attribute];
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    void *memory = reserve(bytes);
    *address = (CUdeviceptr)memory;
    return memory == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void **address, size_t bytes)
{
    size_t offset = __atomic_fetch_add(&pinnedUsed, (bytes | 0xfff) + 1, __ATOMIC_RELAXED);
    *address = pinned + offset;
    return offset + bytes <= PINNED_SPACE ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    *module = (CUmodule)image;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *names, void **values)
{
    return cuModuleLoadData(module, image);
}

/* It knows no memory. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **answers, CUdeviceptr pointer)
{
    return spinUntil(now() + QUERY_NS);
}

/* Only the variable that marks Ferry's device runtime, which changes how reductions are launched. */
CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)module;
    if (strcmp(name, "__ferry_deviceRuntime") != 0 || !memmem(image, image->e_shoff, name, strlen(name)))
        return CUDA_ERROR_NOT_FOUND;
    return cuMemAlloc(address, *bytes = 1);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    *function = (CUfunction)module;
    return strchr(name, '$') ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS; /* no constructors */
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocksX, unsigned blocksY, unsigned blocksZ, unsigned threadsX,
                        unsigned threadsY, unsigned threadsZ, unsigned sharedBytes, CUstream stream, void **parameters,
                        void **packed)
{
    char *const *arguments = packed ? packed[1] : NULL;
    for (size_t at = 0; packed && at < *(size_t *)packed[3] / sizeof *arguments; at++)
        if ((uintptr_t)arguments[at] - (uintptr_t)pinned < PINNED_SPACE)
            giveResult(arguments[at], sizeof(double));
    return enqueue(stream, kernelNs);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    if (movesBytes)
        memcpy((void *)to, from, bytes);
    return enqueue(stream, bytes / BYTES_PER_NS);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    if (movesBytes)
        memcpy(to, (const void *)from, bytes);
    else
        giveResult(to, bytes);
    return enqueue(stream, bytes / BYTES_PER_NS);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    *stream = calloc(1, sizeof **stream);
    return *stream ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuStreamQuery(CUstream stream)
{
    return now() < stream->idleNs ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    return spinUntil(stream->idleNs);
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    *event = calloc(1, sizeof **event);
    return *event ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

/* As costly as a kernel, for want of a measurement. */
CUresult cuEventRecord(CUevent event, CUstream stream)
{
    CUresult result = enqueue(stream, 0);
    event->ns = stream->idleNs;
    return result;
}

CUresult cuEventSynchronize(CUevent event)
{
    return spinUntil(event->ns);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    *milliseconds = (float)(end->ns - start->ns) / 1e6F;
    return enqueue(NULL, 0);
}

/* NOLINTEND(misc-unused-parameters) */
