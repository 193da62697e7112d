/* Which bytes an interrupted instruction is about to touch. Zydis does the decoding. */
#ifndef FERRY_CHECK_ACCESS_H
#define FERRY_CHECK_ACCESS_H

#include "check/shared.h"

#include <ucontext.h>

enum { TRAP_FLAG = 0x100 };

typedef struct {
    Range range;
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

/* The same for the running thread. The flags go through the stack, below the 128 bytes that a leaf function may use. */
static ALWAYS_INLINE void setOwnStepping(bool isOn)
{
    __asm__ volatile("lea -128(%%rsp), %%rsp; pushfq; andq %0, (%%rsp); orq %1, (%%rsp); popfq; lea 128(%%rsp), %%rsp"
                     :
                     : "i"(~TRAP_FLAG), "r"(isOn ? (uint64_t)TRAP_FLAG : 0)
                     : "cc", "memory");
}

static inline bool isStepping(const ucontext_t *context)
{
    return (context->uc_mcontext.gregs[REG_EFL] & TRAP_FLAG) != 0;
}

#endif
