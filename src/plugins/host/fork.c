#include "fork.h"

#include "call.h"
#include "module.h"
#include "root.h"
#include "wait.h"

#include <string.h>

/* What libomp's fork takes before the body's own arguments: three words for itself, and four for startThread. */
enum { LIBOMP_WORDS = 3, START_WORDS = 4 };

/* The bits of startThread's `facts`. */
enum { IN_ONLY_TEAM = 1, FINISHES_TASKS_FIRST = 2 };

static void call(Function function, const uint64_t *words, uint32_t count)
{
    if (callWithWords(function, words, count) != FERRY_OK)
        stopKernel("needs libffi for a region with this many variables", count);
}

void runBody(const RegionBody *body, int globalThread, int localThread)
{
    body->words[0] = (uintptr_t)&globalThread;
    body->words[1] = (uintptr_t)&localThread;
    call(body->function, body->words, THREAD_WORDS + body->argumentCount);
}

/* Everything comes by value, since libomp leaves unchanged arguments in the thread's cache. The region stays current
 * afterwards, for the tasks that the thread runs in the closing barrier. */
static void startThread(const int *globalThread, const int *localThread, Region *region, Function function,
                        uintptr_t facts, uintptr_t argumentCount, ...)
{
    here = (Position){.kind = THREADS_OF_LIBOMP,
                      .isInOnlyTeam = facts & IN_ONLY_TEAM,
                      .finishesTasksFirst = facts & FINISHES_TASKS_FIRST,
                      .region = region};
    GATHER_BODY(body, function, argumentCount, argumentCount);
    announceAcquire(region);
    runBody(&body, *globalThread, *localThread);
    announceRelease(&region->outer);
}

static void forkInLibomp(const Fork *fork, int globalThread)
{
    uint32_t count = fork->body->argumentCount;
    const Team *team = fork->region->team;
    const FerryModule *module = team->run->kernel ? team->run->kernel->module : NULL;
    /* A detached task may end only after a nowait reduction, so no barrier may wait for it there. */
    bool finishesTasksFirst = module && module->createsTasks && !module->detachesTasks;
    const uint64_t first[LIBOMP_WORDS + START_WORDS] = {
        (uintptr_t)fork->location, START_WORDS + count, (uintptr_t)startThread,
        /* The parameters of startThread, from `region` on. */
        (uintptr_t)fork->region, (uintptr_t)fork->body->function,
        (team->count == 1 ? IN_ONLY_TEAM : 0) | (finishesTasksFirst ? FINISHES_TASKS_FIRST : 0), count};
    uint64_t *words = memcpy(alloca(sizeof first + count * sizeof *words), first, sizeof first);
    for (uint32_t i = 0; i < count; i++)
        words[COUNT_OF(first) + i] = fork->body->words[THREAD_WORDS + i];

    libomp->pushThreads(fork->location, globalThread, fork->threads);
    if (fork->binding)
        libomp->pushBinding(fork->location, globalThread, fork->binding);
    Position outer = here;
    /* The thread sanitizer cannot see the barriers of libomp, which is built without it. */
    announceRelease(fork->region);
    call(libomp->fork, words, COUNT_OF(first) + count);
    announceAcquire(&fork->region->outer);
    here = outer;
}

/* A new number of threads would cut the root's team down, so the caller's is copied only if the kernel has set it. */
static void forkAsRoot(const Fork *fork)
{
    int threads = fork->region->team->setsThreads ? libomp->maxThreads() : 0;
    Root *root = impersonateRoot();
    int ownThreads = libomp->maxThreads();
    if (threads)
        libomp->setThreads(threads);
    forkInLibomp(fork, libomp->globalThread(fork->location));
    if (threads)
        libomp->setThreads(ownThreads);
    if (root)
        stopImpersonating(root);
}

/* libomp keeps the threads of a host thread's last region for its next, so N threads that take turns to launch would
 * keep N teams. Only the main thread and one other may keep a team of more than two. */
static bool mayKeepTeam(int globalThread, int threads)
{
    static atomic_int keeper;
    int known = 0;
    if (globalThread == 0 || threads <= 2)
        return true;
    bool isFirst = atomic_compare_exchange_strong(&keeper, &known, globalThread);
    return isFirst || known == globalThread;
}

void forkThreads(const Fork *fork)
{
    int globalThread = libomp->globalThread(fork->location);
    bool isNestedByKernel = getActiveLevel() > 0;
    const Run *run = fork->region->team->run;
    bool isRoot = libomp->activeLevel() == 0 &&
                  (run->root || (run->hostThreads == 1 && mayKeepTeam(globalThread, fork->threads)));
    if (isNestedByKernel || isRoot)
        forkInLibomp(fork, globalThread);
    else
        forkAsRoot(fork);
}
