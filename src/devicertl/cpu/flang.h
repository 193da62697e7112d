/* The calls of the OpenMP runtime that flang.c makes on a kernel's behalf. */
#ifndef FERRY_DEVICERTL_CPU_FLANG_H
#define FERRY_DEVICERTL_CPU_FLANG_H

#define KERNEL_CALLS(X) /* name, result, parameters */                        \
    X(omp_get_thread_num, int, (void))                                        \
    X(omp_get_num_threads, int, (void))                                       \
    X(omp_get_team_num, int, (void))                                          \
    X(omp_get_num_teams, int, (void))                                         \
    X(__kmpc_global_thread_num, int, (void *location))                        \
    X(__kmpc_barrier, void, (void *location, int thread))                     \
    X(__kmpc_push_num_threads, void, (void *location, int thread, int count)) \
    X(__kmpc_push_proc_bind, void, (void *location, int thread, int binding)) \
    X(__kmpc_fork_call, void, (void *location, int argumentCount, void (*region)(void), ...))

typedef struct {
#define KERNEL_CALL_FIELD(name, result, parameters) result(*name) parameters;
    KERNEL_CALLS(KERNEL_CALL_FIELD)
} KernelCalls;

/* The CPU plugin sets this to the functions that it binds an image's own calls to. While it is null, as for an image
 * that something else has loaded, the calls go to libomp. */
extern const KernelCalls *ferryKernelCalls;

#endif
