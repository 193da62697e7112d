// expects: a kernel knows its device's number, and a host function pointer reaches the device's function.
// plugins: host gpu
#include "check.h"

static void kernelsKnowTheirDevice(void)
{
    for (int device = 0; device < omp_get_num_devices(); device++) {
        int number = -1, host = -1;
#pragma omp target device(device) map(from : number, host)
        {
            number = omp_get_device_num();
            host = omp_get_initial_device();
        }
        CHECK(number == device && host == omp_get_initial_device());
    }
}

/* Only clang 23 translates function pointers in device code. */
#if __clang_major__ >= 23
#pragma omp begin declare target indirect
int addOneOnDevice(int value)
{
    return omp_is_initial_device() ? -1 : value + 1;
}

int doubleOnDevice(int value)
{
    return omp_is_initial_device() ? -1 : value * 2;
}
#pragma omp end declare target

static void hostPointersReachDeviceFunctions(void)
{
    int (*functions[])(int) = {doubleOnDevice, addOneOnDevice};
    for (int device = 0; device < omp_get_num_devices(); device++) {
        int value = 5;
#pragma omp target device(device) map(to : functions) map(tofrom : value)
        value = functions[1](functions[0](value));
        CHECK_EQUAL(value, 11);
    }
}
#endif

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(kernelsKnowTheirDevice);
#if __clang_major__ >= 23
    RUN(hostPointersReachDeviceFunctions);
#endif
    return endChecks();
}
