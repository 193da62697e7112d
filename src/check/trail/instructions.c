/* What each instruction does with unwritten bytes: it moves them, masks them or uses them. See trail.h. */
#include "check/trail/shadow.h"

#include <string.h>

#define NO_USE ((UnwrittenUse){0})

bool hasInName(const Step *step, const char *const *words)
{
    const char *name = ZydisMnemonicGetString(step->decoded.facts.mnemonic);
    while (*words && !strstr(name, *words))
        words++;
    return *words != NULL;
}

static UnwrittenUse useOf(BitShadow value)
{
    return value.unwritten && !value.written
               ? (UnwrittenUse){value.origin, (size_t)__builtin_popcountll(value.unwritten) / 8}
               : NO_USE;
}

static UnwrittenUse firstOf(UnwrittenUse first, UnwrittenUse second)
{
    return first.origin ? first : second;
}

static UnwrittenUse findUseAsAddress(const Step *step)
{
    UnwrittenUse use = NO_USE;
    FOR_EACH_OPERAND (operand, step)
        if (isPlainMemory(operand) && !touchesNothing(&step->decoded))
            use = firstOf(use,
                          firstOf(useOf(bitsOfRegister(operand->mem.base)), useOf(bitsOfRegister(operand->mem.index))));
    return use;
}

static void markResultsWritten(const Step *step)
{
    FOR_EACH_OPERAND (operand, step)
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            setBitsOf(step, operand, ALL_WRITTEN);
}

/* `bytes` are what has been moved there. */
static UnwrittenUse findUseAsVariable(const Step *step, const Operand *target, ByteShadow bytes)
{
    size_t size = target->size / 8;
    bool isAllUnwritten = size && (~bytes.unwritten & lowBits(size)) == 0;
    if (!step->memory || !isPlainMemory(target) || !isAllUnwritten)
        return NO_USE;
    return step->memory->isWholeVariable(rangeOf(step->context, &step->decoded, target))
               ? (UnwrittenUse){bytes.origin, size}
               : NO_USE;
}

static UnwrittenUse moveInteger(const Step *step, const Operand *target, const Operand *source)
{
    UnwrittenUse use = findUseAsVariable(step, target, bytesOf(step, source));
    setBitsOf(step, target, bitsOf(step, source));
    return use;
}

/* False for memory, which may not be readable. */
static bool findValue(const Step *step, const Operand *operand, uint64_t *value)
{
    *value = operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE  ? operand->imm.value.u
             : operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? valueOf(step->context, operand->reg.value)
                                                            : 0;
    return operand->type != ZYDIS_OPERAND_TYPE_MEMORY;
}

/* AND and OR are how a bit-field is read and written. The bits that a written operand decides are no longer unwritten.
 */
static BitShadow combineBits(const Step *step, bool isAnd)
{
    const Operand *left = &step->decoded.operands[0], *right = &step->decoded.operands[1];
    BitShadow first = bitsOf(step, left), second = bitsOf(step, right);
    if (first.unwritten && second.unwritten)
        return (BitShadow){first.unwritten | second.unwritten, first.written | second.written, first.origin};
    BitShadow result = first.unwritten ? first : second;
    uint64_t other;
    bool isKnown = findValue(step, first.unwritten ? right : left, &other);
    result.unwritten &= !isKnown ? 0 : isAnd ? other : ~other;
    result.written = isAnd ? result.written & other : ~result.unwritten & lowBits(left->size);
    return result;
}

/* A compiler may join the fields of one word with ADD, where it knows that they do not overlap. */
static bool addsDisjointFields(const Step *step)
{
    const Operand *left = &step->decoded.operands[0], *right = &step->decoded.operands[1];
    uint64_t first = bitsOf(step, left).unwritten, second = bitsOf(step, right).unwritten, other;
    bool isKnown = findValue(step, first ? right : left, &other);
    return isKnown && !(first && second) && (first | second) != lowBits(left->size) && !((first | second) & other);
}

