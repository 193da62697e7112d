/* Small things that every part of the core uses. */
#ifndef FERRY_SUPPORT_BASE_H
#define FERRY_SUPPORT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define NOINLINE __attribute__((noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define COLD __attribute__((cold, noinline))
#define PRINTF_LIKE(formatIndex) __attribute__((format(printf, formatIndex, (formatIndex) + 1)))
#define EXPORT __attribute__((visibility("default")))
/* One instruction to reach. Keep these few and small: a dlopened library gets little static TLS. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* For fields that are read without their lock. */
#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define STORE(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELEASE)
#define FETCH_ADD(field, amount) __atomic_fetch_add(&(field), (amount), __ATOMIC_SEQ_CST)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, Type, field) ((Type *)((char *)(pointer) - offsetof(Type, field)))
#define CACHE_LINE 64
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

typedef struct {
    uintptr_t begin;
    uintptr_t end;
} Range;

static inline size_t minSize(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t maxSize(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* The difference, or zero if that would be negative. */
static inline size_t excessOver(size_t amount, size_t other)
{
    return amount - minSize(amount, other);
}

/* ns * part / whole, and at most ns. */
static inline uint64_t shareOf(uint64_t ns, uint64_t part, uint64_t whole)
{
    return part >= whole ? ns : (uint64_t)((double)ns * (double)part / (double)whole);
}

/* For qsort. */
static inline int compareAddresses(uintptr_t a, uintptr_t b)
{
    return (a > b) - (a < b);
}

static inline bool containsRange(Range outer, Range inner)
{
    return outer.begin <= inner.begin && inner.end <= outer.end;
}

static inline bool rangesOverlap(Range a, Range b)
{
    return a.begin < b.end && b.begin < a.end;
}

/* The smallest range that holds both. */
static inline Range unionOf(Range a, Range b)
{
    return (Range){minSize(a.begin, b.begin), maxSize(a.end, b.end)};
}

static inline uintptr_t alignUp(uintptr_t value, size_t powerOfTwo)
{
    return (value + powerOfTwo - 1) & ~(powerOfTwo - 1);
}

static inline uint64_t divideUp(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

/* The value is not zero. */
static inline unsigned floorLog2(uint64_t value)
{
    return 63U - (unsigned)__builtin_clzll(value);
}

/* The value is at most 2^63. */
static inline uint64_t powerOfTwoAtLeast(uint64_t value)
{
    return value <= 1 ? 1 : (uint64_t)2 << floorLog2(value - 1);
}

/* The process's own addresses leave the top 16 bits of a word free for a tag. */
enum { TAG_SHIFT = 48, LARGEST_TAG = 0xffff };

static inline uint64_t withTag(uintptr_t address, size_t tag)
{
    return address | tag << TAG_SHIFT;
}

static inline uintptr_t withoutTag(uint64_t word)
{
    return word & (((uint64_t)1 << TAG_SHIFT) - 1);
}

static inline size_t tagOf(uint64_t word)
{
    return word >> TAG_SHIFT;
}

/* A well-mixed number below 2^bits. */
static inline size_t hashAddress(uintptr_t address, unsigned bits)
{
    return (address * 0x9e3779b97f4a7c15ULL) >> (64 - bits);
}

#endif
