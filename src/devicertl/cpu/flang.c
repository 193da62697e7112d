/* flang compiles for the CPU device as it does for a GPU. These are the calls that it then makes,
 * on libomp's threads. Its `teams` is a plain call, so there is one team. */
#include "devicertl/environment.h"
#include "devicertl/schedule.h"
#include "support/libomp.h"

#include <stdio.h>
#include <stdlib.h>

#define LOOP_ENTRY __attribute__((visibility("default")))
/* One block of iterations for each thread, so that threads share no cache lines. */
#define PREFERRED_CHUNK_SIZE 0

/* flang passes a region all its variables in one structure. */
typedef void Region(int32_t *thread, int32_t *bound, void *variables);

int omp_get_thread_num(void);
int omp_get_num_threads(void);
int omp_get_max_threads(void);
int32_t __kmpc_global_thread_num(void *location);
void __kmpc_barrier(void *location, int32_t thread);
void __kmpc_push_num_threads(void *location, int32_t thread, int32_t threads);
void __kmpc_push_proc_bind(void *location, int32_t thread, int32_t binding);
void __kmpc_fork_call(void *location, int32_t argumentCount, Region *region, ...);

/* The compilers' calls have no header. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* From `thread_limit`, for the kernel that this thread is running. */
static _Thread_local int32_t threadLimit;

INLINE Worker thisTeam(void)
{
    return (Worker){1, 0};
}

INLINE Worker thisThread(void)
{
    return (Worker){LIBOMP(omp_get_num_threads)(), LIBOMP(omp_get_thread_num)()};
}

INLINE void finishWorksharing(void *location)
{
    LIBOMP(__kmpc_barrier)(location, LIBOMP(__kmpc_global_thread_num)(location));
}

#include "devicertl/bodyloops.h"

LOOP_ENTRY int32_t __kmpc_target_init(const KernelConfiguration *kernel, void *launch)
{
    (void)launch;
    threadLimit = kernel->maxThreads;
    return RUN_THE_BODY;
}

LOOP_ENTRY void __kmpc_target_deinit(void)
{
    threadLimit = 0;
}

LOOP_ENTRY void __kmpc_parallel_60(void *location, int32_t thread, int32_t condition, int32_t threads, int32_t binding,
                                   Region *region, void *wrapper, void **arguments, int64_t argumentCount,
                                   int32_t isStrict)
{
    (void)wrapper, (void)isStrict;
    if (argumentCount > 1) {
        fprintf(stderr, "ferry: a parallel region on the CPU device takes %lld arguments, and only one is supported\n",
                (long long)argumentCount);
        abort();
    }
    int32_t size = !condition ? 1 : threads > 0 ? threads : LIBOMP(omp_get_max_threads)();
    LIBOMP(__kmpc_push_num_threads)(location, thread, threadLimit > 0 && threadLimit < size ? threadLimit : size);
    if (binding >= 0)
        LIBOMP(__kmpc_push_proc_bind)(location, thread, binding);
    LIBOMP(__kmpc_fork_call)(location, 1, region, argumentCount ? arguments[0] : NULL);
}