/* Whole bytes are shifted to take a struct apart or put it together, and anything else is arithmetic. */
static UnwrittenUse shiftBits(const Step *step, const Operand *source, const Operand *count, bool isLeft)
{
    uint64_t distance;
    findValue(step, count, &distance);
    distance %= source->size == 64 ? 64 : 32;
    BitShadow value = bitsOf(step, source);
    UnwrittenUse use = distance % 8 ? useOf(value) : NO_USE;
    value.unwritten = isLeft ? value.unwritten << distance : value.unwritten >> distance;
    value.written = isLeft ? value.written << distance : value.written >> distance;
    setBitsOf(step, &step->decoded.operands[0], value);
    return use;
}

static UnwrittenUse testBit(const Step *step)
{
    const Operand *word = &step->decoded.operands[0], *position = &step->decoded.operands[1];
    uint64_t bit;
    findValue(step, position, &bit);
    BitShadow value = bitsOf(step, word);
    bool isUnwritten = bit < word->size && value.unwritten >> bit & 1;
    return isUnwritten ? (UnwrittenUse){value.origin, 0} : useOf(bitsOf(step, position));
}

/* LEA also serves to join fields, so only an operand that is unwritten in its whole width counts. */
static UnwrittenUse findUseInLea(const Step *step)
{
    const Operand *operands = step->decoded.operands;
    uint64_t width = lowBits(operands[0].size);
    BitShadow base = bitsOfRegister(operands[1].mem.base), index = bitsOfRegister(operands[1].mem.index);
    markResultsWritten(step);
    return (base.unwritten & width) == width    ? (UnwrittenUse){base.origin, operands[0].size / 8}
           : (index.unwritten & width) == width ? (UnwrittenUse){index.origin, operands[0].size / 8}
                                                : NO_USE;
}

bool isIdiom(const Step *step)
{
    size_t count = step->decoded.facts.operand_count_visible;
    const Operand *last = &step->decoded.operands[maxSize(count, 2) - 1];
    return count >= 2 && last->type == ZYDIS_OPERAND_TYPE_REGISTER && last[-1].type == last->type &&
           last[-1].reg.value == last->reg.value && NAME_HAS(step, "xor", "sub", "sbb", "pcmp");
}

static UnwrittenUse computeIntegers(const Step *step)
{
    UnwrittenUse use = NO_USE;
    FOR_EACH_OPERAND (operand, step)
        if (isRead(operand))
            use = firstOf(use, useOf(bitsOf(step, operand)));
    markResultsWritten(step);
    return isIdiom(step) ? NO_USE : use;
}

static UnwrittenUse followIntegers(const Step *step)
{
    const Operand *operands = step->decoded.operands;
    switch (step->decoded.facts.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVNTI:
    case ZYDIS_MNEMONIC_MOVSB:
    case ZYDIS_MNEMONIC_MOVSW:
    case ZYDIS_MNEMONIC_MOVSD:
    case ZYDIS_MNEMONIC_MOVSQ:
        return moveInteger(step, &operands[0], &operands[1]);
    case ZYDIS_MNEMONIC_PUSH:
        return moveInteger(step, &operands[2], &operands[0]);
    case ZYDIS_MNEMONIC_POP:
        return moveInteger(step, &operands[0], &operands[2]);
    case ZYDIS_MNEMONIC_ADD:
        if (!addsDisjointFields(step))
            return computeIntegers(step);
        __attribute__((fallthrough));
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_AND:
        setBitsOf(step, &operands[0], combineBits(step, step->decoded.facts.mnemonic == ZYDIS_MNEMONIC_AND));
        return NO_USE;
    case ZYDIS_MNEMONIC_TEST:
        return useOf(combineBits(step, true));
    case ZYDIS_MNEMONIC_BT:
        return testBit(step);
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHR:
        return shiftBits(step, &operands[0], &operands[1], step->decoded.facts.mnemonic == ZYDIS_MNEMONIC_SHL);
    case ZYDIS_MNEMONIC_SHLX:
    case ZYDIS_MNEMONIC_SHRX:
        return shiftBits(step, &operands[1], &operands[2], step->decoded.facts.mnemonic == ZYDIS_MNEMONIC_SHLX);
    case ZYDIS_MNEMONIC_LEA:
        return findUseInLea(step);
    default:
        break;
    }
    /* These select or mask as well, but are rare enough to end the trail. */
    bool losesTrail = NAME_HAS(step, "cmov", "xchg", "andn", "bts", "btr", "bzhi", "bextr", "shld", "shrd", "rol",
                               "ror", "stos", "save", "rstor");
    if (!losesTrail && !touchesNothing(&step->decoded))
        return computeIntegers(step);
    markResultsWritten(step);
    return NO_USE;
}

