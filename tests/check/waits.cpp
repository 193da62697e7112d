// nowait in C++ for `ferry check`: `waits CASE LENGTH`. See bugs.c for the comments. A case without one is right.
#include "cases.h"

#include <complex>
#include <numeric>
#include <string>
#include <vector>

// NOLINTBEGIN: some cases are wrong on purpose.
static volatile double sink;
static double table[1 << 19];

struct Field {
    int size;
    double *values;
    std::string name = "a name that is too long to be kept inside the string";

    explicit Field(int n) : size(n), values(new double[n]())
    {
#pragma omp target enter data map(to : values[0 : size])
    }
    ~Field()
    {
#pragma omp taskwait
#pragma omp target exit data map(release : values[0 : size])
        delete[] values;
    }
    void addLater(int first, int last)
    {
#pragma omp target teams distribute parallel for map(values[0 : size]) nowait
        for (int i = first; i < last; i++)
            values[i] += size;
    }
};

template <typename Body> static void forEachLater(int n, Body body)
{
#pragma omp target teams distribute parallel for firstprivate(body) nowait
    for (int i = 0; i < n; i++)
        body(i);
}

CASE(methodsOnHalves)
{
    Field field(n);
    field.addLater(0, n / 2);
    field.addLater(n / 2, field.size);
    sink = field.name.size() + field.size;
}

CASE(lambdaOutlivesItsFrame)
{
    std::vector<double> a(n);
    double *p = a.data();
#pragma omp target data map(from : p[0 : n])
    {
#pragma omp target data use_device_ptr(p)
        forEachLater(n, [=](int i) { p[i] = i; });
        sink = std::string(100, 'x').size();
#pragma omp taskwait
    }
    sink = a[n - 1];
}

CASE(complexScalarChangesBetweenRegions)
{
    std::vector<std::complex<double>> a(n);
    std::complex<double> *p = a.data(), factor = 1;
#pragma omp taskloop grainsize(2) shared(p) firstprivate(factor)
    for (int i = 0; i < 4; i++) {
        factor += 1;
#pragma omp target map(from : p[i : 1]) firstprivate(factor) nowait
        p[i] = factor;
    }
    sink = a[3].real();
}

CASE(vectorIsReadTooEarly)
{
    std::vector<double> a(n);
    double *p = a.data();
#pragma omp target map(from : p[0 : n]) nowait
    for (int i = 0; i < n; i++)
        p[i] = i;
    sink = std::accumulate(a.begin(), a.end(), 0.0); // finds missing-wait p
#pragma omp taskwait
}

CASE(vectorIsDestroyedTooEarly)
{
    {
        std::vector<double> a(n);
        double *p = a.data();
#pragma omp target map(to : p[0 : n]) map(from : table[0 : 1]) nowait
        table[0] = p[0];
    } // finds missing-wait p
#pragma omp taskwait
}

CASE(globalIsReadTooEarly)
{
#pragma omp target map(from : table[0 : n]) nowait
    for (int i = 0; i < n; i++)
        table[i] = i;
    sink = table[n / 2]; // finds missing-wait table
#pragma omp taskwait
}

CASE(stackArrayIsReadTooEarly)
{
    int a[9] = {0};
#pragma omp target nowait
    for (int i = 0; i < 9; i++)
        a[i] = i + n;
    sink = a[5]; // finds missing-wait a
#pragma omp taskwait
}

CASE(scalarIsCapturedTooEarly)
{
    double first = 0;
#pragma omp target map(from : first) nowait depend(out : first)
    first = n;
#pragma omp target map(from : table[0 : 1]) nowait depend(in : first) // finds missing-wait first
    table[0] = first;
#pragma omp taskwait
}
// NOLINTEND
