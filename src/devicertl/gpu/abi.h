/* The calls that the compilers and LLVM's OpenMP optimiser emit. nvlink compares prototypes, so even
 * the width of an unused parameter matters.
 *
 * Nearly all take a source location and a thread's number first. The hardware knows the latter. */
#ifndef FERRY_DEVICERTL_ABI_H
#define FERRY_DEVICERTL_ABI_H

#include "devicertl/environment.h"
#include "devicertl/schedule.h"
#include "hardware.h"

#define UNUSED __attribute__((unused))
#define LOCATION void *location UNUSED
#define CALLER LOCATION, int32_t caller UNUSED

int32_t __kmpc_target_init(const KernelConfiguration *kernel, void *launch);
void __kmpc_target_deinit(void);
bool __kmpc_kernel_parallel(void **function);
void __kmpc_kernel_end_parallel(void);
void __kmpc_get_shared_variables(void ***arguments);
void __kmpc_parallel_60(CALLER, int32_t condition, int32_t threads, int32_t binding, void *function, void *wrapper,
                        void **arguments, int64_t argumentCount, int32_t isStrict);

void __kmpc_barrier(CALLER);
void __kmpc_barrier_simple_generic(CALLER);
int32_t __kmpc_single(CALLER);
int32_t __kmpc_masked(CALLER, int32_t filter);
void __kmpc_critical(CALLER, uint32_t *name);
void __kmpc_end_critical(CALLER, uint32_t *name);
void __kmpc_doacross_init(CALLER, int32_t depth, void *bounds);
void __kmpc_doacross_fini(CALLER);

typedef void CopyVariables(void *to, void *from);
void __kmpc_copyprivate(CALLER, uint64_t listBytes, void *variables, CopyVariables *copy, int32_t isSource);

#define DECLARE_LOOP_CALLS(suffix, Value, Step)                                                                     \
    void __kmpc_for_static_init_##suffix(CALLER, int32_t kind, int32_t *hasLast, Value *lower, Value *upper,        \
                                         Step *stride, Step step, Step chunkSize);                                  \
    void __kmpc_distribute_static_init_##suffix(CALLER, int32_t kind, int32_t *hasLast, Value *lower, Value *upper, \
                                                Step *stride, Step step, Step chunkSize);                           \
    void __kmpc_dispatch_init_##suffix(CALLER, int32_t kind, Value lower, Value upper, Step step, Step chunkSize);  \
    int32_t __kmpc_dispatch_next_##suffix(CALLER, int32_t *hasLast, Value *lower, Value *upper, Step *stride);
FOR_EACH_LOOP_TYPE(DECLARE_LOOP_CALLS)

/* The compiler writes these for each reduction. A list points to a thread's copy of each variable. */
typedef void ShuffleAndCombine(void *list, int16_t lane, int16_t distance, int16_t method);
typedef void GatherFromWarps(void *list, int32_t warps); /* thread n gets the list of warp n's first lane */
typedef void SlotOperation(void *buffer, int32_t slot, void *list);

int32_t __kmpc_shuffle_int32(int32_t value, int16_t distance, int16_t width);
int64_t __kmpc_shuffle_int64(int64_t value, int16_t distance, int16_t width);
void *__kmpc_reduction_get_fixed_buffer(void);
int32_t __kmpc_nvptx_parallel_reduce_nowait_v2(LOCATION, uint64_t bytes, void *list, ShuffleAndCombine *shuffle,
                                               GatherFromWarps *gather);
int32_t __kmpc_nvptx_teams_reduce_nowait_v2(LOCATION, void *buffer, uint32_t slots, uint64_t bytes, void *list,
                                            ShuffleAndCombine *shuffle, GatherFromWarps *gather,
                                            SlotOperation *copyToSlot, SlotOperation *addToSlot,
                                            SlotOperation *copyFromSlot, SlotOperation *addFromSlot);
int32_t __kmpc_gpu_xteam_reduce_nowait(LOCATION, void *list, ShuffleAndCombine *shuffle, GatherFromWarps *gather,
                                       SlotOperation *copyToSlot, SlotOperation *copyFromSlot,
                                       SlotOperation *addFromSlot);

void *__kmpc_alloc_shared(uint64_t size);
void __kmpc_free_shared(void *address, uint64_t size);
void *__llvm_omp_indirect_call_lookup(void *hostFunction);

typedef struct Task Task;
typedef int32_t TaskFunction(int32_t caller, Task *task);
typedef void DuplicateTask(Task *copy, Task *original, int32_t hasLast);

/* The compiler's own fields follow. */
struct Task {
    void *sharedVariables;
    TaskFunction *run;
    int32_t part;
    TaskFunction *destroy;
};

Task *__kmpc_omp_task_alloc(CALLER, int32_t flags, uint64_t size, uint64_t sharedSize, TaskFunction *run);
int32_t __kmpc_omp_task(CALLER, Task *task);
void __kmpc_taskloop_5(CALLER, Task *task, int32_t condition, uint64_t *lower, uint64_t *upper, int64_t step,
                       int32_t noGroup, int32_t clause, uint64_t clauseValue, int32_t isStrict,
                       DuplicateTask *duplicate);

#endif
