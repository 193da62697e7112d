/* The routines that copy and fill device memory. The asynchronous forms run these in a task. */
#ifndef FERRY_ABI_COPIES_H
#define FERRY_ABI_COPIES_H

#include "support/base.h"

EXPORT int omp_target_memcpy(void *to, const void *from, size_t size, size_t toOffset, size_t fromOffset, int toNumber,
                             int fromNumber);
EXPORT int omp_target_memcpy_rect(void *to, const void *from, size_t elementSize, int dimensionCount,
                                  const size_t *volume, const size_t *toOffsets, const size_t *fromOffsets,
                                  const size_t *toDimensions, const size_t *fromDimensions, int toNumber,
                                  int fromNumber);
EXPORT void *omp_target_memset(void *address, int value, size_t size, int number);

#endif
