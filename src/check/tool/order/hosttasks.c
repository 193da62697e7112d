/* Makes the plain constructs of a host task pending, if the task has a head start. */
#include "check/tool/order/order.h"

#include <unistd.h>

Pending *pendingOfHostTask(const HeadStart *task)
{
    return task ? findPending(task->pending) : NULL;
}

/* Gives the task's constructs so far, unless it may have handed their results over. */
static Pending *keepIfQuiet(const HeadStart *task)
{
    Pending *pending = pendingOfHostTask(task);
    if (takeQuietEpilogue() || !pending)
        return pending;
    forgetPending(pending);
    return NULL;
}

void followHostTask(void)
{
    HeadStart *task = runningHeadStart();
    if (!task)
        return;
    STORE(task->hasOffloaded, true);
    if (!task->followsConstructs || LOAD(task->isOver) || keepIfQuiet(task))
        return;
    Pending *pending = addPending(task->scope);
    task->pending = pending->number;
    FOR_EACH (dependence, task->dependences)
        *PUSH(pending->dependences) = *dependence;
    pending->creator = task->creator;
    pending->runner = gettid();
    pending->isUnderWay = true;
    pending->stackTop = task->stackTop;
    *PUSH(pending->privateStorage) = (Range){(uintptr_t)__builtin_frame_address(0), task->stackTop};
    *PUSH(pending->privateStorage) = task->variables;
}

void abandonHostTask(void)
{
    HeadStart *task = runningHeadStart();
    Pending *pending = pendingOfHostTask(task);
    if (pending)
        forgetPending(pending);
    if (task)
        task->followsConstructs = false;
}

static void endHostTask(const HeadStart *task)
{
    Pending *pending = keepIfQuiet(task);
    if (!pending)
        return;
    pending->isUnderWay = false;
    armGuards(pending);
}

void beginHostTask(const Predecessors *predecessors, bool runsAtOnceByChance)
{
    if (!predecessors->newest || !isAnyPending())
        return;
    enterChecker();
    forEachAmong(*predecessors, runsAtOnceByChance ? liftGuards : endPending);
    leaveChecker();
}

void endTaskBody(HeadStart **task)
{
    if (!*task)
        return;
    enterChecker();
    endHostTask(*task);
    endHeadStart(*task);
    *task = NULL;
    leaveChecker();
}
