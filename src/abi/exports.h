/* What the exported functions have in common. */
#ifndef FERRY_ABI_EXPORTS_H
#define FERRY_ABI_EXPORTS_H

#include "runtime/target.h"

/* Begins the definition of an exported function. */
#define ENTRY_POINT(...) \
    EXPORT __VA_ARGS__;  \
    __VA_ARGS__

/* The compilers' description of a directive's place. */
typedef struct {
    int32_t reserved[4];
    const char *place;
} Ident;

/* Ends the process with the last failure, naming the routine. */
COLD _Noreturn void abandonRoutine(const char *routine);

/* Null for the host. A bad number ends the process. */
static ALWAYS_INLINE Target *requireTarget(int number, const char *routine)
{
    Target *target;
    if (UNLIKELY(getTarget(number, &target) != FERRY_OK))
        abandonRoutine(routine);
    return target;
}

static ALWAYS_INLINE Device *requireDevice(int number, const char *routine)
{
    Target *target = requireTarget(number, routine);
    return target ? &target->device : NULL;
}

#endif
