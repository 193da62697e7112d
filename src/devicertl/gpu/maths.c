/* The C library's names for NVIDIA's libdevice. flang calls these; clang's headers do the renaming themselves. */
#define FORWARD(Type, name, parameters, arguments) \
    Type __nv_##name parameters;                   \
    __attribute__((weak)) Type name parameters     \
    {                                              \
        return __nv_##name arguments;              \
    }

#define UNARY(name) FORWARD(double, name, (double x), (x)) FORWARD(float, name##f, (float x), (x))
#define BINARY(name) \
    FORWARD(double, name, (double x, double y), (x, y)) FORWARD(float, name##f, (float x, float y), (x, y))

// clang-format off
UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(ceil) UNARY(cos) UNARY(cosh)
UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(fabs) UNARY(floor) UNARY(j0) UNARY(j1) UNARY(lgamma) UNARY(log) UNARY(log10)
UNARY(round) UNARY(sin) UNARY(sinh) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tgamma) UNARY(trunc) UNARY(y0) UNARY(y1)
BINARY(atan2) BINARY(copysign) BINARY(fmod) BINARY(hypot) BINARY(pow)
    // clang-format on
