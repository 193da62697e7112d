/* What the programs that GCC builds share. They have -fopenacc and -fopenmp. */
#ifndef GCC_H
#define GCC_H

#include "check.h"

#include <openacc.h>

enum { COUNT = 100 };

static inline void beginGccChecks(int argc, char **argv)
{
    chosenCase = argc > 1 ? argv[1] : NULL;
    int value = 1;
#pragma omp target map(to : value)
    value = 2;
    CHECK_EQUAL(value, 1);
    CHECK(strncmp(acc_get_property_string(0, acc_device_not_host, acc_property_driver), "Ferry", 5) == 0);
}

#endif
