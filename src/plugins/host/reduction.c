/* libomp sums a large team's copies in a fixed tree, but a small team's in the order in which its threads arrive, so
 * the rounding would differ from run to run. Here the threads of a small team take turns by number. */
#include "reduction.h"

#include "parallel.h"
#include "teams.h"
#include "wait.h"

/* What the compiler's code does next: nothing, or add its copies to the variables and then end the reduction. */
enum { NOTHING_TO_ADD = 0, ADD_COPIES = 1 };
enum { LARGEST_TEAM_WITHOUT_TREE = 4 };

/* A thread that leaves a cancelled region would never take its turn. */
static bool takesTurns(void)
{
    return isOnlyThread() || (getThreadCount() <= LARGEST_TEAM_WITHOUT_TREE && !libomp->mayCancel());
}

/* The region counts the turns taken in all its reductions. Thread 0 comes last, as it has to wait for the others at the
 * region's end anyway, and then reads the result. */
static long nextTurn(void)
{
    int threads = getThreadCount(), thread = getThreadNumber();
    return here.reductionsDone * threads + (thread > 0 ? thread : threads) - 1;
}

static void awaitTurnOfThread(CALLER)
{
    if (isOnlyThread())
        return;
    /* A thread runs no tasks while it waits for its turn, but at a barrier it does. */
    if (here.finishesTasksFirst)
        libomp->barrier(location, globalThread);
    long turn = nextTurn();
    if (turn > 0)
        awaitAtLeast(&here.region->reductionTurn, turn);
}

static void passTurn(void)
{
    if (isOnlyThread())
        return;
    atomic_store_explicit(&here.region->reductionTurn, nextTurn() + 1, memory_order_release);
    here.reductionsDone++;
}

static int begin(REDUCTION, int (*beginInLibomp)(REDUCTION))
{
    bool hasCopies = here.isInOnlyTeam || gatherTeams(copies, combine);
    if (!hasCopies)
        return NOTHING_TO_ADD;
    if (!takesTurns())
        return beginInLibomp(location, globalThread, variableCount, size, copies, combine, lock);
    awaitTurnOfThread(location, globalThread);
    return ADD_COPIES;
}

int beginReduction(REDUCTION)
{
    return begin(location, globalThread, variableCount, size, copies, combine, lock, libomp->beginReduction);
}

int beginReductionNowait(REDUCTION)
{
    return begin(location, globalThread, variableCount, size, copies, combine, lock, libomp->beginReductionNowait);
}

void endReduction(CALLER, void *lock)
{
    if (takesTurns()) {
        passTurn();
        waitAtBarrier(location, globalThread);
    } else {
        libomp->endReduction(location, globalThread, lock);
    }
}

void endReductionNowait(CALLER, void *lock)
{
    if (takesTurns())
        passTurn();
    else
        libomp->endReductionNowait(location, globalThread, lock);
}
