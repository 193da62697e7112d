#include "check/access.h"

#include <Zydis/Zydis.h>

enum { DIRECTION_FLAG = 0x400, WORD_BYTES = 8 };

static uintptr_t valueOf(const ucontext_t *context, ZydisRegister name, const ZydisDecodedInstruction *decoded)
{
    static const int byNumber[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                   REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    if (name == ZYDIS_REGISTER_RIP)
        return instructionOf(context) + decoded->length;
    if (ZydisRegisterGetClass(name) != ZYDIS_REGCLASS_GPR64)
        return 0;
    return (uintptr_t)context->uc_mcontext.gregs[byNumber[(uint8_t)ZydisRegisterGetId(name)]];
}

static bool isMasked(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
        return true;
    default:
        return decoded->avx.mask.reg > ZYDIS_REGISTER_K0;
    }
}

static bool touchesNothing(ZydisInstructionCategory category)
{
    return category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_PREFETCH;
}

static Access accessOf(const ucontext_t *context, const ZydisDecodedInstruction *decoded,
                       const ZydisDecodedOperand *operand, bool isRepeated)
{
    uintptr_t begin = valueOf(context, operand->mem.base, decoded) + (uintptr_t)operand->mem.disp.value +
                      valueOf(context, operand->mem.index, decoded) * operand->mem.scale;
    size_t size = operand->size / 8;
    bool writes = (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    /* Zydis gives the stack pointer as it is before a push. */
    if (writes && operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && operand->mem.base == ZYDIS_REGISTER_RSP)
        begin -= size;
    if (isRepeated && !(context->uc_mcontext.gregs[REG_EFL] & DIRECTION_FLAG))
        size *= (size_t)context->uc_mcontext.gregs[REG_RCX];
    bool isCopy = decoded->meta.category == ZYDIS_CATEGORY_DATAXFER || isRepeated;
    size_t unit = isCopy ? WORD_BYTES : maxSize(operand->element_size / 8, 4);
    return (Access){{begin, begin + size},
                    (unsigned)minSize(unit, size),
                    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
                    writes};
}

Instruction decodeAt(const ucontext_t *context)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, (const void *)instructionOf(context), ZYDIS_MAX_INSTRUCTION_LENGTH,
                                           &decoded, operands)))
        return (Instruction){0};
    Instruction instruction = {
        .length = decoded.length,
        .isSystemCall = decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL,
        .isAtomic = (decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) || decoded.mnemonic == ZYDIS_MNEMONIC_XCHG,
        .isRepeated = (decoded.attributes & ZYDIS_ATTRIB_HAS_REP) != 0,
        .isMovable = !(decoded.attributes & ZYDIS_ATTRIB_HAS_SEGMENT) && decoded.length < ZYDIS_MAX_INSTRUCTION_LENGTH,
    };
    bool isExact = !isMasked(&decoded) && !touchesNothing(decoded.meta.category) &&
                   !(decoded.attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS));
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded.operand_count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == ZYDIS_REGISTER_RIP)
            instruction.isMovable = false;
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        bool isPlain = operand->mem.type == ZYDIS_MEMOP_TYPE_MEM;
        if (!isPlain || operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
            operand->mem.base == ZYDIS_REGISTER_RIP)
            instruction.isMovable = false;
        if (isPlain && isExact && instruction.count < COUNT_OF(instruction.accesses))
            instruction.accesses[instruction.count++] = accessOf(context, &decoded, operand, instruction.isRepeated);
    }
    return instruction;
}

uintptr_t findValueInState(const Access *read, const uint8_t *states, uint8_t state)
{
    for (size_t piece = 0; read->unit && piece + read->unit <= sizeOf(read->range); piece += read->unit) {
        size_t matching = 0;
        while (matching < read->unit && states[piece + matching] == state)
            matching++;
        if (matching == read->unit)
            return read->range.begin + piece;
    }
    return 0;
}
