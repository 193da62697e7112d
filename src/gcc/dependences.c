#include "gcc/dependences.h"

#include "gcc/naming.h"
#include "readers/tool.h"
#include "support/libgomp.h"

void GOMP_taskwait(void);

DEFINE_LOCK(answersLock, RANK_LEAF, NULL); /* guards changes to the next */
static Index answers;                      /* by the region's function */

bool mayHaveDependClause(const Directive *region)
{
    static bool no = false, yes = true;
    uintptr_t function = (uintptr_t)region->site.kernelKey;
    bool *answer = findExactly(&answers, function);
    if (answer)
        return *answer;
    answer = lacksClause(region, "depend") ? &no : &yes;
    lock(&answersLock);
    if (!findExactly(&answers, function))
        insertKey(&answers, function, answer);
    unlock(&answersLock);
    return *answer;
}

void awaitSiblings(void)
{
    LIBGOMP(GOMP_taskwait)();
    if (toolsTaskCalls)
        toolsTaskCalls->noteGccDependences(NULL, false);
}
