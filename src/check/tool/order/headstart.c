/* Holds a thread back until the task that it has just created has run elsewhere. What the thread does next is then
 * judged against that task's storage, however the two would have been scheduled. The task may in turn be waiting for
 * the thread, so the thread's patience is limited. */
#include "check/tool/host.h"
#include "check/tool/order/order.h"

#include "support/index.h"

#include <time.h>
#include <unistd.h>

/* In nanoseconds: for one task, and at the default level for all together. */
#define PATIENCE 2000000000LL
#define TOTAL_PATIENCE (2 * PATIENCE)
#define POLL_INTERVAL 50000

enum { ROUTINE_BITS = 10 };

/* Of the task directives that are not waited for: their first task has yet to end, did not offload, or took too long.
 */
static const void *passedOver[1 << ROUTINE_BITS];
static int64_t timeWaited;
static THREAD_LOCAL HeadStart *offered;

static const void **slotOf(const void *routine)
{
    return &passedOver[hashAddress((uintptr_t)routine, ROUTINE_BITS)];
}

static int64_t nanosecondsNow(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

HeadStart *offerHeadStart(const void *routine)
{
    bool isAffordable = LOAD(timeWaited) < TOTAL_PATIENCE || (LOAD(counters) && counters->isPrecise);
    if (LOAD(*slotOf(routine)) == routine || !isAffordable || needsUnifiedMemory || isForkedChild)
        return NULL;
    /* In a team of two, the only other thread would be the one that is waiting for this one. */
    const HeadStart *own = runningHeadStart();
    if (own && !LOAD(own->isOver))
        return NULL;
    STORE(*slotOf(routine), routine);
    enterChecker();
    suspendStretch();
    offered = allocZeroed(1, sizeof *offered);
    *offered = (HeadStart){.references = 1, .creator = gettid()};
    leaveChecker();
    return offered;
}

HeadStart *takeHeadStart(TaskScope scope, bool isHostCode)
{
    HeadStart *taken = offered;
    offered = NULL;
    if (!taken)
        return NULL;
    taken->references++;
    taken->scope = scope;
    taken->followsConstructs = isHostCode;
    return taken;
}

void endHeadStart(HeadStart *headStart)
{
    STORE(headStart->isOver, true);
    if (FETCH_ADD(headStart->references, -1) == 1) {
        free(headStart->dependences.at);
        free(headStart);
    }
}

void awaitHeadStart(HeadStart *headStart, const void *routine)
{
    if (!headStart)
        return;
    bool wasDeferred = offered != headStart;
    offered = NULL;
    int savedError = errno;
    int64_t start = nanosecondsNow();
    while (wasDeferred && !LOAD(headStart->isOver) && nanosecondsNow() - start < PATIENCE)
        nanosleep(&(struct timespec){.tv_nsec = POLL_INTERVAL}, NULL);
    FETCH_ADD(timeWaited, nanosecondsNow() - start);
    errno = savedError;

    enterChecker();
    bool hasEnded = LOAD(headStart->isOver);
    /* A host task's constructs are followed only if all of them came before its creator went on. */
    Pending *unfinished = hasEnded ? NULL : pendingOfHostTask(headStart);
    if (unfinished)
        forgetPending(unfinished);
    if (hasEnded && LOAD(headStart->hasOffloaded))
        STORE(*slotOf(routine), NULL);
    /* A task that has run unwatched may have overwritten marked bytes. */
    forgetOpenMarks();
    if (LOAD(counters) && canAffordWatching()) /* in GCC's programs, the checker starts at the first directive */
        beginStretch();
    endHeadStart(headStart);
    leaveChecker();
}
