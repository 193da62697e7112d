/* Where a thread's unwritten bytes are now. Integer registers are followed bit by bit, and memory byte by byte. Vectors
 * are shuffled in too many ways for that, so their unwritten lanes are told by still holding POISON. */
#include "check/trail/shadow.h"

#include <cpuid.h>

enum { INTEGER_REGISTERS = 16, VECTOR_REGISTERS = 32, STORED_WORDS = 128, WORD = sizeof(uint64_t), LANE = 4 };

/* A word of memory that unwritten bytes have been stored in. */
typedef struct {
    uint64_t taggedAddress; /* the tag has a bit for each unwritten byte; all zero if there is none */
    uintptr_t origin;
} StoredWord;

static THREAD_LOCAL struct {
    BitShadow integers[INTEGER_REGISTERS]; /* as good as ALL_WRITTEN while `unwritten` is zero */
    ByteShadow vectors[VECTOR_REGISTERS];  /* looked at only while `origin` is set */
    uintptr_t savedOrigins[VECTOR_REGISTERS];
    StoredWord words[STORED_WORDS]; /* by address; a word that loses its place counts as written */
} trail;

/* The parts of the vector registers that a signal's context keeps after the first 16 bytes of the first 16. The numbers
 * are those of XSAVE's components. */
enum { UPPER_128_BITS = 2, UPPER_256_BITS = 6, LAST_16_REGISTERS = 7, SAVED_COMPONENTS_OFFSET = 512 };
static unsigned componentOffsets[LAST_16_REGISTERS + 1];

void prepareTrails(void)
{
    unsigned size, unused;
    for (unsigned component = UPPER_128_BITS; component <= LAST_16_REGISTERS; component++)
        __get_cpuid_count(0xd, component, &size, &componentOffsets[component], &unused, &unused);
}

static uint64_t findPoisonedLanes(const void *vector, size_t size)
{
    uint64_t bytes = 0;
    for (size_t at = 0; at < size; at += LANE)
        bytes |= ((const uint32_t *)vector)[at / LANE] == POISON ? lowBits(LANE) << at : 0;
    return bytes;
}

/* A component that is all zeros is not saved. */
static uint64_t findPoisonedLanesIn(const ucontext_t *context, unsigned component, size_t number, size_t size)
{
    const char *saved = (const char *)context->uc_mcontext.fpregs;
    bool isSaved = componentOffsets[component] && *(const uint64_t *)(saved + SAVED_COMPONENTS_OFFSET) >> component & 1;
    return isSaved ? findPoisonedLanes(saved + componentOffsets[component] + number * size, size) : 0;
}

void examineVectors(const ucontext_t *context)
{
    for (size_t number = 0; number < VECTOR_REGISTERS; number++) {
        ByteShadow *vector = &trail.vectors[number];
        if (!vector->origin)
            continue;
        vector->unwritten = number >= 16 ? findPoisonedLanesIn(context, LAST_16_REGISTERS, number - 16, 64)
                                         : findPoisonedLanes(&context->uc_mcontext.fpregs->_xmm[number], 16) |
                                               findPoisonedLanesIn(context, UPPER_128_BITS, number, 16) << 16 |
                                               findPoisonedLanesIn(context, UPPER_256_BITS, number, 32) << 32;
        vector->origin = vector->unwritten ? vector->origin : 0;
    }
}

void saveVectors(void)
{
    for (size_t at = 0; at < VECTOR_REGISTERS; at++)
        trail.savedOrigins[at] = trail.vectors[at].origin;
}

void restoreVectors(void)
{
    for (size_t at = 0; at < VECTOR_REGISTERS; at++) {
        trail.vectors[at].origin = trail.savedOrigins[at];
        trail.savedOrigins[at] = 0;
    }
}

bool isVectorRegister(const Operand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value >= ZYDIS_REGISTER_XMM0 &&
           operand->reg.value <= ZYDIS_REGISTER_ZMM31;
}

