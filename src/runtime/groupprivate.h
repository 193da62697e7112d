/* The dyn_groupprivate clause of clang 23, whose kernels find their memory through the launch environment. */
#ifndef FERRY_RUNTIME_GROUPPRIVATE_H
#define FERRY_RUNTIME_GROUPPRIVATE_H

#include "mapping/construct.h"
#include "runtime/launch.h"

static inline bool hasGroupMemory(const Region *region)
{
    return region->request.sharedBytes && region->environment == ENVIRONMENT_LAST;
}

/* For such a region, in place of chooseGeometry and prepareReduction. */
Status prepareGroupMemory(Construct *construct, const Region *region, PreparedLaunch *prepared);

#endif
