/* What a benchmark program is made of: workloads, which rounds.c times. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The directive has to be in all of a program's files or in none. */
#ifdef REQUIRE_UNIFIED_MEMORY
#pragma omp requires unified_shared_memory
#endif

#define KIB 1024L
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define LENGTH(array) (sizeof(array) / sizeof *(array))

typedef struct {
    const char *name;
    void (*start)(long size);  /* optional */
    void (*run)(long count);   /* the timed part: `count` repetitions */
    void (*finish)(long runs); /* optional; checks the result of all repetitions and frees */
    long size;
    long units;             /* what one repetition's time is divided by; 0 means 1 */
    long leastCount;        /* enough repetitions to hide a fixed cost of `run`, such as waking threads */
    double (*figure)(void); /* reported in place of a time */
} Workload;

void addWorkloads(const Workload *workloads, size_t count);

/* Once per file. */
#define WORKLOADS(...)                                             \
    static __attribute__((constructor)) void addOwnWorkloads(void) \
    {                                                              \
        static const Workload own[] = {__VA_ARGS__};               \
        addWorkloads(own, LENGTH(own));                            \
    }

// clang-format off
#define SMALL_AND_LARGE(name, start, run, finish, small, large) \
    {name "-small", start, run, finish, .size = (small)}, {name "-large", start, run, finish, .size = (large)}
// clang-format on

/* Each ends the program, with a verdict that the driver shows in place of a figure. */
_Noreturn void reportWrong(const char *condition, const char *file, int line);
_Noreturn void reportAbsent(const char *feature);

/* The paced stand-in for NVIDIA's driver runs no kernel, so no result is right on it. */
bool isOnStandIn(void);

#define CHECK(condition) ((condition) || isOnStandIn() ? (void)0 : reportWrong(#condition, __FILE__, __LINE__))
#define NEED(feature) ((feature) ? (void)0 : reportAbsent(#feature))

/* Prints the runtime's name, the processor that runs its kernels and the runtime's file. One per program. */
void printRuntime(void);

/* Zeroed, aligned to a page and resident. */
void *allocateTouched(size_t bytes);

double residentBytes(void);

/* The path of a file beside the program; the caller frees it. */
char *siblingPath(const char *name);

/* The same sequence on every side. */
static inline uint32_t randomBelow(uint32_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((state >> 32) * limit >> 32);
}

/* Keeps the compiler from merging or dropping repeated stores. */
static inline void keepStores(const void *memory)
{
    __asm__ volatile("" : : "r"(memory) : "memory");
}

#endif
