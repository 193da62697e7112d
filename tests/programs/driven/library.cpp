/* A shared library with device code and device state, for the CPU device. Its builds by different compilers
 * hold kernels and variables of the same names. */
#include "check.h"

#pragma omp declare target
struct Tally {
    int calls;
    Tally() : calls(omp_is_initial_device() ? -1 : 1000 * __clang_major__)
    {
    }
    ~Tally()
    {
        if (!omp_is_initial_device())
            printf("destroyed %d\n", calls);
    }
};

Tally tally;
#pragma omp end declare target

/* Adds one to each value. Gives 1000 times the compiler's release, plus the calls since the library was loaded. */
extern "C" int addOne(int *values, int count)
{
    int calls = 0;
    requireFerry();
#pragma omp target map(tofrom : values[0 : count]) map(from : calls)
    {
        for (int i = 0; i < count; i++)
            values[i]++;
        calls = ++tally.calls;
    }
    return calls;
}

extern "C" void enterData(int *values, int count)
{
#pragma omp target enter data map(to : values[0 : count])
}

extern "C" void exitData(int *values, int count)
{
#pragma omp target exit data map(from : values[0 : count])
}
