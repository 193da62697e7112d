/* Which bytes an interrupted instruction is about to touch. Zydis does the decoding. */
#ifndef FERRY_CHECK_ACCESS_H
#define FERRY_CHECK_ACCESS_H

#include "check/shared.h"

#include <ucontext.h>

enum { TRAP_FLAG = 0x100 };

typedef struct {
    Range range;
    unsigned unit; /* the size of one value in it; fewer unwritten bytes than this may be a struct's padding */
    bool reads;
    bool writes;
} Access;

typedef struct {
    unsigned length;
    unsigned count;
    Access accesses[4]; /* masked and gathering accesses are left out */
    bool isSystemCall;
    bool isAtomic;
    bool isRepeated; /* a string instruction with a REP prefix; its ranges cover all the repetitions */
    /* A copy of it would work at another address, and a segment prefix would redirect its one memory access. */
    bool isMovable;
} Instruction;

Instruction decodeAt(const ucontext_t *context);

/* The address of the first value in the read whose bytes all have `state`, or zero. `states` begins with the read's
 * first byte. */
uintptr_t findValueInState(const Access *read, const uint8_t *states, uint8_t state);

static inline uintptr_t instructionOf(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

static inline bool isWriteFault(const ucontext_t *context)
{
    return (context->uc_mcontext.gregs[REG_ERR] & 2) != 0;
}

static inline void setStepping(ucontext_t *context, bool isOn)
{
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = isOn ? *flags | TRAP_FLAG : *flags & ~(greg_t)TRAP_FLAG;
}

#endif
