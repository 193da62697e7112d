/* An optimizer turns `maybe ? *maybe + 1 : 0` into code that computes first and chooses afterwards. So before a
 * computation with unwritten bytes counts as their use, the instructions after it are read, to see whether its result
 * goes into such a choice. */
#include "check/trail/shadow.h"

enum { LOOKAHEAD = 32 };

/* A bit for each integer, vector and mask register, and one for the flags. */
typedef uint64_t RegisterSet;
enum { FIRST_VECTOR = 16, FIRST_MASK = 48, FLAGS = 56 };

static RegisterSet setOf(ZydisRegister name)
{
    if (wholeRegister(name))
        return (RegisterSet)1 << (wholeRegister(name) - ZYDIS_REGISTER_RAX);
    if (name >= ZYDIS_REGISTER_XMM0 && name <= ZYDIS_REGISTER_ZMM31)
        return (RegisterSet)1 << (FIRST_VECTOR + (name - ZYDIS_REGISTER_XMM0) % 32);
    if (name >= ZYDIS_REGISTER_K0 && name <= ZYDIS_REGISTER_K7)
        return (RegisterSet)1 << (FIRST_MASK + (name - ZYDIS_REGISTER_K0));
    return name >= ZYDIS_REGISTER_FLAGS && name <= ZYDIS_REGISTER_RFLAGS ? (RegisterSet)1 << FLAGS : 0;
}

typedef struct {
    RegisterSet read, written;
    RegisterSet chooser; /* the flags or mask by which it selects among its other inputs */
    bool writesMemory;
} Flow;

static Flow flowOf(const Step *step)
{
    const Decoded *decoded = &step->decoded;
    Flow flow = {0};
    FOR_EACH_OPERAND (operand, step) {
        bool isWritten = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            flow.read |= setOf(operand->mem.base) | setOf(operand->mem.index);
            flow.writesMemory |= isWritten;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->encoding != ZYDIS_OPERAND_ENCODING_MASK) {
            bool isKept = isRead(operand) || (operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE);
            flow.read |= isKept ? setOf(operand->reg.value) : 0;
            flow.written |= isWritten ? setOf(operand->reg.value) : 0;
        }
    }
    if (decoded->facts.meta.category == ZYDIS_CATEGORY_CMOV)
        flow.chooser = setOf(ZYDIS_REGISTER_RFLAGS);
    else if (NAME_HAS(step, "blendv")) /* without a fourth operand, XMM0 chooses */
        flow.chooser = setOf(decoded->facts.operand_count == 4 ? decoded->operands[3].reg.value : ZYDIS_REGISTER_XMM0);
    else if (decoded->facts.avx.mask.reg > ZYDIS_REGISTER_K0)
        flow.chooser = setOf(decoded->facts.avx.mask.reg);
    return flow;
}

/* As from a comparison, unlike the constant that takes an absolute value. */
static bool mayBeSelection(const ucontext_t *context, RegisterSet others, RegisterSet changed)
{
    unsigned number = (unsigned)__builtin_ctzll(others) - FIRST_VECTOR;
    if ((others & changed) || number >= COUNT_OF(context->uc_mcontext.fpregs->_xmm))
        return true;
    const uint32_t *lanes = context->uc_mcontext.fpregs->_xmm[number].element;
    return (lanes[0] == 0 || lanes[0] == UINT32_MAX) && (lanes[1] == 0 || lanes[1] == UINT32_MAX);
}

static RegisterSet findUnwrittenIntegers(void)
{
    RegisterSet found = 0;
    for (ZydisRegister name = ZYDIS_REGISTER_RAX; name <= ZYDIS_REGISTER_R15; name++)
        found |= bitsOfRegister(name).unwritten && !bitsOfRegister(name).written ? setOf(name) : 0;
    return found;
}

bool mayBeSpeculative(const Step *computation)
{
    Step next = *computation;
    Flow flow = flowOf(&next);
    RegisterSet derived = flow.written, changed = 0, constants = 0;
    RegisterSet unwritten = findUnwrittenIntegers(); /* and what comes of them alone, which cannot choose either */
    uintptr_t address = instructionOf(computation->context);
    for (int count = 0; count < LOOKAHEAD && derived && !(count == 0 && flow.writesMemory); count++) {
        address += next.decoded.facts.length;
        if (!decodeInstruction(address, &next.decoded) || next.decoded.facts.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
            return false;
        flow = flowOf(&next);
        RegisterSet others = flow.read & ~derived & ~constants & ~unwritten;
        unwritten = flow.read && !(flow.read & ~unwritten) ? unwritten | flow.written : unwritten & ~flow.written;
        if (!((flow.read | flow.chooser) & derived) || isIdiom(&next)) {
            derived &= ~flow.written;
            changed |= flow.written;
            constants = flow.read ? constants & ~flow.written : constants | flow.written;
            continue;
        }
        bool masks = NAME_HAS(&next, "and", "or", "test", "ternlog") && !NAME_HAS(&next, "xor", "ror") && others &&
                     mayBeSelection(computation->context, others, changed);
        if (masks || (flow.chooser && !(flow.chooser & derived)))
            return true;
        if (flow.writesMemory)
            return false;
        derived |= flow.written;
    }
    return false;
}
