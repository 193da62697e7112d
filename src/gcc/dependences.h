/* gfortran 12 to 15 drop `depend` from a combined construct, such as `target teams`. Only the source shows it. A region
 * that may be such a one waits for all of its sibling tasks and is not deferred, which keeps any order that it could
 * have asked for. */
#ifndef FERRY_GCC_DEPENDENCES_H
#define FERRY_GCC_DEPENDENCES_H

#include "gcc/directives.h"
#include "gcc/objects.h"

/* For a `nowait` construct that comes with dependences. */
void noteDependentConstruct(void);
void keepPossibleOrder(Directive *region);

/* For a region that comes without. */
static ALWAYS_INLINE void mendDependences(Directive *region)
{
    if (UNLIKELY(region->site.isNowait || LOAD(mayHaveTasks)))
        keepPossibleOrder(region);
}

#endif
