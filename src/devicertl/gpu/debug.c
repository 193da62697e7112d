/* For a debug build under -nogpulib, where the compiler ignores -fopenmp-target-debug. */
#include "libc.h"

#include <stdint.h>

const uint32_t __omp_rtl_debug_kind = UINT32_MAX;

/* The trace refers to printf weakly, which would not link it in. */
__attribute__((used)) static int (*const needsPrintf)(const char *, ...) = printf;
