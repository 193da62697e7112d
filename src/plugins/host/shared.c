#include "shared.h"

#include "call.h"

#include <alloca.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A region's body takes two pointers to thread numbers, and then its arguments. */
#define THREAD_WORDS 2

typedef struct {
    Function body;
    const uint64_t *arguments;
    uint32_t argumentCount;
    SharedMemory shared;
} Region;

typedef void Starter(int *globalThread, int *localThread, const Region *region);

_Atomic Function forkThreads, forkTeams;
static THREAD_LOCAL SharedMemory current;

/* A kernel cannot be told of a failure halfway through. */
static _Noreturn void stopKernel(const char *cause, size_t count)
{
    fprintf(stderr, "ferry: error: a CPU kernel %s (%zu)\n", cause, count);
    abort();
}

SharedMemory beginSharedMemory(size_t size)
{
    SharedMemory outer = current;
    void *bytes = NULL;
    if (size && posix_memalign(&bytes, 64, size) != 0)
        stopKernel("cannot get its bytes of dynamic shared memory", size);
    current = (SharedMemory){bytes, size};
    return outer;
}

void endSharedMemory(SharedMemory outer)
{
    free(current.bytes);
    current = outer;
}

void *getSharedMemory(void)
{
    return current.bytes;
}

void *getSharedMemoryAt(size_t offset)
{
    return current.bytes ? current.bytes + offset : NULL;
}

size_t getSharedMemorySize(void)
{
    return current.size;
}

uintptr_t getSharedMemorySpace(void)
{
    enum { NULL_SPACE = 0, CGROUP_SPACE = 5 }; /* as in omp.h */
    return current.size ? CGROUP_SPACE : NULL_SPACE;
}

static void runBody(int *globalThread, int *localThread, const Region *region)
{
    uint32_t count = THREAD_WORDS + region->argumentCount;
    uint64_t *words = alloca(count * sizeof *words);
    words[0] = (uintptr_t)globalThread;
    words[1] = (uintptr_t)localThread;
    memcpy(words + THREAD_WORDS, region->arguments, region->argumentCount * sizeof *words);
    if (callWithWords(region->body, words, count) != FERRY_OK)
        stopKernel("needs libffi for a region with this many variables", region->argumentCount);
}

/* The block stays current afterwards, for the tasks that the thread runs in the closing barrier. */
static void startThread(int *globalThread, int *localThread, const Region *region)
{
    current = region->shared;
    runBody(globalThread, localThread, region);
}

static void startTeam(int *globalThread, int *localThread, const Region *region)
{
    SharedMemory outer = beginSharedMemory(region->shared.size);
    runBody(globalThread, localThread, region);
    endSharedMemory(outer);
}

static void forkRegion(Function fork, Starter *starter, void *location, int count, Function body, va_list list)
{
    uint64_t *arguments = alloca((size_t)(count + 1) * sizeof *arguments);
    for (int i = 0; i < count; i++)
        arguments[i] = va_arg(list, uint64_t);
    Region region = {body, arguments, (uint32_t)count, current};
    ((void (*)(void *, int, Starter *, ...))fork)(location, 1, starter, &region);
}

void forkThreadsSharing(void *location, int argumentCount, Function body, ...)
{
    va_list list;
    va_start(list, body);
    forkRegion(forkThreads, startThread, location, argumentCount, body, list);
    va_end(list);
}

void forkTeamsSharing(void *location, int argumentCount, Function body, ...)
{
    va_list list;
    va_start(list, body);
    forkRegion(forkTeams, startTeam, location, argumentCount, body, list);
    va_end(list);
}
