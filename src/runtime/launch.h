/* The one way in which a region's kernel is launched, whether its items took a shortcut or the full way. */
#ifndef FERRY_RUNTIME_LAUNCH_H
#define FERRY_RUNTIME_LAUNCH_H

#include "device/kernel.h"
#include "dialect/arguments.h"
#include "runtime/hostcalls.h"
#include "runtime/printing.h"

typedef struct {
    LaunchRequest request;
    EnvironmentPlace environment;
    bool takesPointerArray;
    bool isNowait;
    uint8_t groupFallback; /* a GroupFallback */
    uint8_t convention;    /* a FerryConvention */
} Region;

/* A region's argument words begin with one that is kept for a launch environment that comes first. */
enum { FIRST_ARGUMENT = 1, NO_ENVIRONMENT_SLOT = -1, NO_BLOCK_ITEM = INT32_MAX };

/* A launch that has been described, and for which only the argument words may still change. */
typedef struct {
    const Kernel *kernel;
    FerryLaunch launch;
    int environmentSlot; /* a position among the argument words */
    uint32_t blockItem;  /* the item that holds GCC's arguments on a GPU */
} PreparedLaunch;

COLD Status failUnknownEnvironment(const Kernel *kernel);

/* On a GPU, chooseGeometry follows. */
static ALWAYS_INLINE Status prepareLaunch(const Region *region, const Kernel *kernel, uint64_t *words, size_t wordCount,
                                          PreparedLaunch *prepared)
{
    prepared->kernel = kernel;
    bool isFirst = region->environment == ENVIRONMENT_FIRST;
    if (UNLIKELY(region->environment == ENVIRONMENT_FIRST_OR_NONE)) {
        if (kernel->traits.takesEnvironment == ANSWER_UNKNOWN)
            return failUnknownEnvironment(kernel);
        isFirst = kernel->traits.takesEnvironment == ANSWER_YES;
    }
    bool isLast = region->environment == ENVIRONMENT_LAST && wordCount > FIRST_ARGUMENT;
    words[isLast ? wordCount - 1 : 0] = NO_ENVIRONMENT;
    size_t skipped = isFirst ? 0 : FIRST_ARGUMENT;
    const LaunchRequest *request = &region->request;
    prepared->environmentSlot = isFirst ? 0 : isLast ? (int)wordCount - 1 : NO_ENVIRONMENT_SLOT;
    prepared->launch =
        (FerryLaunch){.arguments = words + skipped,
                      .argumentCount = (uint32_t)(wordCount - skipped),
                      .convention = region->convention,
                      .takesPointerArray = region->takesPointerArray,
                      .blocks = {1, 1, 1},
                      .threads = {1, 1, 1},
                      .sharedBytes = request->sharedBytes ? request->sharedBytes : (uint32_t)options.sharedSize,
                      .threadLimit = request->threads[0],
                      .teamCount = request->teams[0],
                      .hasTeams = request->hasTeams,
                      .isNowait = region->isNowait,
                      .needsOwnState = request->needsOwnState,
                      .tripCount = request->tripCount};
    return FERRY_OK;
}

/* The construct is null for a shortcut that no reader observes. */
static ALWAYS_INLINE Status launchPrepared(Queue *queue, const PreparedLaunch *prepared,
                                           const struct Construct *construct)
{
    if (UNLIKELY(prepared->kernel->callsHost))
        return runCallingKernel(queue, prepared->kernel, &prepared->launch, construct);
    if (UNLIKELY(prepared->kernel->printBuffer))
        return runPrintingKernel(queue, prepared->kernel, &prepared->launch, construct);
    return launchKernel(queue, prepared->kernel, &prepared->launch, construct);
}

#endif
