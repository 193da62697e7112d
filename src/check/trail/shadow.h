/* What a thread's trail knows of each operand; see trail.h. */
#ifndef FERRY_CHECK_SHADOW_H
#define FERRY_CHECK_SHADOW_H

#include "check/decoding.h"
#include "check/trail/trail.h"

/* An instruction that is about to run. */
typedef struct {
    const ucontext_t *context;
    const WatchedMemory *memory;
    Decoded decoded;
} Step;

/* Of a value of up to 64 bytes: a bit for each unwritten byte. */
typedef struct {
    uint64_t unwritten;
    uintptr_t origin;
} ByteShadow;

/* Of an integer, bit by bit. The bits in neither set are filling, such as the zeros that a shift brings in. */
typedef struct {
    uint64_t unwritten;
    uint64_t written;
    uintptr_t origin;
} BitShadow;

#define ALL_WRITTEN ((BitShadow){0, UINT64_MAX, 0})

static inline uint64_t lowBits(size_t count)
{
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

/* instructions.c */
/* Zydis has no classes for what matters here, such as all that only rearranges a vector, but the names tell. */
bool hasInName(const Step *step, const char *const *words);
#define NAME_HAS(step, ...) hasInName(step, (const char *const[]){__VA_ARGS__, NULL})

#define FOR_EACH_OPERAND(operand, step)                     \
    for (const Operand *operand = (step)->decoded.operands; \
         operand < (step)->decoded.operands + (step)->decoded.facts.operand_count; operand++)

static inline bool isRead(const Operand *operand)
{
    return (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
}

/* As in `xor eax, eax`, whose result does not depend on the value. */
bool isIdiom(const Step *step);

/* speculation.c */
bool mayBeSpeculative(const Step *computation);

/* shadow.c */
bool isVectorRegister(const Operand *operand);
/* Before each step: finds which lanes of the vector registers hold unwritten bytes by now. */
void examineVectors(const ucontext_t *context);
/* For XSAVE and XRSTOR, with which the dynamic loader keeps the arguments of the first call to a library's function. */
void saveVectors(void);
void restoreVectors(void);

/* For a vector register, of all its lanes, whatever the operand's size. */
ByteShadow bytesOf(const Step *step, const Operand *operand);
BitShadow bitsOf(const Step *step, const Operand *operand);
BitShadow bitsOfRegister(ZydisRegister name);
void setBytesOf(const Step *step, const Operand *operand, ByteShadow shadow);
void setBitsOf(const Step *step, const Operand *operand, BitShadow shadow);

#endif
