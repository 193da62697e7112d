#include "check/decoding.h"

enum { DIRECTION_FLAG = 0x400 };

static Access accessOf(const ucontext_t *context, const Decoded *decoded, const Operand *operand, bool isRepeated)
{
    Range range = rangeOf(context, decoded, operand);
    if (isRepeated && !(context->uc_mcontext.gregs[REG_EFL] & DIRECTION_FLAG))
        range.end = range.begin + sizeOf(range) * valueOf(context, ZYDIS_REGISTER_RCX);
    return (Access){range, (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
                    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0};
}

Instruction decodeAt(const ucontext_t *context)
{
    Decoded decoded;
    if (!decodeInstruction(instructionOf(context), &decoded))
        return (Instruction){0};
    const ZydisDecodedInstruction *facts = &decoded.facts;
    Instruction instruction = {
        .length = facts->length,
        .isSystemCall = facts->mnemonic == ZYDIS_MNEMONIC_SYSCALL,
        .isAtomic = (facts->attributes & ZYDIS_ATTRIB_HAS_LOCK) || facts->mnemonic == ZYDIS_MNEMONIC_XCHG,
        .isRepeated = (facts->attributes & ZYDIS_ATTRIB_HAS_REP) != 0,
        .isMovable = !(facts->attributes & ZYDIS_ATTRIB_HAS_SEGMENT) && facts->length < ZYDIS_MAX_INSTRUCTION_LENGTH,
    };
    bool isExact = !isMasked(&decoded) && !touchesNothing(&decoded) &&
                   !(facts->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS));
    for (const Operand *operand = decoded.operands; operand < decoded.operands + facts->operand_count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == ZYDIS_REGISTER_RIP)
            instruction.isMovable = false;
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        if (!isPlainMemory(operand) || operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
            operand->mem.base == ZYDIS_REGISTER_RIP)
            instruction.isMovable = false;
        if (isPlainMemory(operand) && isExact && instruction.count < COUNT_OF(instruction.accesses))
            instruction.accesses[instruction.count++] = accessOf(context, &decoded, operand, instruction.isRepeated);
    }
    return instruction;
}
