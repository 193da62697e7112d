/* Finds the programs and libraries that have GCC's offload code. Nothing registers them, unless they have GPU code. */
#ifndef FERRY_GCC_OBJECTS_H
#define FERRY_GCC_OBJECTS_H

#include "support/base.h"

/* The loaded object that this thread's latest call came from. */
extern THREAD_LOCAL const Range *latestCaller;

/* Whether any of them has `declare` variables, or does not say. */
extern bool mayHaveDeclared;
/* Some object creates host tasks, or a `nowait` directive has had dependences. Atomic. */
extern bool mayHaveTasks;
/* Some object fulfils the events of `detach` clauses. Atomic. */
extern bool mayDetachTasks;
/* Some object has task reductions. Atomic. */
extern bool mayReduceTasks;
/* Some object has tasks, sections or loops for which libgomp keeps state while they run. Atomic. */
extern bool mayHaveStatefulConstructs;

COLD void findCaller(uintptr_t address);

/* Comes first in each call. If the address is in an object that is new, registers all that are. */
static ALWAYS_INLINE void noteCaller(const void *address)
{
    const Range *caller = latestCaller;
    if (UNLIKELY(!caller || (uintptr_t)address - caller->begin >= caller->end - caller->begin))
        findCaller((uintptr_t)address);
}

/* Whether it is read-only memory of the program, or of a library with directives. GCC asks for a copy back to whatever
 * a dummy argument stands for, even if that is a constant. */
bool liesInConstants(uintptr_t address);
/* Whether it is writable memory of one of those. */
bool liesInStatics(uintptr_t address);

/* Only for the CPU device are they registered, with their own functions as kernels. */
void findFirstObjects(bool isForCpuDevice);

#endif
