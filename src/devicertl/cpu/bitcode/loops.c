/* flang's loop calls for the CPU device, as bitcode that `ferry flags` has flang copy into a program. flang passes a
 * loop's body as a function, so only with the loop in sight can it hoist and vectorise. Other programs get the same
 * calls from ../flang.c. */
#include "devicertl/schedule.h"

#define LOOP_ENTRY __attribute__((always_inline))
#define PREFERRED_CHUNK_SIZE 0

int omp_get_thread_num(void), omp_get_num_threads(void), omp_get_team_num(void), omp_get_num_teams(void);
int __kmpc_global_thread_num(void *location);
void __kmpc_barrier(void *location, int thread);

INLINE Worker thisTeam(void)
{
    return (Worker){omp_get_num_teams(), omp_get_team_num()};
}

INLINE Worker thisThread(void)
{
    return (Worker){omp_get_num_threads(), omp_get_thread_num()};
}

INLINE void finishWorksharing(void *location)
{
    __kmpc_barrier(location, __kmpc_global_thread_num(location));
}

#include "devicertl/bodyloops.h"
