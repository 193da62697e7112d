/* Runs a function on several of libomp's threads, whatever host construct the caller is in. */
#ifndef FERRY_HOST_FORK_H
#define FERRY_HOST_FORK_H

#include "region.h"

#include <alloca.h>
#include <stdarg.h>

/* A region's body takes pointers to two numbers of its thread, and then its arguments. */
enum { THREAD_WORDS = 2 };

typedef struct {
    Function function;
    uint64_t *words; /* THREAD_WORDS of room, and the arguments */
    uint32_t argumentCount;
} RegionBody;

/* Declares a RegionBody with the `count` arguments that follow the calling function's parameter `last`. */
#define GATHER_BODY(body, function, count, last)                                                                  \
    RegionBody body = {function, alloca((THREAD_WORDS + (size_t)(count)) * sizeof(uint64_t)), (uint32_t)(count)}; \
    va_list list;                                                                                                 \
    va_start(list, last);                                                                                         \
    for (uint32_t i = 0; i < (body).argumentCount; i++)                                                           \
        (body).words[THREAD_WORDS + i] = va_arg(list, uint64_t);                                                  \
    va_end(list)

/* Calls the body as thread `localThread`. It fills in the words' room, so threads cannot share them. */
void runBody(const RegionBody *body, int globalThread, int localThread);

typedef struct {
    void *location;
    Region *region;
    const RegionBody *body;
    int threads;
    int binding; /* from proc_bind, or zero */
} Fork;

void forkThreads(const Fork *fork);

#endif
