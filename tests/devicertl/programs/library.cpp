// The C and C++ libraries in a kernel give what they give on the host. With TEST_FAILURE set to `at`, `function` or
// `assert`, the last kernel fails in that way.
#include "check.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <cstring>
#include <functional>
#include <random>
#include <string_view>

using Complex = _Complex double;
using SingleComplex = _Complex float;

#define EVALUATE(name) *next++ = __builtin_##name(z), *next++ = __builtin_##name##f((SingleComplex)z);

/* Double and single precision take turns. */
using Results = std::array<Complex, 42>;

static void evaluate(Complex z, Complex w, Results &results)
{
    Complex *next = results.data();
    // clang-format off
    EVALUATE(cabs) EVALUATE(carg) EVALUATE(cexp) EVALUATE(clog) EVALUATE(csqrt) EVALUATE(cproj)
    EVALUATE(csin) EVALUATE(ccos) EVALUATE(ctan) EVALUATE(casin) EVALUATE(cacos) EVALUATE(catan)
    EVALUATE(csinh) EVALUATE(ccosh) EVALUATE(ctanh) EVALUATE(casinh) EVALUATE(cacosh) EVALUATE(catanh)
    *next++ = __builtin_cpow(z, w), *next++ = __builtin_cpowf((SingleComplex)z, (SingleComplex)w);
    // clang-format on
    *next++ = z * w, *next++ = (SingleComplex)z * (SingleComplex)w;
    *next++ = z / w, *next++ = (SingleComplex)z / (SingleComplex)w;
}

static bool isClose(double found, double expected, double tolerance)
{
    return found == expected || std::fabs(found - expected) <= tolerance || (std::isnan(found) && std::isnan(expected));
}

static void complexFunctionsAgree()
{
    std::mt19937 random(1);
    /* Zeros of either sign put arguments on both sides of the branch cuts. */
    auto pick = [&] {
        double size =
            random() % 5 == 0 ? 0 : std::ldexp(1 + (double)(random() % 1000 + 1) / 1024, (int)(random() % 14) - 9);
        return random() % 2 ? size : -size;
    };
    for (int round = 0; round < 500; round++) {
        Complex z = {pick(), pick()}, w = {pick() / 8, 0.5};
        if (z == 0)
            continue;
        Results expected, found;
        evaluate(z, w, expected);
#pragma omp target map(to : z, w) map(from : found)
        evaluate(z, w, found);
        for (size_t at = 0; at < expected.size(); at++) {
            double tolerance = (at % 2 ? 2e-5 : 1e-13) * __builtin_cabs(expected[at]);
            bool agrees = isClose(__real__ found[at], __real__ expected[at], tolerance) &&
                          isClose(__imag__ found[at], __imag__ expected[at], tolerance);
            if (!agrees)
                fprintf(stderr, "function %zu of (%a, %a)\n", at, __real__ z, __imag__ z);
            CHECK(agrees);
        }
    }
}

static void infinitiesSurviveArithmetic()
{
    Complex infinite = {INFINITY, NAN}, finite = {2, -1}, zero = 0, large = {1e308, 1e308}, results[5];
#pragma omp target map(to : infinite, finite, zero, large) map(from : results)
    {
        results[0] = infinite * finite;
        results[1] = infinite / finite;
        results[2] = finite / zero;
        results[3] = finite / infinite;
        results[4] = large / (large / 2);
    }
    for (int at = 0; at < 3; at++)
        CHECK(std::isinf(__builtin_cabs(results[at])));
    CHECK(results[3] == 0 && results[4] == 2);
}

using Text = std::array<char, 24>;
using Findings = std::array<long, 11>;

static long placeOf(const void *found, const Text &text)
{
    return found ? (const char *)found - text.data() : -1;
}

static int signOf(int order)
{
    return (order > 0) - (order < 0);
}

static Findings useStrings(const Text &a, const Text &b, size_t size, Text &made)
{
    strncpy(made.data(), a.data(), 8);
    strcpy(made.data() + size, b.data());
    strncat(strcat(made.data(), b.data()), a.data(), size);
    memmove(made.data() + 1, made.data(), size);
    return {(long)strlen(a.data()),
            (long)strnlen(a.data(), size),
            signOf(strcmp(a.data(), b.data())),
            signOf(strncmp(a.data(), b.data(), size)),
            signOf(memcmp(a.data(), b.data(), size)),
            placeOf(strchr(a.data(), b[0]), a),
            placeOf(strrchr(a.data(), b[0]), a),
            placeOf(strstr(a.data(), b.data()), a),
            placeOf(memchr(a.data(), b[0], size), a),
            std::equal(a.begin(), a.begin() + size, b.begin()),
            (long)std::string_view(a.data()).find(b.data())};
}

static void stringFunctionsAgree()
{
    std::mt19937 random(2);
    auto pick = [&](size_t longest) {
        Text text = {};
        std::generate_n(text.begin(), random() % (longest + 1), [&] { return "ab\xe9"[random() % 3]; });
        return text;
    };
    for (int round = 0; round < 300; round++) {
        Text a = pick(7), b = pick(3), madeOnHost = {}, made = {};
        size_t size = random() % 7;
        Findings found;
#pragma omp target map(to : a, b) map(tofrom : made) map(from : found)
        found = useStrings(a, b, size, made);
        CHECK(found == useStrings(a, b, size, madeOnHost) && made == madeOnHost);
    }
}

struct Shape {
    virtual int corners() const = 0;
    virtual ~Shape() = default;
};

struct alignas(128) Square : Shape {
    int corners() const override
    {
        return (uintptr_t)this % 128 == 0 ? 4 : 0;
    }
};

static int useClasses(size_t index, bool hasFunction, bool holds)
{
    std::array<int, 3> values = {3, 1, 2};
    std::sort(values.begin(), values.end());
    std::function<int(int)> twice;
    if (hasFunction)
        twice = [](int value) { return 2 * value; };
    Shape *shape = new Square;
    int result = twice(values.at(index)) + shape->corners();
    delete shape;
    assert(holds);
    return result;
}

static void classesWork(size_t index, bool hasFunction, bool holds)
{
    int result = 0;
#pragma omp target map(from : result)
    result = useClasses(index, hasFunction, holds);
    CHECK_EQUAL(result, 10);
}

static void classesWork()
{
    const char *failure = getenv("TEST_FAILURE");
    std::string_view how = failure ? failure : "";
    classesWork(how == "at" ? 7 : 2, how != "function", how != "assert");
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(complexFunctionsAgree);
    RUN(infinitiesSurviveArithmetic);
    RUN(stringFunctionsAgree);
    RUN(classesWork);
    return endChecks();
}
