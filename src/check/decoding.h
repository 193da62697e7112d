/* An interrupted instruction as Zydis describes it, with the values of its registers. */
#ifndef FERRY_CHECK_DECODING_H
#define FERRY_CHECK_DECODING_H

#include "check/access.h"

#include <Zydis/Zydis.h>

typedef ZydisDecodedOperand Operand;

typedef struct {
    ZydisDecodedInstruction facts;
    Operand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

/* False if it is no valid instruction. */
bool decodeInstruction(uintptr_t address, Decoded *decoded);
/* It may touch only some elements of its operands. */
bool isMasked(const Decoded *decoded);
/* It names memory, and neither reads nor writes it. */
bool touchesNothing(const Decoded *decoded);

/* RAX for AL, AH, AX and EAX, and so on. Zero for anything but an integer register. */
ZydisRegister wholeRegister(ZydisRegister name);
unsigned firstBitOf(ZydisRegister name);
/* Zero for anything but an integer register. */
uint64_t valueOf(const ucontext_t *context, ZydisRegister name);

/* One range of memory, which is not so for a gather, and which is touched, which is not so for LEA. */
static inline bool isPlainMemory(const Operand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type == ZYDIS_MEMOP_TYPE_MEM;
}

/* Of such an operand, in one repetition. For thread-local storage, it is counted from the thread's own base. */
Range rangeOf(const ucontext_t *context, const Decoded *decoded, const Operand *operand);

#endif
