/* OpenACC gives an allocatable array in `declare create` a device copy from its `allocate` to its `deallocate`, but
 * gfortran makes no call for either. So the copy is made when a directive first takes the array for present, or a
 * region's routines use it, and goes at the first directive after its descriptor has changed. */
#ifndef FERRY_GCC_ALLOCATABLES_H
#define FERRY_GCC_ALLOCATABLES_H

#include "gcc/directives.h"

/* Null until one is noted. */
extern struct DeclaredArray *declaredArrays;

/* For a `declare` variable, which may or may not be a descriptor. */
void noteDeclaredVariable(Range host);
/* A main program begins with a data region for the `declare` variables of the modules that it uses. */
void noteDeclaredInRegion(const GccList *list);

void followDeclaredArrays(const Directive *directive, Target *target);

/* Comes before each directive's own work. */
static ALWAYS_INLINE void followAllocations(const Directive *directive, Target *target)
{
    if (UNLIKELY(LOAD(declaredArrays)))
        followDeclaredArrays(directive, target);
}

#endif
