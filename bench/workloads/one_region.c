/* The program whose whole run the "startup" workload times. */
#include <omp.h>

int main(void)
{
    int onHost = 1;
#pragma omp target map(from : onHost)
    onHost = omp_is_initial_device();
    return onHost;
}
