/* Wasteful programs, to which tests/test_advice.py applies the report's edits. Each prints what it computes. */
#include "library/forall.hpp"

#include <cstdio>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

namespace
{
constexpr int length = 1000, steps = 10;

void show(const double *values)
{
    double sum = 0;
    for (int i = 0; i < length; i++)
        sum += values[i] * (i % 7 + 1);
    std::printf("%.6f\n", sum);
}

template <typename Number> void smooth(const Number *from, Number *to, size_t count)
{
#pragma omp target teams distribute parallel for map(to : from[0 : count]) map(from : to[0 : count])
    for (size_t i = 0; i < count; i++)
        to[i] = (from[i] + from[(i + 1) % count]) / 2;
}

void vectors()
{
    std::vector<double> now(length), next(length);
    now[5] = 64;
    for (int step = 0; step < steps; step++) {
        smooth(now.data(), next.data(), now.size());
        std::swap(now, next);
    }
    show(now.data());
}

class Solver
{
    int count = length;
    double *state = new double[length]();
    double *source = new double[length]{1, 2, 3};

  public:
    Solver() = default;
    Solver(const Solver &) = delete;
    Solver &operator=(const Solver &) = delete;

    ~Solver()
    {
        show(state);
        delete[] state;
        delete[] source;
    }

    void advance()
    {
        double *u = state;
        const double *f = this->source;
#pragma omp target map(tofrom : u[0 : count]) map(to : f[0 : count])
        u[1] += f[1];
    }

    void solve();
};

void Solver::solve()
{
    for (int step = 0; step < steps; step++)
        advance();
}

void method()
{
    Solver().solve();
}

struct Grid {
    int count;
    double *cells;

    void age() const
    {
        double *aged = cells;
#pragma omp target map(aged[0 : count])
        aged[2]++;
    }
};

void object()
{
    std::vector<double> storage(length);
    Grid grid{length, storage.data()};
    for (int step = 0; step < steps; step++)
        grid.age();
    show(grid.cells);
}

void hostReads()
{
    std::vector<double> values(length);
    double *data = values.data();
    for (int step = 0; step < steps; step++) {
#pragma omp target map(data[0 : length])
        data[0]++;
        std::printf("%g\n", values[0]);
    }
}

void libraryReads()
{
    std::vector<double> values(length);
    double *data = values.data();
    for (int step = 0; step < steps; step++) {
#pragma omp target map(data[0 : length])
        data[0]++;
        std::printf("%g\n", std::accumulate(values.begin(), values.end(), 0.0));
    }
}

void lambdaReads()
{
    double values[length] = {};
    auto report = [&] { show(values); };
    for (int step = 0; step < steps; step++) {
#pragma omp target map(values)
        values[0]++;
        report();
    }
}

void scratch()
{
    double work[length], sum = 0;
    for (int step = 0; step < steps; step++) {
#pragma omp target map(alloc : work) map(sum)
        sum += work[1] = step;
    }
    std::printf("%g\n", sum);
}

void readOnly()
{
    double input[length] = {1, 2}, output[length] = {};
#pragma omp target
    output[1] = input[1];
    show(output);
}

void dropped()
{
    double values[length] = {1}, result = 0;
#pragma omp target data map(to : values)
    {
#pragma omp target map(result)
        result = values[0];
        values[0] = 2;
#pragma omp target update to(values)
    }
    std::printf("%g\n", result);
}

void unused()
{
    double values[length] = {1}, spare[length];
#pragma omp target enter data map(to : values) map(alloc : spare)
#pragma omp target
    values[0]++;
#pragma omp target exit data map(from : values) map(release : spare)
    show(values);
}

/* Its members are private. */
void hiddenMembers()
{
    Solver solver;
    for (int step = 0; step < steps; step++)
        solver.advance();
}

void inLibrary()
{
    double values[length] = {};
    double *data = values;
    library::send(data, length);                           // @firstSend
    library::forall(length, [=](int i) { data[i] += i; }); // @forall
    library::send(data + 1, length - 1);                   // @secondSend
}
} // namespace

int main(int argc, char **argv)
{
    const std::pair<const char *, void (*)()> cases[] = {{"vectors", vectors},
                                                         {"method", method},
                                                         {"object", object},
                                                         {"hostReads", hostReads},
                                                         {"libraryReads", libraryReads},
                                                         {"lambdaReads", lambdaReads},
                                                         {"scratch", scratch},
                                                         {"readOnly", readOnly},
                                                         {"dropped", dropped},
                                                         {"unused", unused},
                                                         {"hiddenMembers", hiddenMembers},
                                                         {"inLibrary", inLibrary}};
    for (const auto &each : cases)
        if (std::strcmp(each.first, argv[argc - 1]) == 0)
            each.second();
}
