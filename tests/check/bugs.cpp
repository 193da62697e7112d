// Each kind of bug as C++ has it; see bugs.c.
#include "cases.h"

#include <cstdio>
#include <numeric>
#include <vector>

// NOLINTBEGIN: every case is wrong on purpose.
static volatile double sink;

struct Grid {
    std::vector<double> storage;
    double *cells;
    int size;

    explicit Grid(int n) : storage(n + 1, 1.0), cells(storage.data()), size(n)
    {
    }
};

CASE(vectorMappedAsObject)
{
    std::vector<double> v(n, 1.0);
#pragma clang diagnostic ignored "-Wopenmp-mapping"
#pragma omp target map(tofrom : v)
    v[n / 2] = 2; // finds unmapped-access v
}

// Its destructor gives the kernel a table for the unwinder.
struct Guard {
    ~Guard()
    {
        puts("left");
    }
};

CASE(callThroughHostObject)
{
    struct Shape {
        int (*area)(int);
    } shape = {abs}, *pointer = &shape;
#pragma omp target
    {
        Guard guard;
        pointer->area(n); // finds unmapped-access pointer
    }
}

CASE(lambdaReadsAfterEnd)
{
    Grid grid(n);
    double *a = grid.cells, sum = 0;
#pragma omp target map(to : a[0 : n]) map(tofrom : sum)
    {
        auto next = [=](int i) { return a[i + 1]; }; // finds out-of-bounds a
        sum = next(n - 1);
    }
    sink = sum;
}

CASE(algorithmOnUnwritten)
{
    Grid grid(n);
    double *a = grid.cells, sum;
#pragma omp target map(alloc : a[0 : n]) map(from : sum)
    sum = std::accumulate(a, a + n, 0.0); // finds uninitialized a
    sink = sum;
}

CASE(memberChangedOnHost)
{
    Grid grid(n);
    double last;
#pragma omp target data map(to : grid.cells[0 : n])
    {
        grid.storage[n - 1] = 5;
#pragma omp target map(to : grid.cells[0 : n]) map(from : last)
        last = grid.cells[n - 1]; // finds stale-device grid.cells
    }
    sink = last;
}

CASE(algorithmOnStale)
{
    std::vector<int> v(n, 1);
    int *a = v.data();
#pragma omp target map(to : a[0 : n])
    a[n / 2] = 2;
    try {
        throw std::accumulate(v.begin(), v.end(), 0); // finds stale-host a
    } catch (int sum) {
        sink = sum;
    }
}

CASE(devicePointer)
{
    Grid grid(n);
    double *a = grid.cells;
#pragma omp target data map(to : a[0 : n]) use_device_ptr(a)
    sink = a[0]; // finds device-pointer-on-host a
}

CASE(attachedPointerDangles)
{
    Grid grid(n);
#pragma omp target data map(to : grid)
    {
#pragma omp target enter data map(to : grid.cells[0 : n])
#pragma omp target exit data map(release : grid.cells[0 : n])
#pragma omp target
        grid.cells[n - 1] = 0; // finds use-after-unmap grid.cells
    }
}

CASE(bytesForElements)
{
    double *a = new double[n];
#pragma omp target enter data map(alloc : a[0 : n * sizeof(double)]) // finds oversized-map a
#pragma omp target exit data map(release : a[0 : n * sizeof(double)])
    delete[] a;
}

// Unmapping in a destructor that runs at exit is no leak.
struct Mapped {
    double *data;

    ~Mapped()
    {
#pragma omp target exit data map(release : data[0 : 1])
    }
};

CASE(enteredTwice)
{
    double *a = new double[n](), *b = new double[n]();
    static Mapped once{a}, twice{b};
#pragma omp target enter data map(to : a[0 : n], b[0 : n]) // warns leak b
#pragma omp target enter data map(to : b[0 : n])
#pragma omp target
    b[0] = 1;
}
// NOLINTEND
