/* A library of templates in the manner of Kokkos and RAJA, whose directives its users never see. */
#pragma once

namespace library
{
template <typename Policy, typename Body> struct ParallelForWithALongName {
    static void execute(int count, Body body)
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < count; i++)
            body(i);
    }
};

template <typename Body> void forall(int count, Body body)
{
    ParallelForWithALongName<int, Body>::execute(count, body);
}

template <typename Number> __attribute__((noinline)) void send(Number *values, int count)
{
#pragma omp target enter data map(always, to : values[0 : count])
}
} // namespace library
