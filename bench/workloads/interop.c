/* The life of an interop object. */
#include "workload.h"

#include <omp.h>

static void runInterop(long count)
{
    for (long i = 0; i < count; i++) {
        omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
        NEED(object != omp_interop_none);
#pragma omp interop use(object)
#pragma omp interop destroy(object)
        CHECK(object == omp_interop_none);
    }
}

WORKLOADS({"interop", .run = runInterop})
