#include "teams.h"

#include "call.h"
#include "cores.h"
#include "parallel.h"
#include "shape.h"
#include "shared.h"
#include "wait.h"

#include <string.h>
#include <time.h>

/* Enough to even out teams whose work grows or shrinks with their number. */
enum { BLOCKS_PER_GROUP = 8 };
enum { SKIP_THE_BODY = 0 };

/* Blocks of neighbouring teams are dealt out to groups, and the groups to the crew's threads. A reduction is summed
 * within each group and then over the groups in order, so it does not depend on the size of the crew. */
typedef struct {
    Run *run;
    Shape shape;
    int groupCount;
    int blockSize;
    RegionBody body; /* without a function, each team runs the whole kernel and is a group of its own */
    bool isOneLoop;  /* flang's `teams distribute parallel do`, whose threads themselves reduce over all teams */
    atomic_long *firstUndone; /* for each thread of the crew: it has finished its groups before this one */
} League;

struct Group {
    const League *league;
    RegionBody body; /* with this thread's own words */
    char *sharedMemory;
    int globalThread;
    int crewThread;
    int crewSize;
    int number;
    long nextTeam;
    long endOfBlock;
    void *copies; /* its first team's private copies, once that has reached the reduction */
};

static THREAD_LOCAL TeamsClauses pushed;

void pushTeams(CALLER, int count, int threadLimit)
{
    pushTeamsBetween(location, globalThread, count, count, threadLimit);
}

void pushTeamsBetween(CALLER, int least, int most, int threadLimit)
{
    (void)location, (void)globalThread;
    pushed = (TeamsClauses){least > 0 ? least : most, most, threadLimit};
}

static void runTeam(Group *group, int number)
{
    const League *league = group->league;
    Team team = {.run = league->run,
                 .group = group,
                 .sharedMemory = group->sharedMemory,
                 .number = number,
                 .count = league->shape.teams,
                 .threads = league->shape.threadsPerTeam,
                 .threadLimit = league->shape.threadLimit,
                 .isDistributing = league->isOneLoop};
    Region region = {.team = &team};
    Position outer = enterAlone(&region);
    if (group->body.function)
        runBody(&group->body, group->globalThread, 0);
    else
        callKernel(league->run->kernel->function, league->run->launch);
    leaveAlone(outer);
}

static void runRestOfGroup(Group *group)
{
    const League *league = group->league;
    while (group->nextTeam < league->shape.teams) {
        int number = (int)group->nextTeam++;
        if (group->nextTeam == group->endOfBlock) {
            group->endOfBlock += (long)league->groupCount * league->blockSize;
            group->nextTeam = group->endOfBlock - league->blockSize;
        }
        runTeam(group, number);
    }
}

/* The first team of a group stays in here, to keep its copies alive while the others run and add theirs. */
bool awaitTurnOfTeam(void *copies, Combiner *combine)
{
    const Team *team = here.region->team;
    Group *group = team->group;
    if (team->count == 1)
        return true;
    bool isOverTeams = group->league->isOneLoop ? getLevel() == 1 : getLevel() == 0 && !team->isDistributing;
    if (!isOverTeams)
        return true;
    if (group->copies) {
        combine(group->copies, copies);
        return false;
    }
    if (group->body.function) {
        group->copies = copies;
        runRestOfGroup(group);
    }
    for (int other = 0; other < group->crewSize; other++)
        if (other != group->crewThread)
            awaitAtLeast(&group->league->firstUndone[other], group->number);
    return true;
}

static uint64_t readClock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The body of the crew's region. */
static void runGroups(const int *globalThread, const int *crewThread, const League *league)
{
    size_t wordBytes = (THREAD_WORDS + league->body.argumentCount) * sizeof(uint64_t);
    Group group = {.league = league,
                   .body = league->body,
                   .sharedMemory = allocateSharedMemory(league->run),
                   .globalThread = *globalThread,
                   .crewThread = *crewThread,
                   .crewSize = getThreadCount()};
    group.body.words = memcpy(alloca(wordBytes), league->body.words, wordBytes);
    bool isTimed = *crewThread == 0 && isWorthTiming(league->run);
    uint64_t begin = isTimed ? readClock() : 0;
    for (long number = *crewThread; number < league->groupCount; number += group.crewSize) {
        group.number = (int)number;
        group.nextTeam = number * league->blockSize;
        group.endOfBlock = group.nextTeam + league->blockSize;
        group.copies = NULL;
        runRestOfGroup(&group);
        atomic_store_explicit(&league->firstUndone[*crewThread], number + group.crewSize, memory_order_release);
    }
    if (isTimed)
        recordWork(league->run, (readClock() - begin) * (uint64_t)(group.crewSize * league->shape.threadsPerTeam));
    releaseSharedMemory(group.sharedMemory);
}

