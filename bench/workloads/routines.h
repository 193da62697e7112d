/* Routines that older LLVM releases lack. They are weak, so that one source builds everywhere and NEED can test them.
 */
#ifndef BENCH_ROUTINES_H
#define BENCH_ROUTINES_H

#include <omp.h>

#define WEAK __attribute__((weak))

// NOLINTBEGIN(readability-redundant-declaration, readability-identifier-naming, readability-named-parameter)
WEAK int omp_target_is_accessible(const void *, size_t, int);
WEAK int omp_target_memcpy_async(void *, const void *, size_t, size_t, size_t, int, int, int, omp_depend_t *);
WEAK void *omp_target_memset(void *, int, size_t, int);
WEAK void *llvm_omp_target_alloc_host(size_t, int);
WEAK void *llvm_omp_target_alloc_shared(size_t, int);
WEAK void llvm_omp_target_free_host(void *, int);
WEAK void llvm_omp_target_free_shared(void *, int);
WEAK void *llvm_omp_target_lock_mem(void *, size_t, int);
WEAK void llvm_omp_target_unlock_mem(void *, int);
// NOLINTEND(readability-redundant-declaration, readability-identifier-naming, readability-named-parameter)

#endif
