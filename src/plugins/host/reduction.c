/* libomp sums a large team's copies in a fixed tree, but a small team's in the order in which its threads arrive, so
 * the rounding would differ from run to run. Here the threads of a small team take turns by number. */
#include "reduction.h"

#include "parallel.h"
#include "teams.h"
#include "wait.h"

/* What the compiler's code does next: nothing, or add its copies to the variables and then end the reduction. */
enum { NOTHING_TO_ADD = 0, ADD_COPIES = 1 };
enum { LARGEST_TEAM_WITHOUT_TREE = 4 };

/* For a reduction whose order is left to libomp. */
enum { NO_TURN = -1 };

/* The region counts the turns taken in all its reductions. Thread 0 comes last, as it has to wait for the others at the
 * region's end anyway, and then reads the result. A thread that leaves a cancelled region would never take its turn. */
static long nextTurn(void)
{
    int threads = libomp->threadCount();
    if (threads > LARGEST_TEAM_WITHOUT_TREE || libomp->mayCancel())
        return NO_TURN;
    int thread = libomp->threadNumber();
    return here.reductionsDone * threads + (thread > 0 ? thread : threads) - 1;
}

static bool hasTurn(void)
{
    return isOnlyThread() || here.turn != NO_TURN;
}

static void passTurn(void)
{
    if (isOnlyThread())
        return;
    advanceTo(&here.region->reductionTurn, here.turn + 1);
    here.reductionsDone++;
}

static int begin(REDUCTION, int (*beginInLibomp)(REDUCTION))
{
    bool hasCopies = here.isInOnlyTeam || gatherTeams(copies, combine);
    if (!hasCopies)
        return NOTHING_TO_ADD;
    if (isOnlyThread())
        return ADD_COPIES;
    here.turn = nextTurn();
    if (here.turn == NO_TURN)
        return beginInLibomp(location, globalThread, variableCount, size, copies, combine, lock);
    /* A thread runs no tasks while it waits for its turn, but at a barrier it does. */
    if (here.finishesTasksFirst)
        libomp->barrier(location, globalThread);
    if (here.turn > 0)
        awaitAtLeast(&here.region->reductionTurn, here.turn);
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
    if (hasTurn()) {
        passTurn();
        waitAtBarrier(location, globalThread);
    } else {
        libomp->endReduction(location, globalThread, lock);
    }
}

void endReductionNowait(CALLER, void *lock)
{
    if (hasTurn())
        passTurn();
    else
        libomp->endReductionNowait(location, globalThread, lock);
}
