/* flang compiles for the CPU device as it does for a GPU. These are the calls that it then makes,
 * in terms of those that clang makes. */
#include "devicertl/cpu/flang.h"

#include "devicertl/environment.h"
#include "devicertl/schedule.h"
#include "support/base.h"
#include "support/libomp.h"

#include <stdio.h>
#include <stdlib.h>

#define LOOP_ENTRY __attribute__((visibility("default")))
/* One block of iterations for each thread, so that threads share no cache lines. */
#define PREFERRED_CHUNK_SIZE 0

/* flang passes a region all its variables in one structure. */
typedef void Region(int32_t *thread, int32_t *bound, void *variables);

#define DECLARE_CALL(name, result, parameters) result name parameters;
KERNEL_CALLS(DECLARE_CALL)

EXPORT const KernelCalls *ferryKernelCalls;
#define CALL(name) (LOAD(ferryKernelCalls) ? ferryKernelCalls->name : LIBOMP(name))

/* The compilers' calls have no header. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

INLINE Worker thisTeam(void)
{
    return (Worker){CALL(omp_get_num_teams)(), CALL(omp_get_team_num)()};
}

INLINE Worker thisThread(void)
{
    return (Worker){CALL(omp_get_num_threads)(), CALL(omp_get_thread_num)()};
}

INLINE void finishWorksharing(void *location)
{
    CALL(__kmpc_barrier)(location, CALL(__kmpc_global_thread_num)(location));
}

#include "devicertl/bodyloops.h"

/* The CPU plugin puts its own in place of this, which starts the teams. */
LOOP_ENTRY int32_t __kmpc_target_init(const KernelConfiguration *kernel, void *launch)
{
    (void)kernel, (void)launch;
    return RUN_THE_BODY;
}

LOOP_ENTRY void __kmpc_target_deinit(void)
{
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
    if (!condition || threads > 0)
        CALL(__kmpc_push_num_threads)(location, thread, condition ? threads : 1);
    if (binding >= 0)
        CALL(__kmpc_push_proc_bind)(location, thread, binding);
    CALL(__kmpc_fork_call)(location, 1, (void (*)(void))region, argumentCount ? arguments[0] : NULL);
}
