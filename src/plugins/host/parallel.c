#include "parallel.h"

#include "cores.h"
#include "fork.h"
#include "loops.h"
#include "module.h"

#include <limits.h>
#include <stdlib.h>

/* No GPU runs fewer threads together. */
enum { WARP_SIZE = 32 };
/* More than a program that is written for a CPU asks for. */
enum { MOST_TEAMS_PER_CORE = 32 };
enum { LARGEST_GPU_TEAM = 1024, MOST_FULL_TEAMS = 1024 };

typedef struct {
    int threads;
    int binding;
} Clauses;

typedef struct {
    Region region;
    Position outer;
} SerializedRegion;

static THREAD_LOCAL Clauses pushed;

void pushThreads(CALLER, int count)
{
    (void)location, (void)globalThread;
    pushed.threads = count;
}

void pushBinding(CALLER, int binding)
{
    (void)location, (void)globalThread;
    pushed.binding = binding;
}

static Clauses takeClauses(void)
{
    Clauses clauses = pushed;
    pushed = (Clauses){0};
    return clauses;
}

static int withinLimit(const Team *team, int threads)
{
    return atMost(threads, team->threadLimit ? team->threadLimit : team->run->threadLimit);
}

/* The first region of a kernel without `teams` claims the cores, so all its regions have as many threads. */
static int countDefaultThreads(Team *team)
{
    if (!team->threads) {
        claimCores(team->run, withinLimit(team, countLoneThreads(team->run)));
        team->threads = team->run->cores;
    }
    return team->threads;
}

/* On a distributed loop, a number such as 256 is the size of a GPU's block, and so is any number in a grid of hundreds
 * of teams. Starting that many threads for each team would cost far more than the loop, so the team gets its usual
 * number. */
static bool isMeantForGpu(const Team *team, int threads)
{
    if (!team->isDistributing || getActiveLevel() > 0 || threads == 0)
        return false;
    int cores = libomp->coreCount();
    return (threads >= WARP_SIZE && threads > cores) || team->count > MOST_TEAMS_PER_CORE * cores;
}

/* What a region's code seems to do. */
typedef struct {
    bool asksForItsThreads;
    bool sharesLoop;
} RegionCode;

static RegionCode examineRegion(FerryModule *module, Function body)
{
    static THREAD_LOCAL Function latestBody;
    static THREAD_LOCAL RegionCode latest;
    if (body != latestBody)
        latest = (RegionCode){seemsToCall(module, body, (Function)getThreadNumber) ||
                                  seemsToCall(module, body, (Function)getThreadCount),
                              seemsToCall(module, body, (Function)endLoop)};
    latestBody = body;
    return latest;
}

/* `ferry check` gives code that counts on a GPU's full teams what it would get there. Loops are many, and seldom count
 * on it, so one is slowed down only if it asks about its threads. `body` is null if it is not yet known. */
static bool getsGpuTeam(const Region *outer, Function body)
{
    const Team *team = outer->team;
    if (!team->run->launch->grantsLikeGpu || outer->activeLevel > 0)
        return false;
    if (team->isDistributing && team->count > MOST_FULL_TEAMS)
        return false;
    RegionCode code = body ? examineRegion(team->run->kernel->module, body) : (RegionCode){.asksForItsThreads = true};
    return code.asksForItsThreads || !(team->isDistributing || code.sharesLoop);
}

/* What the program named, by a clause or a routine, or zero. */
static int countAskedThreads(const Region *outer, int clause, Function body)
{
    const Team *team = outer->team;
    bool followsSetting = team->setsThreads || outer->activeLevel > 0;
    int threads = clause > 0 ? clause : followsSetting ? libomp->maxThreads() : 0;
    int mostAllowed = withinLimit(team, threads ? threads : INT_MAX);
    if (mostAllowed != INT_MAX && getsGpuTeam(outer, body))
        return atMost(mostAllowed, LARGEST_GPU_TEAM);
    return isMeantForGpu(team, threads) ? 0 : withinLimit(team, threads);
}

static Region describeInnerRegion(bool isActive)
{
    const Region *outer = here.region;
    return (Region){.team = outer->team,
                    .outer = outer,
                    .level = outer->level + 1,
                    .activeLevel = outer->activeLevel + isActive,
                    .outerThread = getThreadNumber(),
                    .outerThreads = getThreadCount()};
}

/* The threads of the enclosing regions share a team's limit evenly. */
static int shareLimit(const Team *team, int threads)
{
    int limit = withinLimit(team, INT_MAX);
    for (int level = getLevel(); level > 0; level--)
        limit /= getTeamSize(level);
    return atMost(threads, atLeastOne(limit));
}

static void runRegion(void *location, const RegionBody *body, Clauses clauses)
{
    Team *team = here.region->team;
    prepareRun(team->run);
    int asked = countAskedThreads(here.region, clauses.threads, body->function);
    int threads = asked ? shareLimit(team, asked) : countDefaultThreads(team);
    if (threads > 1 && getActiveLevel() >= libomp->maxActiveLevels())
        threads = 1;
    Region region = describeInnerRegion(threads > 1);
    if (threads == 1) {
        Position outer = enterAlone(&region);
        runBody(body, libomp->globalThread(location), 0);
        leaveAlone(outer);
        return;
    }
    int extraCores = threads - (getActiveLevel() > 0 ? 1 : team->threads);
    occupyCores(extraCores);
    forkThreads(&(Fork){location, &region, body, threads, clauses.binding});
    releaseCores(extraCores);
}

void runParallel(void *location, int argumentCount, Function function, ...)
{
    GATHER_BODY(body, function, argumentCount, function);
    runRegion(location, &body, takeClauses());
}

void runParallelIf(void *location, int argumentCount, Function function, int condition, void *argument)
{
    if (!condition)
        pushed.threads = 1;
    runParallel(location, argumentCount > 0, function, argument);
}

void beginSerialized(CALLER)
{
    (void)location, (void)globalThread;
    takeClauses();
    SerializedRegion *serialized = malloc(sizeof *serialized);
    if (!serialized)
        stopKernel("cannot get the bytes for a parallel region", sizeof *serialized);
    serialized->region = describeInnerRegion(false);
    serialized->outer = enterAlone(&serialized->region);
}

void endSerialized(CALLER)
{
    (void)location, (void)globalThread;
    SerializedRegion *serialized = CONTAINER_OF(here.region, SerializedRegion, region);
    leaveAlone(serialized->outer);
    free(serialized);
}

/* A region that libomp has not heard of has no tasks to wait for. */
void waitAtBarrier(CALLER)
{
    if (here.kind != ONE_THREAD_UNANNOUNCED)
        libomp->barrier(location, globalThread);
}

int getThreadLimit(void)
{
    const Team *team = here.region->team;
    prepareRun(team->run);
    return withinLimit(team, INT_MAX);
}

/* An upper bound, so it need not claim any core. */
int getMaxThreads(void)
{
    Team *team = here.region->team;
    prepareRun(team->run);
    int asked = countAskedThreads(here.region, 0, NULL);
    if (asked)
        return asked;
    return team->threads ? team->threads : withinLimit(team, countLoneThreads(team->run));
}

void setThreadCount(int count)
{
    Team *team = here.region->team;
    prepareRun(team->run);
    if (here.kind == ONE_THREAD_UNANNOUNCED)
        announceRegion();
    if (getActiveLevel() == 0)
        team->setsThreads = true;
    libomp->setThreads(count);
}
