// expects: use_device_ptr's fallback modifiers decide what an unmapped pointer becomes, and only that.
// compilers: 23
// plugins: host
// flags: -fopenmp-version=61
#include "check.h"

int main(int argc, char **argv)
{
    int mapped = 0, absent = 0, *found = &mapped, *nullified = &absent, *preserved = &absent;
    beginChecks(argc, argv);
#pragma omp target enter data map(to : mapped)
#ifndef __clang_analyzer__ /* the linter is too old to parse this */
#pragma omp target data use_device_ptr(fb_nullify : found, nullified) use_device_ptr(fb_preserve : preserved)
#endif
    CHECK((uintptr_t)found == deviceAddressOf(&mapped) && !nullified && preserved == &absent);
}
