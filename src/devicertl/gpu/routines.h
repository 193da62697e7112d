/* The routines of <omp.h> that the runtime or its tests call. That header is not at hand when the
 * runtime is built. */
#ifndef FERRY_DEVICERTL_ROUTINES_H
#define FERRY_DEVICERTL_ROUTINES_H

#include <stdint.h>

/* Fits omp_lock_t and omp_nest_lock_t. */
typedef struct {
    uint32_t holder;
    uint32_t depth;
} Lock;

enum { OMP_STATIC = 1, OMP_DYNAMIC, OMP_GUIDED, OMP_AUTO, OMP_KIND_MASK = 0xffff };

int omp_get_thread_num(void);
int omp_get_num_threads(void);
int omp_get_max_threads(void);
void omp_set_num_threads(int threads);
int omp_get_level(void);
int omp_get_active_level(void);
int omp_get_team_size(int level);
int omp_get_ancestor_thread_num(int level);
int omp_get_team_num(void);
int omp_in_final(void);
void omp_set_schedule(int32_t kind, int chunkSize);
void omp_get_schedule(int32_t *kind, int *chunkSize);

void omp_init_lock(Lock *lock);
void omp_set_nest_lock(Lock *lock);
int omp_test_nest_lock(Lock *lock);
void omp_unset_nest_lock(Lock *lock);

void *omp_aligned_alloc(uint64_t alignment, uint64_t size, uintptr_t allocator);
void omp_free(void *address, uintptr_t allocator);

#endif
