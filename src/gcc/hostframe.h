/* A Fortran procedure with `contains` keeps the variables that it shares in one struct, its frame. GCC lists that
 * first, beside the variables themselves, but a kernel needs it only to call a contained procedure. It cannot be mapped
 * round variables that are present already, and the host's address would give wrong results. */
#ifndef FERRY_GCC_HOSTFRAME_H
#define FERRY_GCC_HOSTFRAME_H

#include "gcc/list.h"

/* What the kernel gets instead. It lies in the system's half of the addresses, so each use faults. */
#define MISSING_FRAME ((uintptr_t)0xffffa5a500000000)

#define MISSING_FRAME_CAUSE \
    "a kernel calls a contained procedure that uses its host's variables, while one of those is present"
#define MISSING_FRAME_FIX \
    "pass that procedure its variables as arguments, since gfortran needs all that are shared in one piece"

static inline bool isInMissingFrame(uintptr_t address)
{
    return address >> 32 == MISSING_FRAME >> 32;
}

bool isUnmappableFrame(const Construct *construct, const GccList *list);

static ALWAYS_INLINE bool beginsWithUnmappableFrame(const Construct *construct, const GccList *list)
{
    return list->count && (uint8_t)list->kinds[0] == (KIND_TO | KIND_FROM) && isUnmappableFrame(construct, list);
}

/* Has the first fault of the process explained, if it is such a use. It then goes to the program's handler. */
void watchForMissingFrame(void);

#endif
