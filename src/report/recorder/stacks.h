/* The calls that led to a construct. Unwinding takes microseconds, so it is done once for each stack, and after that
 * the stack is known by the return addresses that lie where they lay then. The caller holds the session's lock. */
#ifndef FERRY_REPORT_STACKS_H
#define FERRY_REPORT_STACKS_H

#include "report/recorder/session.h"

typedef struct {
    const void *top; /* the frame of the function that asks; with another, the slots may be no stack at all */
    size_t depth;
    bool isWhole;
    struct {
        const uintptr_t *slot;
        uintptr_t returnAddress;
    } calls[STACK_LIMIT];
} CallStack;

/* From the call that returns to `callSite` outwards. It ends at libomp, beyond which a thread's stack does not show who
 * made the task or the team. */
void unwindStack(CallStack *stack, const void *top, const void *callSite);

static inline bool isCurrentStack(const CallStack *stack, const void *top)
{
    if (stack->top != top)
        return false;
    for (size_t at = 0; at < stack->depth; at++)
        if (*stack->calls[at].slot != stack->calls[at].returnAddress)
            return false;
    return true;
}

/* The same wherever the libraries are loaded, so it outlives the closing of one. */
uintptr_t keyOfStack(const CallStack *stack, uint64_t seed);
Ref addStack(const CallStack *stack);

/* All zeros if the address is in no ELF file. */
FileAddress fileAddressOf(uintptr_t address);

#endif
