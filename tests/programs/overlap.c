// expects: nowait regions run beside each other and beside the host, even when they share mapped data.
// compilers: 14 22
// plugins: host
#include "check.h"

#include <unistd.h>

/* The regions and the host all wait for each other, through a host address that only a CPU device can use. */
int main(int argc, char **argv)
{
    enum { REGIONS = 3 };
    int arrivals = 0, shared[2] = {1, 2}, seen[REGIONS] = {0};
    uintptr_t meetingPlace = (uintptr_t)&arrivals;
    beginChecks(argc, argv);
    alarm(60);
    for (int region = 0; region < REGIONS; region++) {
#pragma omp target map(to : shared) map(from : seen[region : 1]) nowait
        {
            __atomic_add_fetch((int *)meetingPlace, 1, __ATOMIC_SEQ_CST);
            while (__atomic_load_n((int *)meetingPlace, __ATOMIC_SEQ_CST) <= REGIONS)
                usleep(100);
            seen[region] = omp_is_initial_device() ? -1 : shared[1] + region;
        }
    }
    while (__atomic_load_n(&arrivals, __ATOMIC_SEQ_CST) < REGIONS)
        usleep(100);
    CHECK(isPresent(shared));
    __atomic_add_fetch(&arrivals, 1, __ATOMIC_SEQ_CST);
#pragma omp taskwait
    CHECK(isRising(seen, REGIONS, 2) && !isPresent(shared));
}
