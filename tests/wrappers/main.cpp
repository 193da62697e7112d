#include <cmath>
#include <iostream>
#include <omp.h>

extern "C" double scale(double x);
extern "C" double shift(double x);

int main()
{
    double x = shift(scale(3));
#pragma omp target map(tofrom : x)
    x = omp_is_initial_device() ? 0 : x * x;
    std::cout << std::lround(x) << '\n';
}
