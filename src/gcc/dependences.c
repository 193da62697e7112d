#include "gcc/dependences.h"

#include "gcc/naming.h"
#include "readers/tool.h"
#include "support/libgomp.h"
#include "support/symbols.h"

void GOMP_taskwait(void);

DEFINE_LOCK(answersLock, RANK_LEAF, NULL); /* guards changes to the next */
static Index answers;                      /* by the region's function */
static bool hasDependentConstructs;        /* atomic */

/* Nothing in the code itself tells C from a bind(C) procedure. */
static bool isKnownToBeC(uintptr_t function)
{
    static const char *const extensions[] = {".c", ".i", ".cc", ".cp", ".cxx", ".cpp", ".CPP", ".c++", ".C", ".ii"};
    const char *file = findHostSymbol(function).sourceFile, *extension = file ? strrchr(file, '.') : NULL;
    for (size_t at = 0; extension && at < COUNT_OF(extensions); at++)
        if (strcmp(extension, extensions[at]) == 0)
            return true;
    return false;
}

static ClauseState findDroppedDepend(const Directive *region)
{
    static ClauseState states[] = {CLAUSE_UNKNOWN, CLAUSE_ABSENT, CLAUSE_PRESENT};
    uintptr_t function = (uintptr_t)region->site.kernelKey;
    ClauseState *answer = findExactly(&answers, function);
    if (answer)
        return *answer;
    answer = &states[isKnownToBeC(function) ? CLAUSE_ABSENT : findRegionClause(region, "depend")];
    lock(&answersLock);
    if (!findExactly(&answers, function))
        insertKey(&answers, function, answer);
    unlock(&answersLock);
    return *answer;
}

void noteDependentConstruct(void)
{
    if (LOAD(hasDependentConstructs))
        return;
    STORE(mayHaveTasks, true);
    STORE(hasDependentConstructs, true);
}

void keepPossibleOrder(Directive *region)
{
    ClauseState depend = findDroppedDepend(region);
    if (depend == CLAUSE_ABSENT)
        return;
    region->site.isNowait = false;
    /* A detached task may end only after this region. On a mere suspicion, host tasks then keep libgomp's order. */
    if (depend == CLAUSE_UNKNOWN && LOAD(mayDetachTasks) && !LOAD(hasDependentConstructs))
        return;
    LIBGOMP(GOMP_taskwait)();
    if (toolsTaskCalls)
        toolsTaskCalls->noteGccDependences(NULL, false);
}
