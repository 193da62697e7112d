/* The clock of OMPT's traces, on all devices: nanoseconds since 1970, as HPCToolkit assumes, but it never steps. */
#ifndef FERRY_READERS_OMPTCLOCK_H
#define FERRY_READERS_OMPTCLOCK_H

#include "support/base.h"

#include <x86intrin.h>

/* Once, before the rest. */
void startTraceClock(void);
uint64_t readTraceClock(void);

/* One thread's cheaper way to read it, since a short construct on the CPU device lasts only as long as a few dozen
 * readings. For some microseconds after each reading, it counts on from that by the processor's cycles. All zeros is a
 * new one. */
typedef struct {
    uint64_t latestNs; /* what it gave last; it never gives less */
    uint64_t readNs;
    uint64_t readCycles;
    uint64_t trustedCycles;
    uint64_t nsPerCycle; /* times 2^RATE_BITS */
    uint64_t baseNs;     /* an earlier reading, from which the next rate is measured */
    uint64_t baseCycles;
    bool isSteady;
} ThreadClock;

enum { RATE_BITS = 24 };

uint64_t resetThreadClock(ThreadClock *clock);

static ALWAYS_INLINE uint64_t readThreadClock(ThreadClock *clock)
{
    uint64_t cycles = __rdtsc() - clock->readCycles;
    uint64_t ns = LIKELY(cycles < clock->trustedCycles) ? clock->readNs + (cycles * clock->nsPerCycle >> RATE_BITS)
                                                        : resetThreadClock(clock);
    clock->latestNs = maxSize(ns, clock->latestNs + 1);
    return clock->latestNs;
}

#endif
