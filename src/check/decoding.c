#include "check/decoding.h"

bool decodeInstruction(uintptr_t address, Decoded *decoded)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, (const void *)address, ZYDIS_MAX_INSTRUCTION_LENGTH,
                                               &decoded->facts, decoded->operands));
}

bool isMasked(const Decoded *decoded)
{
    switch (decoded->facts.mnemonic) {
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
        return true;
    default:
        return decoded->facts.avx.mask.reg > ZYDIS_REGISTER_K0;
    }
}

bool touchesNothing(const Decoded *decoded)
{
    ZydisInstructionCategory category = decoded->facts.meta.category;
    return category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_PREFETCH;
}

ZydisRegister wholeRegister(ZydisRegister name)
{
    bool isInteger = name >= ZYDIS_REGISTER_AL && name <= ZYDIS_REGISTER_R15;
    return isInteger ? ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) : ZYDIS_REGISTER_NONE;
}

unsigned firstBitOf(ZydisRegister name)
{
    return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH ? 8 : 0;
}

uint64_t valueOf(const ucontext_t *context, ZydisRegister name)
{
    static const int byNumber[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                   REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    ZydisRegister whole = wholeRegister(name);
    return whole ? (uint64_t)context->uc_mcontext.gregs[byNumber[whole - ZYDIS_REGISTER_RAX]] >> firstBitOf(name) : 0;
}

Range rangeOf(const ucontext_t *context, const Decoded *decoded, const Operand *operand)
{
    uintptr_t base = operand->mem.base == ZYDIS_REGISTER_RIP ? instructionOf(context) + decoded->facts.length
                                                             : valueOf(context, operand->mem.base);
    uintptr_t begin =
        base + (uintptr_t)operand->mem.disp.value + valueOf(context, operand->mem.index) * operand->mem.scale;
    size_t size = operand->size / 8;
    /* Zydis gives the stack pointer as it is before a push. */
    if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
        operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && operand->mem.base == ZYDIS_REGISTER_RSP)
        begin -= size;
    return (Range){begin, begin + size};
}
