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
#if defined(__NVPTX__) || defined(__AMDGCN__)
            /* LLVM's device runtime answers with the host's other name, omp_initial_device. */
            host = host == -1 ? omp_get_num_devices() : host;
#endif
        }
        CHECK(number == device && host == omp_get_initial_device());
    }
}

/* The compilers do not translate function pointers in CPU code, so the kernel asks for itself. The
 * declaration is weak because the program links against LLVM's library, which lacks the function. */
#if __clang_major__ >= 19
typedef int Function(int);
#pragma omp declare target
#if !defined(__NVPTX__) && !defined(__AMDGPU__)
__attribute__((weak))
#endif
Function *
__llvm_omp_indirect_call_lookup(Function *function);
#pragma omp end declare target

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
    Function *functions[] = {doubleOnDevice, addOneOnDevice};
    for (int device = 0; device < omp_get_num_devices(); device++) {
        int value = 5;
#pragma omp target device(device) map(to : functions) map(tofrom : value)
        for (int i = 0; i < 2; i++)
            value = __llvm_omp_indirect_call_lookup(functions[i])(value);
        CHECK_EQUAL(value, 11);
    }
}

static void capturedPointersAreTranslated(void)
{
    Function *first = doubleOnDevice, *second = addOneOnDevice;
    for (int device = 0; device < omp_get_num_devices(); device++) {
        int value = 5;
#pragma omp target device(device) map(tofrom : value)
        value = second(first(value));
        CHECK_EQUAL(value, 11);
    }
}
#endif

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(kernelsKnowTheirDevice);
#if __clang_major__ >= 19
    RUN(hostPointersReachDeviceFunctions);
    RUN(capturedPointersAreTranslated);
#endif
    return endChecks();
}
