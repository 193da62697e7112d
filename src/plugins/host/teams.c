#include "teams.h"

#include "call.h"
#include "cores.h"
#include "parallel.h"
#include "reduction.h"
#include "shape.h"
#include "shared.h"
#include "wait.h"

#include <limits.h>
#include <string.h>
#include <time.h>

/* A block has at most this share of its group's teams before it, and of those after it. */
enum { BLOCK_FRACTION = 8 };
enum { SKIP_THE_BODY = 0 };
/* Beyond this, a thread's stack may not hold two teams' private copies. */
#define LARGE_FRAME (1024 * KIB)

typedef enum { SUM_UNDECIDED, SUM_BY_GROUPS, SUM_TEAM_BY_TEAM } SumOrder;

/* How far one thread of the crew has come. */
typedef struct {
    atomic_long firstUndoneGroup;
    atomic_long teamsSummed; /* under SUM_TEAM_BY_TEAM */
} Progress;

/* The crew is the threads that run teams. Blocks of neighbouring teams are dealt out to groups, and the groups to the
 * crew. A reduction is summed within each group and then over the groups in order, so it does not depend on the size
 * of the crew. */
typedef struct {
    Run *run;
    Shape shape;
    int groupCount;
    RegionBody body; /* without a function, each team runs the whole kernel and is a group of its own */
    bool isOneLoop;  /* flang's `teams distribute parallel do`, whose threads themselves reduce over all teams */
    Progress *progress;
    _Atomic(SumOrder) sumOrder;
} League;

struct Group {
    League *league;
    RegionBody body; /* with this thread's own words */
    char *sharedMemory;
    const char *stackTop;
    int globalThread;
    int crewThread;
    int crewSize;
    int number;
    long nextTeam;
    long endOfBlock;
    long endOfRound; /* in a round, each group gets one block */
    bool sumsTeamByTeam;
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
    if (group->sumsTeamByTeam) {
        atomic_long *summed = &league->progress[group->crewThread].teamsSummed;
        advanceTo(summed, *summed + 1);
    }
}

/* Blocks are small at both ends, so the groups get even shares even if only the first few teams have work. */
static void beginRound(Group *group, long firstTeam)
{
    const League *league = group->league;
    int fromAnEnd = atMost((int)firstTeam, (int)(league->shape.usefulTeams - firstTeam));
    long blockSize = atLeastOne(fromAnEnd / BLOCK_FRACTION / league->groupCount);
    group->nextTeam = firstTeam + group->number * blockSize;
    group->endOfBlock = group->nextTeam + blockSize;
    group->endOfRound = firstTeam + league->groupCount * blockSize;
}

static void runRestOfGroup(Group *group)
{
    while (group->nextTeam < group->league->shape.teams) {
        int number = (int)group->nextTeam++;
        if (group->nextTeam == group->endOfBlock)
            beginRound(group, group->endOfRound);
        runTeam(group, number);
    }
}

/* The first team to reach the reduction decides for all. */
static SumOrder settleSumOrder(const Group *group)
{
    League *league = group->league;
    if (league->shape.teams == league->groupCount)
        return SUM_BY_GROUPS;
    bool isLarge = (size_t)(group->stackTop - (const char *)__builtin_frame_address(0)) > LARGE_FRAME;
    SumOrder settled = SUM_UNDECIDED;
    atomic_compare_exchange_strong(&league->sumOrder, &settled, isLarge ? SUM_TEAM_BY_TEAM : SUM_BY_GROUPS);
    return league->sumOrder;
}

/* The crew's threads add their first teams in turn, then their second, and so on. */
static void awaitEarlierTeams(const Group *group)
{
    const Progress *progress = group->league->progress;
    long summed = progress[group->crewThread].teamsSummed;
    for (int other = 0; other < group->crewSize; other++)
        awaitAtLeast(&progress[other].teamsSummed, summed + (other < group->crewThread));
}

static void awaitEarlierGroups(const Group *group)
{
    for (int other = 0; other < group->crewSize; other++)
        if (other != group->crewThread)
            awaitAtLeast(&group->league->progress[other].firstUndoneGroup, group->number);
}