static UnwrittenUse moveVector(const Step *step)
{
    const Operand *target = &step->decoded.operands[0];
    ByteShadow moved = {0};
    size_t firstByte = NAME_HAS(step, "movh") ? 8 : 0;
    for (const Operand *source = target + 1; source < target + step->decoded.facts.operand_count_visible; source++) {
        ByteShadow bytes = bytesOf(step, source);
        moved = bytes.unwritten ? bytes : moved;
        if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) /* which element is extracted */
            firstByte = source->imm.value.u * (target->size / 8);
    }
    if (!isVectorRegister(target))
        moved.unwritten = firstByte < 64 && !NAME_HAS(step, "extrb", "extrw") ? moved.unwritten >> firstByte : 0;
    setBytesOf(step, target, moved);
    return findUseAsVariable(step, target, moved);
}

static UnwrittenUse findUnwrittenElement(const Step *step, const Operand *operand, size_t size)
{
    ByteShadow bytes = bytesOf(step, operand);
    bool hasQuadwords = NAME_HAS(step, "addq", "subq"); /* which Zydis gives half their size */
    size_t element = operand->element_size >= 64 || hasQuadwords ? 8 : 4;
    for (size_t at = 0; at + element <= minSize(size, 64); at += element)
        if ((~bytes.unwritten >> at & lowBits(element)) == 0)
            return (UnwrittenUse){bytes.origin, element};
    return NO_USE;
}

static UnwrittenUse computeVector(const Step *step)
{
    const Operand *first = step->decoded.operands, *last = first + step->decoded.facts.operand_count_visible - 1;
    last -= last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    /* A scalar instruction passes on the rest of a register, and one with a single input all of its other operand. */
    bool isScalar = last->size <= 64;
    bool hasOneInput = NAME_HAS(step, "cvt", "sqrt", "round", "rndscale", "rcp", "pmov");
    bool counts = (step->memory || isScalar) && !isIdiom(step) && !isMasked(&step->decoded);
    UnwrittenUse use = NO_USE;
    for (const Operand *operand = hasOneInput ? last : first; counts && operand <= last; operand++)
        if (isRead(operand))
            use = firstOf(use, findUnwrittenElement(step, operand, (isScalar ? last : operand)->size / 8));
    markResultsWritten(step);
    return use;
}

static UnwrittenUse followVector(const Step *step)
{
    bool moves = NAME_HAS(step, "mov", "lddqu", "broadcast", "shuf", "unpck", "perm", "align", "blend", "ins", "extr",
                          "and", "por", "orp", "ternlog", "psll", "psrl", "gather", "scatter") &&
                 !NAME_HAS(step, "xor", "pmov", "movmsk", "mins");
    return moves ? moveVector(step) : computeVector(step);
}

UnwrittenUse followInstruction(const ucontext_t *context, const WatchedMemory *memory)
{
    Step step = {.context = context, .memory = memory};
    if (!decodeInstruction(instructionOf(context), &step.decoded)) {
        forgetTrail();
        return NO_USE;
    }
    examineVectors(context);
    if (NAME_HAS(&step, "xsave"))
        saveVectors();
    else if (NAME_HAS(&step, "xrstor"))
        restoreVectors();
    bool hasVectors = false;
    for (size_t at = 0; at < step.decoded.facts.operand_count_visible; at++)
        hasVectors |= isVectorRegister(&step.decoded.operands[at]);
    UnwrittenUse asAddress = findUseAsAddress(&step);
    UnwrittenUse asValue = hasVectors ? followVector(&step) : followIntegers(&step);
    return firstOf(asAddress, asValue.origin && mayBeSpeculative(&step) ? NO_USE : asValue);
}
