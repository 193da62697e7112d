#include "readers/omptclock.h"

#include "device/clock.h"

/* The cycles' rate is taken from two readings so far apart, each of which took at most so long. It then errs by a few
 * nanoseconds in the cycles for which it is trusted. */
enum { LEAST_BASELINE_NS = 1000000, SLOWEST_READING_CYCLES = 1000, TRUSTED_CYCLES = 50000 };

static uint64_t offsetNs;

void startTraceClock(void)
{
    offsetNs = readNanoseconds(CLOCK_REALTIME) - readNanoseconds(CLOCK_MONOTONIC);
}

uint64_t readTraceClock(void)
{
    return readNanoseconds(CLOCK_MONOTONIC) + offsetNs;
}

/* The cycles are read after the clock, so that counting on from them lags behind it and is not ahead. */
NOINLINE uint64_t resetThreadClock(ThreadClock *clock)
{
    uint64_t before = __rdtsc();
    uint64_t ns = readTraceClock();
    uint64_t cycles = __rdtsc();
    clock->trustedCycles = 0;
    if (cycles - before > SLOWEST_READING_CYCLES)
        return ns;
    if (ns - clock->baseNs >= LEAST_BASELINE_NS) {
        bool hasBase = clock->baseNs && cycles > clock->baseCycles;
        double rate = hasBase ? (double)(ns - clock->baseNs) / (double)(cycles - clock->baseCycles) : 0;
        /* Cores whose counters differ, or a rate that changes, show as two baselines that disagree. */
        uint64_t latest = (uint64_t)(rate * (1 << RATE_BITS));
        clock->isSteady =
            latest && maxSize(latest, clock->nsPerCycle) - minSize(latest, clock->nsPerCycle) < latest / 1000;
        clock->nsPerCycle = latest;
        clock->baseNs = ns;
        clock->baseCycles = cycles;
    }
    clock->readNs = ns;
    clock->readCycles = cycles;
    clock->trustedCycles = clock->isSteady ? TRUSTED_CYCLES : 0;
    return ns;
}
