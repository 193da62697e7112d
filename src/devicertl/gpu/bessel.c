/* Bessel functions of any integer order, which AMD's library lacks. They follow from orders 0 and 1 by
 * f(n - 1) + f(n + 1) = 2 n / x * f(n). */
#include "maths.h"

#include "libc.h"

INLINE double recurUpwards(unsigned order, double x, double zeroth, double first)
{
    for (unsigned at = 1; at < order && __builtin_isfinite(first); at++) {
        double next = 2.0 * at / x * first - zeroth;
        zeroth = first;
        first = next;
    }
    return order == 0 ? zeroth : first;
}

/* Beyond the order x, J falls so fast that going up would magnify the errors. The ratios J(n) / J(n - 1) are stable
 * going down, from an order high enough for the starting value to be forgotten. */
INLINE double recurDownwards(unsigned order, double x)
{
    unsigned turn = (unsigned)x;
    double ratio = 0, value = recurUpwards(turn, x, j0(x), j1(x));
    for (uint64_t at = order + 16 + (uint64_t)(8 * squareRoot((double)order)); at > turn; at--) {
        ratio = x / (2.0 * (double)at - x * ratio);
        value *= at <= order ? ratio : 1;
    }
    return value;
}

INLINE unsigned sizeOf(int order)
{
    return order < 0 ? -(unsigned)order : (unsigned)order;
}

REPLACEABLE double jn(int order, double x)
{
    double size = __builtin_fabs(x);
    double value = sizeOf(order) > size ? recurDownwards(sizeOf(order), size)
                                        : recurUpwards(sizeOf(order), size, j0(size), j1(size));
    return order % 2 && (order < 0) != (x < 0) ? -value : value;
}

REPLACEABLE double yn(int order, double x)
{
    double value = recurUpwards(sizeOf(order), x, y0(x), y1(x));
    return order % 2 && order < 0 ? -value : value;
}

REPLACEABLE float jnf(int order, float x)
{
    return (float)jn(order, x);
}

REPLACEABLE float ynf(int order, float x)
{
    return (float)yn(order, x);
}
