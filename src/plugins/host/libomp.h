/* The host OpenMP runtime, whose threads, tasks and locks a kernel uses. */
#ifndef FERRY_HOST_LIBOMP_H
#define FERRY_HOST_LIBOMP_H

#include "host.h"

/* libomp's functions take a place in the source, and the number by which it knows the calling thread. */
#define CALLER void *location, int globalThread

#define LIBOMP_CALLS(X) /* field, symbol, result, parameters */                      \
    X(globalThread, __kmpc_global_thread_num, int, (void *location))                 \
    X(threadNumber, omp_get_thread_num, int, (void))                                 \
    X(threadCount, omp_get_num_threads, int, (void))                                 \
    X(level, omp_get_level, int, (void))                                             \
    X(activeLevel, omp_get_active_level, int, (void))                                \
    X(teamSize, omp_get_team_size, int, (int level))                                 \
    X(teamCount, omp_get_num_teams, int, (void))                                     \
    X(coreCount, omp_get_num_procs, int, (void))                                     \
    X(maxThreads, omp_get_max_threads, int, (void))                                  \
    X(setThreads, omp_set_num_threads, void, (int count))                            \
    X(threadLimit, omp_get_thread_limit, int, (void))                                \
    X(mayCancel, omp_get_cancellation, int, (void))                                  \
    X(maxTeams, omp_get_max_teams, int, (void))                                      \
    X(teamsThreadLimit, omp_get_teams_thread_limit, int, (void))                     \
    X(maxActiveLevels, omp_get_max_active_levels, int, (void))                       \
    X(setMaxActiveLevels, omp_set_max_active_levels, void, (int levels))             \
    X(schedule, omp_get_schedule, void, (unsigned *kind, int *chunkSize))            \
    X(setSchedule, omp_set_schedule, void, (unsigned kind, int chunkSize))           \
    X(isDynamic, omp_get_dynamic, int, (void))                                       \
    X(setDynamic, omp_set_dynamic, void, (int isDynamic))                            \
    X(pushThreads, __kmpc_push_num_threads, void, (CALLER, int count))               \
    X(pushBinding, __kmpc_push_proc_bind, void, (CALLER, int binding))               \
    X(fork, __kmpc_fork_call, void, (void))                                          \
    X(beginSerialized, __kmpc_serialized_parallel, void, (CALLER))                   \
    X(endSerialized, __kmpc_end_serialized_parallel, void, (CALLER))                 \
    X(barrier, __kmpc_barrier, void, (CALLER))                                       \
    X(beginDispatch4, __kmpc_dispatch_init_4, void, (DISPATCH(int32_t, int32_t)))    \
    X(beginDispatch4u, __kmpc_dispatch_init_4u, void, (DISPATCH(uint32_t, int32_t))) \
    X(beginDispatch8, __kmpc_dispatch_init_8, void, (DISPATCH(int64_t, int64_t)))    \
    X(beginDispatch8u, __kmpc_dispatch_init_8u, void, (DISPATCH(uint64_t, int64_t))) \
    X(takeChunk4, __kmpc_dispatch_next_4, int, (CHUNK(int32_t, int32_t)))            \
    X(takeChunk4u, __kmpc_dispatch_next_4u, int, (CHUNK(uint32_t, int32_t)))         \
    X(takeChunk8, __kmpc_dispatch_next_8, int, (CHUNK(int64_t, int64_t)))            \
    X(takeChunk8u, __kmpc_dispatch_next_8u, int, (CHUNK(uint64_t, int64_t)))         \
    X(beginReduction, __kmpc_reduce, int, (REDUCTION))                               \
    X(beginReductionNowait, __kmpc_reduce_nowait, int, (REDUCTION))                  \
    X(endReduction, __kmpc_end_reduce, void, (CALLER, void *lock))                   \
    X(endReductionNowait, __kmpc_end_reduce_nowait, void, (CALLER, void *lock))

#define DISPATCH(Value, Step) CALLER, int kind, Value lower, Value upper, Step step, Step chunkSize
#define CHUNK(Value, Step) CALLER, int *isLast, Value *lower, Value *upper, Step *step
#define REDUCTION CALLER, int variableCount, size_t size, void *copies, Combiner *combine, void *lock

/* Adds one thread's private copies of the reduction variables to another's. */
typedef void Combiner(void *into, void *from);

typedef struct {
#define LIBOMP_FIELD(field, symbol, result, parameters) result(*field) parameters;
    LIBOMP_CALLS(LIBOMP_FIELD)
    size_t tlsModule;
} Libomp;

/* Set once, before any kernel that uses it can run. libomp refuses to start twice in one process. */
extern const Libomp *libomp;
/* For the calls that the plugin makes of its own accord. */
extern void *const noLocation;

/* Sets `libomp` to the one that a loaded image is bound to, and keeps that loaded. False if there is none. */
bool findLibomp(void *image);

#endif
