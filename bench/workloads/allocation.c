/* The routines that allocate, lock and ask about memory. */
#include "routines.h"
#include "workload.h"

#include <stdlib.h>

enum { LARGEST_BLOCK = 60000, SIZES = 256 };

typedef struct {
    void *(*allocate)(size_t bytes, int device);
    void (*release)(void *memory, int device);
} Allocator;

static Allocator allocator;
static size_t sizes[SIZES];
static int device;
static char *buffer;
static size_t bufferBytes;

static void startAllocator(Allocator chosen, long smallest, long largest)
{
    NEED(chosen.allocate);
    allocator = chosen;
    if (!allocator.release) /* before LLVM 16, one routine frees every kind */
        allocator.release = omp_target_free;
    device = omp_get_default_device();
    for (int i = 0; i < SIZES; i++)
        sizes[i] = smallest + randomBelow(largest - smallest + 1);
}

static void startDevice(long largest)
{
    startAllocator((Allocator){omp_target_alloc, omp_target_free}, sizeof(long), largest);
}

static void startPinned(long bytes)
{
    startAllocator((Allocator){llvm_omp_target_alloc_host, llvm_omp_target_free_host}, bytes, bytes);
}

static void startManaged(long bytes)
{
    startAllocator((Allocator){llvm_omp_target_alloc_shared, llvm_omp_target_free_shared}, bytes, bytes);
}

static void runAllocator(long count)
{
    static size_t next;
    for (long i = 0; i < count; i++) {
        void *memory = allocator.allocate(sizes[next++ % SIZES], device);
        CHECK(memory);
        allocator.release(memory, device);
    }
}

static void finishAllocator(long runs)
{
    long *memory = allocator.allocate(sizes[0], device);
    long seen = 0;
#pragma omp target is_device_ptr(memory)
    *memory = runs;
#pragma omp target is_device_ptr(memory) map(from : seen)
    seen = *memory;
    CHECK(seen == runs);
    allocator.release(memory, device);
}

static void startMalloc(long bytes)
{
    bufferBytes = bytes;
}

static void runMalloc(long count)
{
    for (long i = 0; i < count; i++) {
        void *memory = malloc(bufferBytes);
        keepStores(memory);
        free(memory);
    }
}

static void startBuffer(long bytes)
{
    device = omp_get_default_device();
    buffer = allocateTouched(bytes);
    bufferBytes = bytes;
}

static void finishBuffer(long runs)
{
    (void)runs;
    free(buffer);
}

static void runLock(long count)
{
    NEED(llvm_omp_target_lock_mem);
    for (long i = 0; i < count; i++) {
        CHECK(llvm_omp_target_lock_mem(buffer, bufferBytes, device));
        llvm_omp_target_unlock_mem(buffer, device);
    }
}

/* Either answer is allowed for ordinary host memory, but it may not change. */
static void runAccessible(long count)
{
    NEED(omp_target_is_accessible);
    int answer = omp_target_is_accessible(buffer, bufferBytes, device);
    for (long i = 1; i < count; i++)
        CHECK(omp_target_is_accessible(buffer, bufferBytes, device) == answer);
}

#define BOTH(name, start, run, finish) SMALL_AND_LARGE(name, start, run, finish, 256, 16 * MIB)
WORKLOADS({"alloc", startDevice, runAllocator, finishAllocator, .size = LARGEST_BLOCK},
          BOTH("pinned", startPinned, runAllocator, finishAllocator),
          BOTH("managed", startManaged, runAllocator, finishAllocator),
          BOTH("bound-malloc", startMalloc, runMalloc, NULL), BOTH("lock", startBuffer, runLock, finishBuffer),
          BOTH("accessible", startBuffer, runAccessible, finishBuffer))
