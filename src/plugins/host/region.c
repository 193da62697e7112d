#include "region.h"

#include "slice.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* For a thread that a kernel started by itself, as with pthread_create. */
static const FerryLaunch noLaunch;
static Run noRun = {.launch = &noLaunch, .wantedThreads = 1, .hostThreads = 1, .threadLimit = INT_MAX, .cores = 1};
static Team noTeam = {.run = &noRun, .count = 1, .threads = 1};
static Region noRegion = {.team = &noTeam};

/* The gate uses these two. */
__attribute__((used)) THREAD_LOCAL Position here = {.kind = THREADS_OF_LIBOMP, .region = &noRegion};

void prepareRun(Run *run)
{
    if (run->wantedThreads)
        return;
    run->wantedThreads = libomp->maxThreads();
    run->hostThreads = libomp->teamCount();
    /* In a host `teams`, libomp's limit is that of the host's team, which does not bind a device. */
    run->threadLimit = run->hostThreads > 1 ? INT_MAX : libomp->threadLimit();
    /* The task that the compiler gave the limit of `target` is in another process. */
    if (run->launch->grantsLikeGpu && (int)run->launch->threadLimit > 0)
        run->threadLimit = (int)run->launch->threadLimit;
    for (int level = libomp->level(); level > 0; level--)
        run->hostThreads *= libomp->teamSize(level);
    bool isNowaitInTeam = run->launch->isNowait && run->hostThreads > 1;
    /* libomp numbers the threads of its own team from 1. */
    run->isOnHiddenHelper = isNowaitInTeam && libomp->globalThread(noLocation) == libomp->threadNumber() + 1;
    /* libomp crashes if it hands a task to one of its nowait threads while that is inside a region. Before release
     * 19 it also crashes at a region of one thread inside another that has launched with nowait. */
    if (isNowaitInTeam || (libomp->level() > 0 && libomp->threadCount() == 1))
        run->root = impersonateRoot();
    if (run->isOnHiddenHelper)
        shortenTimeSlice();
}

int getGlobalThread(void *location)
{
    if (isOnlyThread())
        prepareRun(here.region->team->run);
    return libomp->globalThread(location);
}

__attribute__((used)) void announceRegion(void)
{
    libomp->beginSerialized(noLocation, getGlobalThread(noLocation));
    here.kind = ONE_THREAD_ANNOUNCED;
}

int getThreadNumber(void)
{
    return isOnlyThread() ? 0 : libomp->threadNumber();
}

int getThreadCount(void)
{
    return isOnlyThread() ? 1 : libomp->threadCount();
}

int getTeamNumber(void)
{
    return here.region->team->number;
}

int getTeamCount(void)
{
    return here.region->team->count;
}

int getLevel(void)
{
    return here.region->level;
}

int getActiveLevel(void)
{
    return here.region->activeLevel;
}

int isInParallel(void)
{
    return getActiveLevel() > 0;
}

/* The enclosing region just inside a level that is below the current one. */
static const Region *findRegionInside(int level)
{
    const Region *region = here.region;
    while (region->level > level + 1)
        region = region->outer;
    return region;
}

int getAncestorThread(int level)
{
    if (level < 0 || level > getLevel())
        return -1;
    return level == getLevel() ? getThreadNumber() : findRegionInside(level)->outerThread;
}

int getTeamSize(int level)
{
    if (level < 0 || level > getLevel())
        return -1;
    return level == getLevel() ? getThreadCount() : findRegionInside(level)->outerThreads;
}

void stopKernel(const char *cause, size_t count)
{
    fprintf(stderr, "ferry: error: a CPU kernel %s (%zu)\n", cause, count);
    abort();
}
