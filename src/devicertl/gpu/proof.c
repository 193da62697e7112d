/* Compiled without optimisation passes, which would settle the question before the program is known. */
#include "hardware.h"

bool isProven(bool condition) INTERNAL(isProven);

ENTRY bool isProven(bool condition)
{
    return __builtin_constant_p(condition) & condition;
}