/* Null for any other register. */
static BitShadow *integerRegister(ZydisRegister name)
{
    ZydisRegister whole = wholeRegister(name);
    return whole ? &trail.integers[whole - ZYDIS_REGISTER_RAX] : NULL;
}

static StoredWord *placeOf(uintptr_t address)
{
    return &trail.words[address / WORD % STORED_WORDS];
}

static uint64_t storedBytesOfWord(uintptr_t address)
{
    uint64_t tagged = placeOf(address)->taggedAddress;
    return withoutTag(tagged) == address - address % WORD ? tagOf(tagged) : 0;
}

static bool wasUnwrittenStoredAt(uintptr_t address)
{
    return storedBytesOfWord(address) >> address % WORD & 1;
}

bool wasUnwrittenStoredIn(Range range)
{
    for (uintptr_t word = range.begin - range.begin % WORD; word < range.end; word += WORD)
        if (storedBytesOfWord(word) & lowBits(range.end - word) & ~lowBits(excessOver(range.begin, word)))
            return true;
    return false;
}

static ByteShadow loadShadow(Range range, const WatchedMemory *memory)
{
    ByteShadow shadow = {memory ? memory->findUnwrittenBytes(range) : 0, 0};
    if (shadow.unwritten)
        shadow.origin = range.begin + (uintptr_t)__builtin_ctzll(shadow.unwritten);
    for (size_t at = 0; at < sizeOf(range); at++) {
        if (!wasUnwrittenStoredAt(range.begin + at))
            continue;
        shadow.unwritten |= (uint64_t)1 << at;
        shadow.origin = shadow.origin ? shadow.origin : placeOf(range.begin + at)->origin;
    }
    return shadow;
}

static void storeShadow(Range range, ByteShadow shadow)
{
    for (size_t at = 0; at < sizeOf(range); at++) {
        uintptr_t address = range.begin + at;
        bool isUnwritten = at < 64 && shadow.unwritten >> at & 1;
        if (!isUnwritten && !wasUnwrittenStoredAt(address))
            continue;
        uint64_t bit = 1U << address % WORD, others = storedBytesOfWord(address) & ~bit;
        uint64_t bytes = isUnwritten ? others | bit : others;
        StoredWord *word = placeOf(address);
        word->taggedAddress = bytes ? withTag(withoutTag(address - address % WORD), bytes) : 0;
        word->origin = isUnwritten ? shadow.origin : word->origin;
    }
}

static uint64_t bitsOfBytes(uint64_t bytes)
{
    uint64_t bits = 0;
    for (size_t at = 0; at < WORD; at++)
        bits |= bytes >> at & 1 ? lowBits(8) << at * 8 : 0;
    return bits;
}

static uint64_t wholeBytesIn(uint64_t bits)
{
    uint64_t bytes = 0;
    for (size_t at = 0; at < WORD; at++)
        bytes |= (uint64_t)((uint8_t)(bits >> at * 8) == UINT8_MAX) << at;
    return bytes;
}

BitShadow bitsOfRegister(ZydisRegister name)
{
    const BitShadow *whole = integerRegister(name);
    if (!whole || !whole->unwritten)
        return ALL_WRITTEN;
    uint64_t width = lowBits(ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name));
    return (BitShadow){whole->unwritten >> firstBitOf(name) & width, whole->written >> firstBitOf(name) & width,
                       whole->origin};
}

static void setRegister(ZydisRegister name, BitShadow shadow)
{
    BitShadow *whole = integerRegister(name);
    if (!whole)
        return;
    size_t size = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name);
    uint64_t changed = lowBits(size) << firstBitOf(name);
    uint64_t kept = size < 32 ? ~changed : 0; /* a write to 32 bits clears the other 32 */
    BitShadow old = whole->unwritten ? *whole : ALL_WRITTEN;
    uint64_t unwritten = shadow.unwritten << firstBitOf(name) & changed;
    *whole = (BitShadow){(old.unwritten & kept) | unwritten,
                         (old.written & kept) | (shadow.written << firstBitOf(name) & changed),
                         unwritten ? shadow.origin : old.origin};
}

