/* Which threads run a nowait construct on the CPU device.
 *
 * libomp hands every one to a team of its own, the hidden helpers. If the host's team fills the cores, they find none
 * free: its threads spin in `taskwait` until their time slice ends, milliseconds later. So there the construct becomes
 * an ordinary task of the host's team. */
#ifndef FERRY_RUNTIME_NOWAIT_H
#define FERRY_RUNTIME_NOWAIT_H

#include "image/library.h"

typedef void TaskRoutine(void);

/* Stands in for libomp's __kmpc_omp_target_task_alloc. */
void *allocateTargetTask(const void *ident, int32_t thread, int32_t flags, size_t size, size_t sharedSize,
                         TaskRoutine *routine, int64_t device);

/* Makes a newly registered library call that, if it has code for the CPU device. The loader would prefer libomp's
 * function to one that Ferry exported. */
void adoptTargetTasks(const Library *library);

#endif
