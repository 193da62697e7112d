/* The default level has a credit of one second for watching, and earns half of the time that it runs without.
 * Costs come from a table and not from a clock, so that a busy machine does not make a short run see less. Nor does
 * the wait for a processor earn anything, or such a machine would have more to watch, and be slowed twice over. */
#include "check/tool/tool.h"

#include "support/index.h"

#include <time.h>

#define SECOND 1e9

static double credit = SECOND;
static bool isSaving;
static int64_t readsLeft;

void spend(Cost cost, uint64_t count)
{
    static const double nanoseconds[] = {
        [COST_BYTE] = 0.2, [COST_ACCESS] = 2000, [COST_PAGE] = 4000, [COST_STEP] = 8000};
    credit -= nanoseconds[cost] * (double)count;
}

static double readClock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec * SECOND + (double)now.tv_nsec;
}

/* How long the program or its device has been running since the last time. Their clocks are slow to read. */
static double takeRunningTime(void)
{
    static double lastTime, lastWork;
    double elapsed = readClock(CLOCK_MONOTONIC) - lastTime;
    if (elapsed < SECOND / 1000)
        return 0;
    double work = readClock(CLOCK_PROCESS_CPUTIME_ID) + (hasDeviceStarted() ? readClock(CHANNEL->deviceClock) : 0);
    double worked = work > lastWork ? work - lastWork : 0;
    lastTime += elapsed;
    lastWork = work;
    return worked < elapsed ? worked : elapsed;
}

bool canAffordWatching(void)
{
    double ran = takeRunningTime();
    credit += isSaving ? ran / 2 : 0;
    /* Credit is saved up for several launches in a row: a stale byte is certain only between two watched ones. */
    isSaving = credit < (isSaving ? SECOND / 4 : 0);
    return counters->isPrecise || !isSaving;
}

bool shouldWatchConstruct(const void *callSite)
{
    static Index visited;
    if (callSite && !findExactly(&visited, (uintptr_t)callSite))
        insertKey(&visited, (uintptr_t)callSite, &visited);
    else if (!canAffordWatching())
        return false;
    readsLeft = accessAllowance();
    return true;
}

bool payForHostRead(void)
{
    if (readsLeft == 0)
        return false;
    readsLeft--;
    spend(COST_STEP, 1);
    spend(COST_PAGE, 2);
    return true;
}

/* A page's marks take twice its size, and the first touch of so much memory is most of the time of checking large
 * arrays. */
bool shouldMarkPage(Range section, uintptr_t address)
{
    enum { SAMPLED_PAGES = 64 };
    const size_t fullyMarked = 16 * MIB; /* at each end */
    return counters->isPrecise || address - section.begin < fullyMarked || section.end - address <= fullyMarked ||
           address / PAGE_BYTES % SAMPLED_PAGES == 0;
}

int64_t accessAllowance(void)
{
    return counters->isPrecise ? INT64_MAX : 20000;
}

int64_t stepAllowance(void)
{
    return counters->isPrecise ? 5000000 : 20000;
}
