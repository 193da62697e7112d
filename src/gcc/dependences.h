/* gfortran 12 to 15 drop `depend` from a combined construct, such as `target teams`. Only the source shows it. Such a
 * region waits for all of its sibling tasks and is not deferred, which keeps any order that it could have asked for. */
#ifndef FERRY_GCC_DEPENDENCES_H
#define FERRY_GCC_DEPENDENCES_H

#include "gcc/directives.h"
#include "gcc/objects.h"

/* Also if the source cannot be read. */
bool mayHaveDependClause(const Directive *region);
void awaitSiblings(void);

/* For a region that comes without dependences. */
static ALWAYS_INLINE void mendDependences(Directive *region)
{
    if (UNLIKELY(region->site.isNowait || LOAD(mayHaveTasks)) && LOAD(hasFortranRegions) &&
        mayHaveDependClause(region)) {
        awaitSiblings();
        region->site.isNowait = false;
    }
}

#endif
