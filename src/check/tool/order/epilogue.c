/* A host task may hand its results over through a flag, a lock or a pipe, and OMPT shows none of those. So its
 * constructs stay pending only if single steps show that what follows them, their epilogue, is nothing that another
 * thread could notice. This is about the calling thread, and needs no lock. */
#include "check/tool/host.h"
#include "check/tool/order/order.h"

enum { RED_ZONE_BYTES = 128 };

static THREAD_LOCAL enum {
    NOTICEABLE, /* or not watched */
    IN_RUNTIME, /* on its way back to `resumesAt` */
    QUIET,
    RETURNED, /* the task's code has ended quietly */
} state;
static THREAD_LOCAL uintptr_t resumesAt, stackTop, lastStackPointer;

void watchEpilogue(const void *callSite, uintptr_t taskStackTop)
{
    state = IN_RUNTIME;
    resumesAt = (uintptr_t)callSite;
    stackTop = taskStackTop;
}

bool isWatchingEpilogue(void)
{
    return state == IN_RUNTIME || state == QUIET;
}

void loseEpilogue(void)
{
    if (isWatchingEpilogue())
        state = NOTICEABLE;
}

bool takeQuietEpilogue(void)
{
    bool isQuiet = state == QUIET || state == RETURNED;
    state = NOTICEABLE;
    return isQuiet;
}

static bool isNoticeable(const Instruction *instruction, uintptr_t at, uintptr_t stackPointer)
{
    for (const Access *access = instruction->accesses; access < instruction->accesses + instruction->count; access++)
        if (access->writes && !containsRange((Range){stackPointer - RED_ZONE_BYTES, stackTop}, access->range))
            return true;
    /* The runtimes and the checker's stand-ins are not stepped through in full. */
    return instruction->isSystemCall || isHostRuntime(at) || isWithin(at, coreCode) || isWithin(at, toolCode);
}

void judgeEpilogueStep(const Instruction *instruction, uintptr_t at, uintptr_t stackPointer)
{
    if (state == IN_RUNTIME && at == resumesAt)
        state = QUIET;
    if (state != QUIET)
        return;
    if (stackPointer >= stackTop || (isWithin(at, libompCode) && stackPointer > lastStackPointer))
        state = RETURNED;
    else if (at == (uintptr_t)free) /* as nearly every task of flang's does; see also judgeHostFree */
        watchEpilogue(*(const void *const *)stackPointer, stackTop);
    else if (isNoticeable(instruction, at, stackPointer))
        state = NOTICEABLE;
    lastStackPointer = stackPointer;
}
