/* The budget of cores that all running kernels share. */
#ifndef FERRY_HOST_CORES_H
#define FERRY_HOST_CORES_H

#include "region.h"

/* How many threads a kernel should have if no other is running. It never depends on timing. */
int countLoneThreads(const Run *run);

/* Gives a run its cores: all that it wants if no other kernel holds any, or else those that are free, but at least
 * the one that it is on. Never waits. */
void claimCores(Run *run, int wanted);
/* Takes cores whether or not they are free. */
void occupyCores(int count);
void releaseCores(int count);

static inline int atMost(int count, int limit)
{
    return count < limit ? count : limit;
}

static inline int atLeastOne(int count)
{
    return count > 1 ? count : 1;
}

#endif
