/* The host OpenMP runtime that an image's own constructs run on. */
#ifndef FERRY_HOST_LIBOMP_H
#define FERRY_HOST_LIBOMP_H

#include "host.h"

#define LIBOMP_CALLS(X) /* field, symbol, result, parameters */                                   \
    X(threadNumber, __kmpc_global_thread_num, int, (void *location))                              \
    X(level, omp_get_level, int, (void))                                                          \
    X(teamCount, omp_get_num_teams, int, (void))                                                  \
    X(maxThreads, omp_get_max_threads, int, (void))                                               \
    X(threadLimit, omp_get_thread_limit, int, (void))                                             \
    X(setThreadLimit, __kmpc_set_thread_limit, void, (void *location, int thread, int limit))     \
    X(newTask, __kmpc_omp_task_alloc, void *,                                                     \
      (void *location, int thread, int flags, size_t taskBytes, size_t sharedBytes, void *entry)) \
    X(beginTask, __kmpc_omp_task_begin_if0, void, (void *location, int thread, void *task))       \
    X(endTask, __kmpc_omp_task_complete_if0, void, (void *location, int thread, void *task))

/* setThreadLimit is null in a libomp older than the clause that needs it. */
typedef struct {
#define LIBOMP_FIELD(field, symbol, result, parameters) result(*field) parameters;
    LIBOMP_CALLS(LIBOMP_FIELD)
    size_t tlsModule;
} Libomp;

/* Finds the libomp that a loaded image is bound to, if any, and keeps it loaded. */
bool findLibomp(void *image, Libomp *libomp);

/* An initial thread as libomp sees it: number 0 at level 0, with a team of its own to call on. */
typedef struct Root Root;

/* Makes the calling thread pass for an idle root until stopImpersonating. Null if none can be had. */
Root *impersonateRoot(const Libomp *libomp);
void stopImpersonating(Root *root);
/* Ends the threads behind the idle roots. libomp does not survive a hard pause while they exist. */
void releaseThreads(void);

#endif
