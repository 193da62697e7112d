#include "shape.h"

#include "cores.h"

/* Less work than this does not repay waking threads that compete with the host's. */
#define SHORT_NANOSECONDS 100e3F
/* More than this is not just a thread that lost its core for a time slice. */
#define SURELY_LONG_NANOSECONDS 20e6F
/* With this many teams for each thread, a last round that leaves some idle costs little. */
enum { MANY_ROUNDS = 4 };
/* A long loop gets several teams for each thread, which evens out iterations of unequal length. */
enum { MOST_TEAMS_PER_THREAD = 8, LEAST_ITERATIONS_PER_TEAM = 64 };

static float countIterations(const Run *run)
{
    return (float)(run->launch->tripCount ? run->launch->tripCount : 1);
}

bool isWorthTiming(const Run *run)
{
    return run->hostThreads > 1;
}

/* It takes two slow launches in a row to make a kernel long. Threads race here, which only costs a sample. */
void recordWork(const Run *run, uint64_t nanoseconds)
{
    FerryKernel *kernel = run->kernel;
    float latest = (float)nanoseconds / countIterations(run);
    float previous = atomic_exchange_explicit(&kernel->latestCost, latest, memory_order_relaxed);
    bool isDoubtful = previous > 0 && previous < latest && (float)nanoseconds < SURELY_LONG_NANOSECONDS;
    atomic_store_explicit(&kernel->expectedCost, isDoubtful ? previous : latest, memory_order_relaxed);
}

/* This decides only where the teams run. They, their threads and the order of their sums stay the same. */
static bool isExpectedShort(const Run *run)
{
    float cost = atomic_load_explicit(&run->kernel->expectedCost, memory_order_relaxed);
    return isWorthTiming(run) && cost > 0 && cost * countIterations(run) < SHORT_NANOSECONDS;
}

/* A team beyond the number of iterations has nothing to do. */
static int countUsefulTeams(const Run *run, int teams)
{
    uint64_t iterations = run->launch->tripCount;
    return iterations && iterations < (uint64_t)teams ? (int)iterations : teams;
}

/* In a reduction each team has private copies to fill and add, which may be large arrays. */
static int countTeams(const Run *run, TeamsClauses clauses, int teamSize, bool reduces)
{
    int atOnce = (run->wantedThreads + teamSize - 1) / teamSize;
    size_t rounds = reduces ? 1 : run->launch->tripCount / LEAST_ITERATIONS_PER_TEAM / (size_t)atOnce;
    int preferred =
        atOnce == 1 ? 1 : countUsefulTeams(run, atOnce * atLeastOne((int)minSize(rounds, MOST_TEAMS_PER_THREAD)));
    if (clauses.mostTeams > 0)
        return atMost(preferred > clauses.leastTeams ? preferred : clauses.leastTeams, clauses.mostTeams);
    int set = libomp->maxTeams();
    return set > 0 ? set : preferred;
}

/* From serial code, teams that start threads are best served one at a time with all the cores, which also lets a
 * dynamic schedule balance them. Any others get a core each. */
Shape chooseShape(Run *run, TeamsClauses clauses, TeamsCode code)
{
    prepareRun(run);
    int wanted = run->wantedThreads;
    Shape shape = {.threadLimit = clauses.threadLimit > 0 ? clauses.threadLimit : libomp->teamsThreadLimit()};
    int largestTeam = atMost(wanted, shape.threadLimit > 0 ? shape.threadLimit : run->threadLimit);
    bool prefersThreads = (code & TEAMS_START_THREADS) && run->hostThreads == 1;
    shape.teams = countTeams(run, clauses, prefersThreads ? largestTeam : 1, code & TEAMS_REDUCE);

    shape.usefulTeams = countUsefulTeams(run, shape.teams);
    int useful = shape.usefulTeams;
    /* Three teams side by side on two cores would leave one idle for a round. Each in turn on both cores is better. */
    bool fillsCoresEvenly = useful % wanted == 0 || useful / wanted >= MANY_ROUNDS;
    bool teamCanFillCores = largestTeam == wanted && run->launch->tripCount / (uint64_t)shape.teams >=
                                                         (uint64_t)wanted * LEAST_ITERATIONS_PER_TEAM;
    bool goesOneByOne = prefersThreads && teamCanFillCores && !fillsCoresEvenly;
    int threads = goesOneByOne ? wanted : atMost(largestTeam, atLeastOne(countLoneThreads(run) / useful));
    int crew = isExpectedShort(run) ? 1 : atMost(useful, wanted / threads);

    claimCores(run, crew * threads);
    shape.crew = atMost(crew, run->cores);
    shape.threadsPerTeam = run->cores / shape.crew;
    return shape;
}
