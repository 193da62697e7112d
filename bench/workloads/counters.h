/* Counters that kernels raise. With `offloads` false the same constructs run on the host, and are their own bound. */
#ifndef BENCH_COUNTERS_H
#define BENCH_COUNTERS_H

#include "workload.h"

extern bool offloads;
extern long *counters;
extern long counterCount;

void startCountersOnDevice(long count);
void startCountersOnHost(long count);
/* Checks that every counter has reached `expected`. */
void finishCounters(long expected);

// clang-format off
#define WITH_BOUND(name, run, finish, ...)                   \
    {name, startCountersOnDevice, run, finish, __VA_ARGS__}, \
    {"bound-" name, startCountersOnHost, run, finish, __VA_ARGS__}
// clang-format on

#endif