ByteShadow bytesOf(const Step *step, const Operand *operand)
{
    if (isVectorRegister(operand)) {
        ByteShadow vector = trail.vectors[(uint8_t)ZydisRegisterGetId(operand->reg.value)];
        return vector.origin ? vector : (ByteShadow){0};
    }
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        BitShadow bits = bitsOfRegister(operand->reg.value);
        return (ByteShadow){wholeBytesIn(bits.unwritten), bits.origin};
    }
    if (!isPlainMemory(operand) || operand->size > 64 * 8 || isMasked(&step->decoded))
        return (ByteShadow){0};
    return loadShadow(rangeOf(step->context, &step->decoded, operand), step->memory);
}

static BitShadow toBits(ByteShadow shadow, const Operand *operand)
{
    uint64_t unwritten = bitsOfBytes(shadow.unwritten);
    return (BitShadow){unwritten, ~unwritten & lowBits(operand->size), shadow.origin};
}

BitShadow bitsOf(const Step *step, const Operand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return bitsOfRegister(operand->reg.value);
    return isPlainMemory(operand) ? toBits(bytesOf(step, operand), operand) : ALL_WRITTEN;
}

void setBytesOf(const Step *step, const Operand *operand, ByteShadow shadow)
{
    if (isVectorRegister(operand) && shadow.unwritten)
        trail.vectors[(uint8_t)ZydisRegisterGetId(operand->reg.value)].origin = shadow.origin;
    else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        setRegister(operand->reg.value, toBits(shadow, operand));
    else if (isPlainMemory(operand))
        storeShadow(rangeOf(step->context, &step->decoded, operand),
                    isMasked(&step->decoded) ? (ByteShadow){0} : shadow);
}

void setBitsOf(const Step *step, const Operand *operand, BitShadow shadow)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        setRegister(operand->reg.value, shadow);
    else
        setBytesOf(step, operand, (ByteShadow){wholeBytesIn(shadow.unwritten), shadow.origin});
}

static void forgetWordsIn(Range range)
{
    for (StoredWord *word = trail.words; word < trail.words + STORED_WORDS; word++)
        if (rangesOverlap((Range){withoutTag(word->taggedAddress), withoutTag(word->taggedAddress) + WORD}, range))
            word->taggedAddress = 0;
}

void followCopy(Range to, uintptr_t from, const WatchedMemory *memory)
{
    forgetWordsIn(to);
    size_t followed = from ? minSize(sizeOf(to), (size_t)STORED_WORDS * WORD) : 0;
    for (size_t at = 0; at < followed; at += WORD) {
        size_t end = minSize(at + WORD, followed);
        storeShadow((Range){to.begin + at, to.begin + end}, loadShadow((Range){from + at, from + end}, memory));
    }
}

bool isFollowing(void)
{
    uint64_t any = 0;
    for (size_t at = 0; at < INTEGER_REGISTERS; at++)
        any |= trail.integers[at].unwritten;
    for (size_t at = 0; at < VECTOR_REGISTERS; at++)
        any |= trail.vectors[at].origin | trail.savedOrigins[at];
    for (size_t at = 0; at < STORED_WORDS; at++)
        any |= trail.words[at].taggedAddress;
    return any != 0;
}

static void forgetRegisters(void)
{
    for (size_t at = 0; at < INTEGER_REGISTERS; at++)
        trail.integers[at].unwritten = 0;
    for (size_t at = 0; at < VECTOR_REGISTERS; at++)
        trail.vectors[at].origin = trail.savedOrigins[at] = 0;
}

void forgetTrail(void)
{
    forgetRegisters();
    forgetWordsIn((Range){0, UINTPTR_MAX});
}

void forgetTrailOfCall(uintptr_t stackPointer)
{
    forgetRegisters();
    forgetWordsIn((Range){stackPointer - 64 * KIB, stackPointer});
}
