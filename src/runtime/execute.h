/* Runs a decoded construct on its device, or decides that the host must. Failures end the process. */
#ifndef FERRY_RUNTIME_EXECUTE_H
#define FERRY_RUNTIME_EXECUTE_H

#include "device/kernel.h"
#include "mapping/construct.h"
#include "runtime/target.h"

enum { DEFAULT_DEVICE = -1, NO_ENVIRONMENT_SLOT = -1 };

/* Where a directive stands in the program. */
typedef struct {
    ConstructKind kind;
    bool isNowait;
    const char *place;
    const void *callSite;
    const void *kernelKey;
} Site;

typedef struct {
    LaunchRequest request;
    int environmentSlot; /* the kernel argument that takes the launch environment */
    bool takesPointerArray;
} Region;

/* On one thread, until a GPU's geometry is chosen. */
static inline FerryLaunch describeLaunch(const uint64_t *arguments, size_t count, uint32_t sharedBytes)
{
    return (FerryLaunch){.arguments = arguments,
                         .argumentCount = (uint32_t)count,
                         .blocks = {1, 1, 1},
                         .threads = {1, 1, 1},
                         .sharedBytes = sharedBytes ? sharedBytes : (uint32_t)options.sharedSize};
}

int defaultDeviceNumber(void);

/* Null if the directive is left to the host. */
Target *findTarget(const Site *site, int64_t deviceNumber);
Construct *openConstruct(const Site *site, Target *target);

/* These take the construct, once its items have been added. */

/* False if the host must run the region. */
bool executeRegion(Construct *construct, const Region *region);
/* Each translation's slot is a position in `answers`. */
void executeData(Construct *construct, void **answers);
/* For a region that ran on a loan, which was recalled. */
COLD void finishRecalledRegion(Construct *construct);
COLD _Noreturn void abandonConstruct(const Construct *construct, Status status);

/* Finishes a nowait region that was left running, if its kernel has ended. */
bool tryToFinishRegion(Construct *construct);

#endif