bool gatherTeams(void *copies, Combiner *combine)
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
    if (settleSumOrder(group) == SUM_TEAM_BY_TEAM) {
        group->sumsTeamByTeam = true;
        awaitEarlierTeams(group);
        return true;
    }
    /* The copies are in the caller's frame, so the group's other teams run on top of it. */
    if (group->body.function) {
        group->copies = copies;
        runRestOfGroup(group);
    }
    awaitEarlierGroups(group);
    return true;
}

static uint64_t readClock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The body of the crew's region. */
static void runGroups(const int *globalThread, const int *crewThread, League *league)
{
    size_t wordBytes = (THREAD_WORDS + league->body.argumentCount) * sizeof(uint64_t);
    Group group = {.league = league,
                   .body = league->body,
                   .sharedMemory = allocateSharedMemory(league->run),
                   .stackTop = __builtin_frame_address(0),
                   .globalThread = *globalThread,
                   .crewThread = *crewThread,
                   .crewSize = getThreadCount()};
    group.body.words = memcpy(alloca(wordBytes), league->body.words, wordBytes);
    Progress *progress = &league->progress[*crewThread];
    bool isTimed = *crewThread == 0 && isWorthTiming(league->run);
    uint64_t begin = isTimed ? readClock() : 0;
    for (long number = *crewThread; number < league->groupCount; number += group.crewSize) {
        group.number = (int)number;
        group.copies = NULL;
        beginRound(&group, 0);
        runRestOfGroup(&group);
        advanceTo(&progress->firstUndoneGroup, number + group.crewSize);
    }
    if (group.sumsTeamByTeam)
        advanceTo(&progress->teamsSummed, LONG_MAX);
    if (isTimed)
        recordWork(league->run, (readClock() - begin) * (uint64_t)(group.crewSize * league->shape.threadsPerTeam));
    releaseSharedMemory(group.sharedMemory);
}

static THREAD_LOCAL int latestTeams;

uint32_t countLatestTeams(void)
{
    return (uint32_t)latestTeams;
}

static void runLeague(void *location, League *league)
{
    Shape shape = league->shape;
    latestTeams = shape.teams;
    if (shape.teams == 1 && !isWorthTiming(league->run)) {
        Group only = {.league = league,
                      .body = league->body,
                      .sharedMemory = here.region->team->sharedMemory,
                      .globalThread = libomp->globalThread(location)};
        runTeam(&only, 0);
        return;
    }
    league->groupCount = league->body.function ? atMost(shape.teams, league->run->wantedThreads) : shape.teams;
    league->progress = alloca((size_t)shape.crew * sizeof(Progress));
    for (int thread = 0; thread < shape.crew; thread++)
        league->progress[thread] = (Progress){.firstUndoneGroup = thread};
    uint64_t words[] = {[THREAD_WORDS] = (uintptr_t)league};
    RegionBody crew = {(Function)runGroups, words, 1};
    if (shape.crew == 1)
        runBody(&crew, libomp->globalThread(location), 0);
    else
        forkThreads(&(Fork){.location = location, .region = here.region, .body = &crew, .threads = shape.crew});
}

static TeamsCode examineTeams(FerryKernel *kernel, Function body)
{
    TeamsCode code = atomic_load_explicit(&kernel->teamsCode, memory_order_relaxed);
    if (code)
        return code;
    bool reduces = seemsToCall(kernel->module, body, (Function)beginReduction) ||
                   seemsToCall(kernel->module, body, (Function)beginReductionNowait);
    code = TEAMS_EXAMINED | (reduces ? TEAMS_REDUCE : 0) |
           (seemsToCall(kernel->module, body, (Function)runParallel) ? TEAMS_START_THREADS : 0);
    atomic_store_explicit(&kernel->teamsCode, code, memory_order_relaxed);
    return code;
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
    Shape shape = chooseShape(run, clauses, examineTeams(run->kernel, function));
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
                                    .shape = chooseShape(team->run, clauses, isSpmd ? TEAMS_START_THREADS : 0),
                                    .body.words = words,
                                    .isOneLoop = isSpmd});
    return SKIP_THE_BODY;
}
