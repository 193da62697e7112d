/* Complex arithmetic and <complex.h>, for C, C++ and Fortran. Single precision is computed in double.
 *
 * Signed zeros choose the side of a branch cut, as in C's Annex G. Of that annex's results for infinite arguments,
 * multiplication, division, cabs, csqrt and cproj keep all, and the others may give a NaN. */
#include "maths.h"

#include "libc.h"

typedef _Complex double Complex;

#define COMPLEX __builtin_complex
#define RE(z) __real__(z)
#define IM(z) __imag__(z)
#define ABS __builtin_fabs
#define WITH_SIGN __builtin_copysign

INLINE bool isInfinite(double real, double imaginary)
{
    return __builtin_isinf(real) || __builtin_isinf(imaginary);
}

INLINE bool isUndefined(Complex z)
{
    return __builtin_isnan(RE(z)) && __builtin_isnan(IM(z));
}

/* Of a finite size, and pointing the same way as a number that is infinite. A NaN counts as zero. */
INLINE Complex directionOf(double real, double imaginary)
{
    if (isInfinite(real, imaginary))
        return COMPLEX(WITH_SIGN(__builtin_isinf(real) ? 1 : 0, real),
                       WITH_SIGN(__builtin_isinf(imaginary) ? 1 : 0, imaginary));
    return COMPLEX(__builtin_isnan(real) ? 0 : real, __builtin_isnan(imaginary) ? 0 : imaginary);
}

INLINE Complex times(Complex z, Complex w)
{
    return COMPLEX(RE(z) * RE(w) - IM(z) * IM(w), RE(z) * IM(w) + IM(z) * RE(w));
}

INLINE Complex scaled(Complex z, double factor)
{
    return COMPLEX(RE(z) * factor, IM(z) * factor);
}

/* Compilers call this when the plain formula has given NaNs. */
REPLACEABLE Complex __muldc3(double a, double b, double c, double d)
{
    Complex product = times(COMPLEX(a, b), COMPLEX(c, d));
    if (isUndefined(product) && (isInfinite(a, b) || isInfinite(c, d)))
        return scaled(times(directionOf(a, b), directionOf(c, d)), INFINITE);
    return product;
}

/* Smith's method, which forms no squares that could overflow. */
INLINE Complex divide(double a, double b, double c, double d)
{
    bool isRealLarger = ABS(c) >= ABS(d);
    double ratio = isRealLarger ? d / c : c / d, divisor = isRealLarger ? c + d * ratio : c * ratio + d;
    if (isRealLarger)
        return COMPLEX((a + b * ratio) / divisor, (b - a * ratio) / divisor);
    return COMPLEX((a * ratio + b) / divisor, (b * ratio - a) / divisor);
}

REPLACEABLE Complex __divdc3(double a, double b, double c, double d)
{
    /* Halving keeps the sums in range. */
    double factor = ABS(a) + ABS(b) + ABS(c) + ABS(d) > __DBL_MAX__ / 2 ? 0.5 : 1;
    Complex quotient = divide(a * factor, b * factor, c * factor, d * factor);
    if (!isUndefined(quotient))
        return quotient;
    if (c == 0 && d == 0)
        return scaled(COMPLEX(a, b), WITH_SIGN(INFINITE, c));
    if (isInfinite(a, b) && __builtin_isfinite(c) && __builtin_isfinite(d))
        return scaled(times(directionOf(a, b), COMPLEX(c, -d)), INFINITE);
    if (isInfinite(c, d) && __builtin_isfinite(a) && __builtin_isfinite(b))
        return scaled(times(COMPLEX(a, b), directionOf(c, -d)), 0);
    return quotient;
}

REPLACEABLE double cabs(Complex z)
{
    return hypot(RE(z), IM(z));
}

REPLACEABLE double carg(Complex z)
{
    return atan2(IM(z), RE(z));
}

REPLACEABLE Complex cproj(Complex z)
{
    return isInfinite(RE(z), IM(z)) ? COMPLEX(INFINITE, WITH_SIGN(0, IM(z))) : z;
}

/* exp(x) * factor, which may be in range where exp(x) is not. A zero stays zero. */
INLINE double grow(double factor, double x)
{
    if (factor == 0)
        return factor;
    return x > 700 ? factor * exp(x / 2) * exp(x / 2) : factor * exp(x);
}

REPLACEABLE Complex cexp(Complex z)
{
    return COMPLEX(grow(cos(IM(z)), RE(z)), grow(sin(IM(z)), RE(z)));
}

REPLACEABLE Complex clog(Complex z)
{
    double larger = fmax(ABS(RE(z)), ABS(IM(z))), smaller = fmin(ABS(RE(z)), ABS(IM(z)));
    /* Near the unit circle, the logarithm of a rounded modulus would have no right digits. */
    if (larger > 0.5 && larger < 2 && !__builtin_isnan(RE(z) + IM(z)))
        return COMPLEX(log1p(__builtin_fma(smaller, smaller, (larger - 1) * (larger + 1))) / 2, carg(z));
    return COMPLEX(larger > __DBL_MAX__ / 2 ? log(cabs(scaled(z, 0.5))) + log(2) : log(cabs(z)), carg(z));
}

