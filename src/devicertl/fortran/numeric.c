/* The elemental numeric intrinsics that flang does not expand itself. */
#include "numbers.h"

#include "devicertl/gpu/maths.h"

/* A real kind, in the terms of Fortran's model. A double holds each of its numbers exactly. */
typedef struct {
    int digits;
    double tiny;
} Model;

#define MODEL_4 ((Model){__FLT_MANT_DIG__, __FLT_MIN__})
#define MODEL_8 ((Model){__DBL_MANT_DIG__, __DBL_MIN__})

INLINE double scaleBy(double x, int64_t power)
{
    return ldexp(x, power < -4096 ? -4096 : power > 4096 ? 4096 : (int)power);
}

INLINE int exponentOf(double x)
{
    return x == 0 ? 0 : ilogb(x) + 1;
}

INLINE double fractionOf(double x)
{
    return __builtin_isfinite(x) ? scaleBy(x, -exponentOf(x)) : NOT_A_NUMBER;
}

INLINE double spacingOf(double x, Model model)
{
    if (!__builtin_isfinite(x))
        return NOT_A_NUMBER;
    double spacing = x == 0 ? 0 : scaleBy(1, exponentOf(x) - model.digits);
    return spacing > model.tiny ? spacing : model.tiny;
}

/* exp(x * x) * erfc(x). From where erfc would underflow, the asymptotic series has converged after a few terms. */
INLINE double scaledErfc(double x)
{
    if (!(x > 25)) {
        double square = x * x, value = exp(square) * erfc(x);
        return __builtin_isfinite(value) ? value * (1 + __builtin_fma(x, x, -square)) : value;
    }
    double sum = 1;
    for (int term = 8; term > 0; term--)
        sum = 1 - sum * (2 * term - 1) / (2 * x * x);
    return sum / x * INVERSE_ROOT_OF_PI;
}

#define DEFINE_FOR_REAL(kind, Real, remainderOf)                                  \
    ENTRY Real FORTRAN(ModReal##kind)(Real a, Real p, SOURCE_LINE)                \
    {                                                                             \
        require(p != 0, "MOD or MODULO: P is zero", PLACE);                       \
        return remainderOf(a, p);                                                 \
    }                                                                             \
    ENTRY Real FORTRAN(ModuloReal##kind)(Real a, Real p, SOURCE_LINE)             \
    {                                                                             \
        Real rest = FORTRAN(ModReal##kind)(a, p, file, line);                     \
        if (__builtin_isinf(p))                                                   \
            return (Real)NOT_A_NUMBER;                                            \
        return rest != 0 && (rest < 0) != (p < 0) ? rest + p : rest;              \
    }                                                                             \
    ENTRY int32_t FORTRAN(Exponent##kind##_4)(Real x)                             \
    {                                                                             \
        return __builtin_isfinite(x) ? exponentOf(x) : INT32_MAX;                 \
    }                                                                             \
    ENTRY int64_t FORTRAN(Exponent##kind##_8)(Real x)                             \
    {                                                                             \
        return __builtin_isfinite(x) ? exponentOf(x) : INT64_MAX;                 \
    }                                                                             \
    ENTRY Real FORTRAN(Fraction##kind)(Real x)                                    \
    {                                                                             \
        return (Real)fractionOf(x);                                               \
    }                                                                             \
    ENTRY Real FORTRAN(Scale##kind)(Real x, int64_t power)                        \
    {                                                                             \
        return (Real)scaleBy(x, power);                                           \
    }                                                                             \
    ENTRY Real FORTRAN(SetExponent##kind)(Real x, int64_t power)                  \
    {                                                                             \
        return (Real)scaleBy(fractionOf(x), power);                               \
    }                                                                             \
    ENTRY Real FORTRAN(Spacing##kind)(Real x)                                     \
    {                                                                             \
        return (Real)spacingOf(x, MODEL_##kind);                                  \
    }                                                                             \
    ENTRY Real FORTRAN(RRSpacing##kind)(Real x)                                   \
    {                                                                             \
        return (Real)scaleBy(__builtin_fabs(fractionOf(x)), MODEL_##kind.digits); \
    }                                                                             \
    Real FORTRAN(ErfcScaled##kind)(Real x)                                        \
    {                                                                             \
        return (Real)scaledErfc(x);                                               \
    }
DEFINE_FOR_REAL(4, float, fmodf)
DEFINE_FOR_REAL(8, double, fmod)

/* By squaring. Inlined with a constant power, only the multiplications remain. */
#define DEFINE_POWER(name, Type, Integer)                               \
    ENTRY Type name(Type base, Integer power)                           \
    {                                                                   \
        uint64_t bits = power < 0 ? -(uint64_t)power : (uint64_t)power; \
        Type result = bits & 1 ? base : 1;                              \
        for (bits >>= 1; bits; bits >>= 1) {                            \
            base *= base;                                               \
            result = bits & 1 ? result * base : result;                 \
        }                                                               \
        return power < 0 ? 1 / result : result;                         \
    }
DEFINE_POWER(FORTRAN(FPow4i), float, int32_t)
DEFINE_POWER(FORTRAN(FPow4k), float, int64_t)
DEFINE_POWER(FORTRAN(FPow8i), double, int32_t)
DEFINE_POWER(FORTRAN(FPow8k), double, int64_t)
DEFINE_POWER(FORTRAN(cpowi), _Complex float, int32_t)
DEFINE_POWER(FORTRAN(cpowk), _Complex float, int64_t)
DEFINE_POWER(FORTRAN(zpowi), _Complex double, int32_t)
DEFINE_POWER(FORTRAN(zpowk), _Complex double, int64_t)

/* BESSEL_JN and BESSEL_YN for a range of orders. flang also passes two of the values, to start a recurrence from. */
INLINE void tabulateBessel(ArrayDescriptor *result, ElementType type, int first, int last, double x, bool isFirstKind,
                           Place place)
{
    establish(result, type, type == REAL_4 ? sizeof(float) : sizeof(double), 1);
    result->dimensions[0].extent = last >= first ? last - first + 1 : 0;
    allocateOrStop(result, place);
    for (int order = first; order <= last; order++)
        storeNumber(elementAt(result, order - first), type,
                    (Number){.real = isFirstKind ? jn(order, x) : yn(order, x)});
}

#define DEFINE_BESSEL(name, isFirstKind, kind, Real)                                                                 \
    void FORTRAN(name##_##kind)(ArrayDescriptor * result, int first, int last, Real x, Real a UNUSED, Real b UNUSED, \
                                SOURCE_LINE)                                                                         \
    {                                                                                                                \
        tabulateBessel(result, REAL_##kind, first, last, x, isFirstKind, PLACE);                                     \
    }                                                                                                                \
    void FORTRAN(name##X0_##kind)(ArrayDescriptor * result, int first, int last, SOURCE_LINE)                        \
    {                                                                                                                \
        tabulateBessel(result, REAL_##kind, first, last, 0, isFirstKind, PLACE);                                     \
    }
DEFINE_BESSEL(BesselJn, true, 4, float)
DEFINE_BESSEL(BesselJn, true, 8, double)
DEFINE_BESSEL(BesselYn, false, 4, float)
DEFINE_BESSEL(BesselYn, false, 8, double)

/* NEAREST and some of ieee_arithmetic raise floating-point exceptions. A kernel has no flags to record them in. */
ENTRY uint32_t FORTRAN(MapException)(uint32_t exceptions)
{
    return exceptions;
}

ENTRY void FORTRAN(feraiseexcept)(uint32_t exceptions UNUSED)
{
}
