// Wasteful programs in which the obvious data region would be wrong. Each prints what it computes.
#include <cstdio>
#include <cstring>
#include <iostream>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

enum { LENGTH = 1000, STEPS = 6 };

static double field[LENGTH];

static void bump(double *values)
{
#pragma omp target teams distribute parallel for map(tofrom : values[0 : LENGTH])
    for (int i = 0; i < LENGTH; i++)
        values[i] += i + 1;
}

struct Snapshot {
    double value;
    Snapshot() : value(field[3])
    {
    }
};

static void constructorReads()
{
    for (int step = 0; step < STEPS; step++) {
        bump(field);
        Snapshot snapshot;
        std::printf("%g\n", snapshot.value);
    }
}

struct Logger {
    ~Logger()
    {
        std::printf("%g\n", field[3]);
    }
};

static void destructorReads()
{
    for (int step = 0; step < STEPS; step++) {
        Logger logger;
        bump(field);
    }
}

struct Probe {
    const double *cells;
    void operator<<(int step) const
    {
        std::printf("%d %g\n", step, cells[3]);
    }
    const double *begin() const
    {
        return cells;
    }
    const double *end() const
    {
        return cells + 3;
    }
};

static void operatorReads()
{
    double *u = new double[LENGTH]();
    Probe probe{u};
    for (int step = 0; step < STEPS; step++) {
        bump(u);
        probe << step;
    }
}

static void rangeOverView()
{
    double *u = new double[LENGTH]();
    Probe probe{u};
    for (int step = 0; step < STEPS; step++) {
        bump(u);
        for (double value : probe)
            std::printf("%g\n", value);
    }
}

static void iterators()
{
    std::vector<double> u(LENGTH);
    auto first = u.begin(), last = u.end();
    for (int step = 0; step < STEPS; step++) {
        bump(u.data());
        std::printf("%g\n", std::accumulate(first, last, 0.0));
    }
}

static void referenceToElement()
{
    std::vector<double> u(LENGTH);
    const double &centre = u[500];
    for (int step = 0; step < STEPS; step++) {
        bump(u.data());
        std::printf("%g\n", centre);
    }
}

static void vectorOfPointers()
{
    std::vector<double> u(LENGTH);
    std::vector<double *> outputs;
    outputs.push_back(u.data());
    for (int step = 0; step < STEPS; step++) {
        bump(u.data());
        std::printf("%g\n", outputs[0][3]);
    }
}

template <int Index> static void showElement()
{
    std::printf("%g\n", field[Index]);
}

static void templateArguments()
{
    for (int step = 0; step < STEPS; step++) {
        bump(field);
        showElement<3>();
    }
}

static void stopAtThird(int step)
{
    if (step == 3)
        throw step;
}

static void calleeThrows()
{
    try {
        for (int step = 0; step < STEPS; step++) {
            bump(field);
            stopAtThird(step);
        }
    } catch (int step) {
        std::printf("%d\n", step);
    }
    std::printf("%g\n", field[3]);
}

static void attributeOnLoop()
{
    if (field[0] == 0) [[likely]]
        for (int step = 0; step < STEPS; step++)
            bump(field);
    std::printf("%g\n", field[3]);
}

static void loopInLambda()
{
    std::vector<double> u(LENGTH);
    auto solve = [&](double *u) {
        for (int step = 0; step < STEPS; step++)
            bump(u);
    };
    solve(u.data());
    std::printf("%g\n", u[3]);
}

static void lambdaShadows()
{
    double *u = new double[LENGTH](), *v = new double[LENGTH]();
    for (int step = 0; step < STEPS; step++) {
        auto advance = [](double *u) { bump(u); };
        advance(v);
    }
    std::printf("%g %g\n", u[3], v[3]);
}

namespace ocean
{
double *state;
void advance()
{
    bump(state);
}
} // namespace ocean

static void inNamespace()
{
    ocean::state = new double[LENGTH]();
    for (int step = 0; step < STEPS; step++)
        ocean::advance();
    std::printf("%g\n", ocean::state[3]);
}

static void qualifiedRead()
{
    using namespace ocean;
    state = new double[LENGTH]();
    for (int step = 0; step < STEPS; step++) {
        bump(state);
        std::printf("%g\n", ::ocean::state[3]);
    }
}

struct Base {
    double cells[LENGTH] = {};
    void show() const
    {
        std::printf("%g\n", cells[3]);
    }
};

struct Derived : Base {
    void run()
    {
        for (int step = 0; step < STEPS; step++) {
            bump(cells);
            show();
        }
    }
};

static void inheritedMember()
{
    Derived().run();
}

