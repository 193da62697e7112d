/* The default level has a credit of one second for watching, and earns half of the time that it runs without.
 * Costs come from a table and not from a clock, so that a busy machine does not make a short run see less. */
#include "check/tool/tool.h"

#include "support/index.h"

#include <time.h>

#define SECOND 1e9

static double credit = SECOND;
static double lastEarned;
static bool isSaving;
static int64_t readsLeft;

void spend(Cost cost, uint64_t count)
{
    static const double nanoseconds[] = {
        [COST_BYTE] = 0.2, [COST_ACCESS] = 2000, [COST_PAGE] = 4000, [COST_STEP] = 8000};
    credit -= nanoseconds[cost] * (double)count;
}

bool canAffordWatching(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now = (double)clock.tv_sec * SECOND + (double)clock.tv_nsec;
    credit += isSaving ? (now - lastEarned) / 2 : 0;
    lastEarned = now;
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
