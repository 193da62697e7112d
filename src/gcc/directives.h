/* What GCC's OpenMP and OpenACC directives have in common. */
#ifndef FERRY_GCC_DIRECTIVES_H
#define FERRY_GCC_DIRECTIVES_H

#include "device/async.h"
#include "gcc/list.h"
#include "runtime/execute.h"

typedef struct {
    Site site; /* a region's key is its host function */
    GccTraits traits;
    GccList list;
} Directive;

/* Null if the directive is left to the host. The number is OpenMP's, and not a request for the default device. */
Target *findGccTarget(const Directive *directive, int number);

/* With libgomp on a GPU, a synchronous construct follows the work of all queues, and programs have come to rely on it.
 */
static ALWAYS_INLINE void followAsyncWork(const GccTraits *traits, Target *target)
{
    if (UNLIKELY(hasAsyncWork(&target->device)) && !traits->isAsync)
        awaitAsync(&target->device, ALL_QUEUES, NO_QUEUE);
}

/* `extraFlags` are added to each item that the program names. */
Construct *decodeDirective(const Directive *directive, Target *target, uint32_t extraFlags);
/* For one that followAllocations makes up. */
void runGccDataPlainly(const Directive *directive, Target *target);

/* False if the host must run the region. */
bool runGccRegion(const Directive *directive, Target *target, const LaunchRequest *request);
/* For a region that staysRunning, until finishRunningRegion. Null if the host must run it. */
Construct *startGccRegion(const Directive *directive, Target *target, const LaunchRequest *request);
void runGccData(const Directive *directive, Target *target, uint32_t extraFlags);

/* dataregions.c. The target is null for the host. */
void beginDataRegion(const Directive *directive, Target *target);
void endDataRegion(const void *callSite);

#endif
