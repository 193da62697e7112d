/* What the programs that GCC builds share. They have -fopenacc and -fopenmp, but for a GPU GCC allows only one. */
#ifndef GCC_H
#define GCC_H

#include "check.h"

#include <openacc.h>

enum { COUNT = 100 };

#if defined(_OPENMP) && defined(_OPENACC)
#define HAS_BOTH_LANGUAGES true
#else
#define HAS_BOTH_LANGUAGES false
#endif

static inline void beginGccChecks(int argc, char **argv)
{
    chosenCase = argc > 1 ? argv[1] : NULL;
    int value = 1;
#ifdef _OPENMP
#pragma omp target map(to : value)
#else
#pragma acc serial copyin(value)
#endif
    value = 2;
    CHECK_EQUAL(value, 1);
    CHECK(strncmp(acc_get_property_string(0, acc_device_not_host, acc_property_driver), "Ferry", 5) == 0);
}

#endif
