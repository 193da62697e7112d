/* The C library's real functions. maths.c takes them from the vendor's library. */
#ifndef FERRY_DEVICERTL_MATHS_H
#define FERRY_DEVICERTL_MATHS_H

#define NOT_A_NUMBER __builtin_nan("")
#define INFINITE __builtin_inf()
#define INVERSE_ROOT_OF_PI 0.56418958354775628695

/* X(result, name, parameters, arguments) for the real type Real. */
// clang-format off
#define UNARY(X, Real, name) X(Real, name, (Real x), (x))
#define BINARY(X, Real, name) X(Real, name, (Real x, Real y), (x, y))
#define FOR_EACH_FUNCTION(X, Real)                                                                                  \
    UNARY(X, Real, acos) UNARY(X, Real, acosh) UNARY(X, Real, asin) UNARY(X, Real, asinh) UNARY(X, Real, atan)      \
    UNARY(X, Real, atanh) UNARY(X, Real, cbrt) UNARY(X, Real, ceil) UNARY(X, Real, cos) UNARY(X, Real, cosh)        \
    UNARY(X, Real, erf) UNARY(X, Real, erfc) UNARY(X, Real, exp) UNARY(X, Real, exp10) UNARY(X, Real, exp2)         \
    UNARY(X, Real, expm1) UNARY(X, Real, fabs) UNARY(X, Real, floor) UNARY(X, Real, j0) UNARY(X, Real, j1)          \
    UNARY(X, Real, lgamma) UNARY(X, Real, log) UNARY(X, Real, log10) UNARY(X, Real, log1p) UNARY(X, Real, log2)     \
    UNARY(X, Real, logb) UNARY(X, Real, nearbyint) UNARY(X, Real, rint) UNARY(X, Real, round) UNARY(X, Real, sin)   \
    UNARY(X, Real, sinh) UNARY(X, Real, sqrt) UNARY(X, Real, tan) UNARY(X, Real, tanh) UNARY(X, Real, tgamma)       \
    UNARY(X, Real, trunc) UNARY(X, Real, y0) UNARY(X, Real, y1)                                                     \
    BINARY(X, Real, atan2) BINARY(X, Real, copysign) BINARY(X, Real, fdim) BINARY(X, Real, fmax)                    \
    BINARY(X, Real, fmin) BINARY(X, Real, fmod) BINARY(X, Real, hypot) BINARY(X, Real, nextafter)                   \
    BINARY(X, Real, pow) BINARY(X, Real, remainder)                                                                 \
    X(int, ilogb, (Real x), (x)) X(Real, ldexp, (Real x, int power), (x, power))                                    \
    X(Real, scalbn, (Real x, int power), (x, power)) X(Real, fma, (Real x, Real y, Real z), (x, y, z))
// clang-format on

#define DECLARE_DOUBLE(Result, name, parameters, arguments) Result name parameters;
#define DECLARE_FLOAT(Result, name, parameters, arguments) Result name##f parameters;
FOR_EACH_FUNCTION(DECLARE_DOUBLE, double)
FOR_EACH_FUNCTION(DECLARE_FLOAT, float)

double jn(int order, double x);
double yn(int order, double x);

/* Both GPUs have this without a library. */
#define squareRoot __builtin_elementwise_sqrt

#endif
