/* Runs a decoded construct on its device, or decides that the host must. Failures end the process. */
#ifndef FERRY_RUNTIME_EXECUTE_H
#define FERRY_RUNTIME_EXECUTE_H

#include "mapping/construct.h"
#include "runtime/launch.h"
#include "runtime/target.h"

enum { DEFAULT_DEVICE = -1 };

/* Where a directive stands in the program. */
typedef struct {
    ConstructKind kind;
    bool isNowait;
    const char *place;
    const void *callSite;
    const void *kernelKey;
} Site;

int defaultDeviceNumber(void);

/* Null if the directive is left to the host. */
Target *findTarget(const Site *site, int64_t deviceNumber);
/* What that does if getTarget gives none, with this status. */
void leaveToHost(const Site *site, const GccTraits *traits, int64_t deviceNumber, Status lookup);
Construct *openConstruct(const Site *site, Target *target);

/* These take the construct, once its items have been added. */

/* False if the host must run the region. */
bool executeRegion(Construct *construct, const Region *region);
/* Each translation's slot is a position in `answers`. */
void executeData(Construct *construct, void **answers);
COLD _Noreturn void abandonConstruct(const Construct *construct, Status status);

/* A construct's work lies between these two: they give it a queue, and tell the readers of events. */
void beginWork(Construct *construct);
void endWork(Construct *construct);

/* The device address that the program gets for a host address, or zero if that is not mapped. */
uintptr_t exposeDeviceAddress(Target *target, uintptr_t host);

/* Finishes a nowait region that was left running, if its kernel has ended. */
bool tryToFinishRegion(Construct *construct);
bool hasRunningRegions(void);
/* False if too many are. */
bool mayLeaveRegionRunning(void);
/* Waits for its kernel. */
void finishRunningRegion(Construct *construct);

#endif
