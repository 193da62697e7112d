/* Atomic operations on values that no instruction handles, such as double-precision complex numbers. Compilers call
 * these for `omp atomic`, and each address has one of a few locks. */
#include "libc.h"
#include "state.h"

#define LOCK_COUNT 64

static uint32_t locks[LOCK_COUNT];

/* Any of the three may be null. `expected` gets the present value if it differs, and then nothing is stored. */
typedef struct {
    void *previous;
    void *expected;
    const void *next;
} Exchange;

INLINE bool exchangeLocked(size_t size, void *place, Exchange exchange)
{
    uint32_t *lock = &locks[(uintptr_t)place / ALIGNMENT % LOCK_COUNT];
    for (uint32_t isHeld = false; !ATOMIC_REPLACE(*lock, isHeld, true, fenceDevice); isHeld = false)
        __gpu_thread_suspend();
    bool matches = !exchange.expected || memcmp(place, exchange.expected, size) == 0;
    void *copy = matches ? exchange.previous : exchange.expected;
    if (copy)
        __builtin_memcpy(copy, place, size);
    if (matches && exchange.next)
        __builtin_memcpy(place, exchange.next, size);
    ATOMIC_STORE(*lock, false, fenceDevice);
    return matches;
}

/* The lanes of a warp take turns, because one that waits for a lock could hold up the one that has it. */
static OUT_OF_LINE bool exchangeInTurn(size_t size, void *place, Exchange exchange)
{
    bool matches = false;
    uint64_t lanes = __gpu_lane_mask();
    for (uint64_t waiting = lanes; waiting; waiting &= waiting - 1) {
        if (laneInWarp() == (uint32_t)__builtin_ctzll(waiting))
            matches = exchangeLocked(size, place, exchange);
        __gpu_sync_lane(lanes);
    }
    return matches;
}

/* The compiler keeps the real names for its built-ins. */
#define DEFINE_ATOMIC(Result, name, symbol, ...)                        \
    Result name(size_t size, void *place, __VA_ARGS__) __asm__(symbol); \
    REPLACEABLE Result name(size_t size, void *place, __VA_ARGS__)

DEFINE_ATOMIC(void, loadAtomically, "__atomic_load", void *value, int order UNUSED)
{
    exchangeInTurn(size, place, (Exchange){.previous = value});
}

DEFINE_ATOMIC(void, storeAtomically, "__atomic_store", void *value, int order UNUSED)
{
    exchangeInTurn(size, place, (Exchange){.next = value});
}

DEFINE_ATOMIC(bool, replaceAtomically, "__atomic_compare_exchange", void *expected, void *value, int order UNUSED,
              int failedOrder UNUSED)
{
    return exchangeInTurn(size, place, (Exchange){.expected = expected, .next = value});
}
