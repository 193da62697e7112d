/* One of three kernels, each in another language. They give 0 if they ran on the host. */
#include <math.h>
#include <omp.h>

double scale(double x)
{
#pragma omp target map(tofrom : x)
    x = omp_is_initial_device() ? 0 : 2 * exp(log(x));
    return x;
}