static void runLeague(void *location, League *league)
{
    Shape shape = league->shape;
    league->groupCount = league->body.function ? atMost(shape.teams, league->run->wantedThreads) : shape.teams;
    league->blockSize = atLeastOne(shape.usefulTeams / league->groupCount / BLOCKS_PER_GROUP);
    league->firstUndone = alloca((size_t)shape.crew * sizeof(atomic_long));
    for (int thread = 0; thread < shape.crew; thread++)
        atomic_init(&league->firstUndone[thread], thread);
    uint64_t words[] = {[THREAD_WORDS] = (uintptr_t)league};
    RegionBody crew = {(Function)runGroups, words, 1};
    if (shape.crew == 1)
        runBody(&crew, libomp->globalThread(location), 0);
    else
        forkThreads(&(Fork){.location = location, .region = here.region, .body = &crew, .threads = shape.crew});
}

static bool startsThreads(FerryKernel *kernel, Function teamsBody)
{
    TeamsKind kind = atomic_load_explicit(&kernel->teamsKind, memory_order_relaxed);
    if (kind == TEAMS_UNSEEN) {
        kind = seemsToCall(kernel->module, teamsBody, (Function)runParallel) ? TEAMS_START_THREADS : TEAMS_SERIAL;
        atomic_store_explicit(&kernel->teamsKind, kind, memory_order_relaxed);
    }
    return kind == TEAMS_START_THREADS;
}

void runTeams(void *location, int argumentCount, Function function, ...)
{
    GATHER_BODY(body, function, argumentCount, function);
    TeamsClauses clauses = pushed;
    pushed = (TeamsClauses){0};
    const Team *outer = here.region->team;
    Run *run = outer->run;
    /* OpenMP does not allow these, but a function with a host's `teams` may be called from anywhere. */
    if (!run->kernel || outer->group || outer->threads || getLevel() > 0) {
        runBody(&body, getGlobalThread(location), 0);
        return;
    }
    Shape shape = chooseShape(run, clauses, startsThreads(run->kernel, function));
    runLeague(location, &(League){.run = run, .shape = shape, .body = body});
    releaseCores(run->cores);
    run->cores = 0;
}

/* flang leaves thread_limit to the launch, or only records a constant one in the kernel. */
static int findFlangLimit(const FerryLaunch *launch, const KernelConfiguration *configuration)
{
    enum { WITHOUT_CLAUSE = 256 };
    if (launch->threadLimit)
        return (int)launch->threadLimit;
    return configuration->maxThreads > 0 && configuration->maxThreads != WITHOUT_CLAUSE ? configuration->maxThreads : 0;
}

int32_t beginFlangKernel(const KernelConfiguration *configuration)
{
    Team *team = here.region->team;
    const FerryLaunch *launch = team->run->launch;
    if (team->group)
        return RUN_THE_BODY;
    if (!launch->hasTeams) {
        team->threadLimit = findFlangLimit(launch, configuration);
        return RUN_THE_BODY;
    }
    bool isSpmd = configuration->mode == MODE_SPMD || configuration->mode == MODE_SPMD_NO_LOOP;
    TeamsClauses clauses = {(int)launch->teamCount, (int)launch->teamCount, findFlangLimit(launch, configuration)};
    uint64_t words[THREAD_WORDS] = {0};
    runLeague(noLocation, &(League){.run = team->run,
                                    .shape = chooseShape(team->run, clauses, isSpmd),
                                    .body.words = words,
                                    .isOneLoop = isSpmd});
    return SKIP_THE_BODY;
}
