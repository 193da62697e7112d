/* The C library's names for NVIDIA's libdevice and AMD's OCML. flang and the rest of this library call these; clang's
 * headers do the renaming themselves. */
#include "maths.h"

#include "libc.h"

#define FORWARD(Result, name, target, parameters, arguments) \
    Result target parameters;                                \
    REPLACEABLE ENTRY Result name parameters                 \
    {                                                        \
        return target arguments;                             \
    }

#ifdef __AMDGPU__
#define DEFINE_DOUBLE(Result, name, ...) FORWARD(Result, name, __ocml_##name##_f64, __VA_ARGS__)
#define DEFINE_FLOAT(Result, name, ...) FORWARD(Result, name##f, __ocml_##name##_f32, __VA_ARGS__)
#else
#define DEFINE_DOUBLE(Result, name, ...) FORWARD(Result, name, __nv_##name, __VA_ARGS__)
#define DEFINE_FLOAT(Result, name, ...) FORWARD(Result, name##f, __nv_##name##f, __VA_ARGS__)
#endif
FOR_EACH_FUNCTION(DEFINE_DOUBLE, double)
FOR_EACH_FUNCTION(DEFINE_FLOAT, float)

/* Fortran's NINT. */
#define DEFINE_ROUNDING(Integer, name, Real, rounding) \
    REPLACEABLE ENTRY Integer name(Real x)             \
    {                                                  \
        return (Integer)rounding(x);                   \
    }
DEFINE_ROUNDING(long, lround, double, round)
DEFINE_ROUNDING(long, lroundf, float, roundf)
DEFINE_ROUNDING(long long, llround, double, round)
DEFINE_ROUNDING(long long, llroundf, float, roundf)