REPLACEABLE Complex csqrt(Complex z)
{
    if (__builtin_isinf(IM(z)))
        return COMPLEX(INFINITE, IM(z));
    if (RE(z) == 0 && IM(z) == 0)
        return COMPLEX(0.0, IM(z));
    double size = ABS(RE(z)) + ABS(IM(z)), unit = size > 0x1p1000 ? 0x1p50 : size < 0x1p-900 ? 0x1p-50 : 1;
    Complex w = scaled(z, 1 / (unit * unit));
    double larger = squareRoot((ABS(RE(w)) + cabs(w)) / 2) * unit, smaller = ABS(IM(z)) / (2 * larger);
    return RE(z) >= 0 ? COMPLEX(larger, WITH_SIGN(smaller, IM(z))) : COMPLEX(smaller, WITH_SIGN(larger, IM(z)));
}

REPLACEABLE Complex cpow(Complex base, Complex power)
{
    if (RE(power) == 0 && IM(power) == 0)
        return 1;
    if (RE(base) == 0 && IM(base) == 0 && RE(power) > 0)
        return 0;
    return cexp(times(power, clog(base)));
}

/* From here on, sinh and cosh are half of exp. */
#define LARGE 20

INLINE double timesCosh(double factor, double x)
{
    return ABS(x) > LARGE ? grow(factor / 2, ABS(x)) : factor * cosh(x);
}

INLINE double timesSinh(double factor, double x)
{
    return ABS(x) > LARGE ? timesCosh(x < 0 ? -factor : factor, x) : factor * sinh(x);
}

REPLACEABLE Complex csinh(Complex z)
{
    return COMPLEX(timesSinh(cos(IM(z)), RE(z)), timesCosh(sin(IM(z)), RE(z)));
}

REPLACEABLE Complex ccosh(Complex z)
{
    return COMPLEX(timesCosh(cos(IM(z)), RE(z)), timesSinh(sin(IM(z)), RE(z)));
}

REPLACEABLE Complex ctanh(Complex z)
{
    double x = RE(z), sine = sin(IM(z)), cosine = cos(IM(z));
    if (ABS(x) > LARGE)
        return COMPLEX(WITH_SIGN(1, x), 4 * sine * cosine * exp(-2 * ABS(x)));
    double divisor = sinh(x) * sinh(x) + cosine * cosine;
    return COMPLEX(sinh(x) * cosh(x) / divisor, sine * cosine / divisor);
}

/* The inverse sines and cosines are Kahan's, from "Branch cuts for complex elementary functions". */
REPLACEABLE Complex casin(Complex z)
{
    Complex below = csqrt(COMPLEX(1 - RE(z), -IM(z))), above = csqrt(COMPLEX(1 + RE(z), IM(z)));
    return COMPLEX(atan2(RE(z), RE(times(below, above))), asinh(IM(times(~below, above))));
}

REPLACEABLE Complex cacos(Complex z)
{
    Complex below = csqrt(COMPLEX(1 - RE(z), -IM(z))), above = csqrt(COMPLEX(1 + RE(z), IM(z)));
    return COMPLEX(2 * atan2(RE(below), RE(above)), asinh(IM(times(~above, below))));
}

REPLACEABLE Complex cacosh(Complex z)
{
    Complex angle = cacos(z);
    return COMPLEX(ABS(IM(angle)), WITH_SIGN(RE(angle), IM(z)));
}

REPLACEABLE Complex catanh(Complex z)
{
    double x = ABS(RE(z)), y = IM(z), distance = hypot(1 - x, y);
    double real = distance < 0x1p-500 ? (log(2) - log(distance)) / 2 : log1p(4 * (x / distance) / distance) / 4;
    return COMPLEX(WITH_SIGN(real, RE(z)), atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2);
}

INLINE Complex timesI(Complex z)
{
    return COMPLEX(-IM(z), RE(z));
}

REPLACEABLE Complex ccos(Complex z)
{
    return ccosh(timesI(z));
}

/* f(z) = -i g(i z) */
#define DEFINE_ROTATED(name, other)       \
    REPLACEABLE Complex name(Complex z)   \
    {                                     \
        return -timesI(other(timesI(z))); \
    }
DEFINE_ROTATED(csin, csinh)
DEFINE_ROTATED(ctan, ctanh)
DEFINE_ROTATED(casinh, casin)
DEFINE_ROTATED(catan, catanh)

#define DEFINE_SINGLE(Result, name, parameters, call) \
    REPLACEABLE Result name parameters                \
    {                                                 \
        return (Result)(call);                        \
    }
#define SINGLE(name) DEFINE_SINGLE(_Complex float, name##f, (_Complex float z), name(z))
// clang-format off
DEFINE_SINGLE(_Complex float, __mulsc3, (float a, float b, float c, float d), __muldc3(a, b, c, d))
DEFINE_SINGLE(_Complex float, __divsc3, (float a, float b, float c, float d), __divdc3(a, b, c, d))
DEFINE_SINGLE(_Complex float, cpowf, (_Complex float base, _Complex float power), cpow(base, power))
DEFINE_SINGLE(float, cabsf, (_Complex float z), cabs(z))
DEFINE_SINGLE(float, cargf, (_Complex float z), carg(z))
SINGLE(cproj) SINGLE(cexp) SINGLE(clog) SINGLE(csqrt)
SINGLE(csin) SINGLE(ccos) SINGLE(ctan) SINGLE(casin) SINGLE(cacos) SINGLE(catan)
SINGLE(csinh) SINGLE(ccosh) SINGLE(ctanh) SINGLE(casinh) SINGLE(cacosh) SINGLE(catanh)
    // clang-format on