static void onlyLogs()
{
    using Vector = std::vector<double>;
    Vector u(LENGTH), history;
    std::string title = "step ";
    std::ostream &log = std::cout;
    auto count = u.size();
    for (int step = 0; step < STEPS; step++) {
        bump(u.data());
        history.push_back(step);
        log << title << step << ' ' << count << '\n';
    }
    log << u[3] << '\n';
}

struct Scheme {
    virtual void advance() = 0;
};

struct Explicit : Scheme {
    double *cells = field;
    void advance() override
    {
        bump(cells);
    }
};

static void throughBaseClass()
{
    Scheme *scheme = new Explicit;
    for (int step = 0; step < STEPS; step++)
        scheme->advance();
    printf("%g\n", field[3]);
}

class Guarded
{
    double *secret = field;
    friend void bumpGuarded(Guarded &guarded);
};

void bumpGuarded(Guarded &guarded)
{
    bump(guarded.secret);
}

static void throughFriend()
{
    Guarded guarded;
    for (int step = 0; step < STEPS; step++)
        bumpGuarded(guarded);
    printf("%g\n", field[3]);
}

static void throughSmartPointer()
{
    auto scheme = std::make_unique<Explicit>();
    for (int step = 0; step < STEPS; step++)
        scheme->advance();
    printf("%g\n", field[3]);
}

struct Handle {
    operator double *()
    {
        return field;
    }
};

static void throughConversion()
{
    Handle handle;
    for (int step = 0; step < STEPS; step++)
        bump(handle);
    printf("%g\n", field[3]);
}

template <int Extent> static void bumpFixed(double (&)[Extent], double *values)
{
#pragma omp target map(values[0 : Extent])
    values[3]++;
}

static void templateBound()
{
    double shape[LENGTH];
    for (int step = 0; step < STEPS; step++)
        bumpFixed(shape, field);
    printf("%g\n", field[3]);
}

static void twoLoopsOneVector()
{
    std::vector<double> u(LENGTH);
    for (int step = 0; step < STEPS; step++)
        bump(u.data());
    if (u[3]++ < 0)
        return;
    for (int step = 0; step < STEPS; step++)
        bump(u.data());
    printf("%g\n", u[3]);
}

static void declarationInCase()
{
    std::vector<double> u(LENGTH);
    switch (u.size()) {
    case LENGTH:
        puts("full");
        for (int step = 0; step < STEPS; step++)
            bump(u.data());
        break;
    default:
        puts("short");
    }
}

static void twoHandlers()
{
    bump(field);
    try {
        bump(field);
    } catch (int) {
        abort();
    } // the next line is still a part of the statement
    catch (...) {
        abort();
    }
    printf("%g\n", field[3]);
}

static void rawString()
{
    for (int step = 0; step < STEPS; step++) {
        bump(field);
        printf(R"(5" %g)", field[3]);
    }
}

struct Grid {
    double *cells = new double[LENGTH]();
    int count = LENGTH;
    ~Grid()
    {
        delete[] cells;
    }
    int size() const
    {
        return count;
    }
    double operator()(int i) const
    {
        return cells[i];
    }
    void solve()
    {
        for (int step = 0; step < STEPS; step++) {
            bump(cells);
            std::printf("%g\n", operator()(3));
        }
    }
};

static void operatorByName()
{
    Grid().solve();
}

static void boundMayThrow()
{
    Grid grid;
    for (int step = 0; step < STEPS; step++) {
        double *cells = grid.cells;
        int count = grid.size();
#pragma omp target map(cells[0 : count])
        cells[3]++;
    }
    std::printf("%g\n", grid.cells[3]);
}

static double probed[LENGTH];

struct Gauge {
    double value = probed[3];
};

static void initialiserReads()
{
    for (int step = 0; step < STEPS; step++) {
        bump(probed);
        Gauge gauge;
        std::printf("%g\n", gauge.value);
    }
}

#define CASE(name)                                    \
    if (argc > 1 && std::strcmp(argv[1], #name) == 0) \
    name()

int main(int argc, char **argv)
{
    CASE(constructorReads);
    CASE(destructorReads);
    CASE(operatorReads);
    CASE(rangeOverView);
    CASE(iterators);
    CASE(referenceToElement);
    CASE(vectorOfPointers);
    CASE(templateArguments);
    CASE(calleeThrows);
    CASE(attributeOnLoop);
    CASE(loopInLambda);
    CASE(lambdaShadows);
    CASE(inNamespace);
    CASE(qualifiedRead);
    CASE(inheritedMember);
    CASE(onlyLogs);
    CASE(throughBaseClass);
    CASE(throughFriend);
    CASE(throughSmartPointer);
    CASE(throughConversion);
    CASE(templateBound);
    CASE(twoLoopsOneVector);
    CASE(declarationInCase);
    CASE(twoHandlers);
    CASE(rawString);
    CASE(operatorByName);
    CASE(boundMayThrow);
    CASE(initialiserReads);
}
