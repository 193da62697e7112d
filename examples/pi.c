/* Works out pi on an offload device, by the midpoint rule. */
#include <omp.h>
#include <stdio.h>

int main(void)
{
    int device = -1;
#pragma omp target map(tofrom : device)
    if (!omp_is_initial_device())
        device = omp_get_device_num();
    if (device < 0) {
        fputs("The target region ran on the host, not on a device.\n", stderr);
        return 1;
    }

    const int steps = 10000000;
    double sum = 0;
#pragma omp target teams distribute parallel for map(tofrom : sum) reduction(+ : sum)
    for (int i = 0; i < steps; i++) {
        double x = (i + 0.5) / steps;
        sum += 4 / (1 + x * x);
    }
    printf("pi is %.9f, computed on device %d of %d\n", sum / steps, device, omp_get_num_devices());
    return 0;
}
