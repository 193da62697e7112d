/* A library with a device variable, of which many_libraries.c opens many copies. */
#include <omp.h>

#pragma omp declare target
int counter = 100;

__attribute__((noinline)) static int countOnDevice(int amount)
{
    return counter += amount;
}
#pragma omp end declare target

int count(int device, int amount);

int count(int device, int amount)
{
    int result = 0;
#pragma omp target device(device) map(from : result)
    result = omp_is_initial_device() ? -1 : countOnDevice(amount);
    return result;
}
