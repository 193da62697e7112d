/* A kernel's `teams` construct. Its teams take turns on a crew of libomp's threads, or on the launching thread. */
#ifndef FERRY_HOST_TEAMS_H
#define FERRY_HOST_TEAMS_H

#include "devicertl/environment.h"
#include "fork.h"

/* The calls that stand in for libomp's. */
void pushTeams(CALLER, int count, int threadLimit);
void pushTeamsBetween(CALLER, int least, int most, int threadLimit);
void runTeams(void *location, int argumentCount, Function function, ...);
/* flang's `teams` is a plain call, so, as on a GPU, each team runs the whole kernel. This is its first call. */
int32_t beginFlangKernel(const KernelConfiguration *configuration);

/* For any reduction. If it is one over teams, this returns true once the caller may add its private copies to the
 * variables, and meanwhile may run other teams and add theirs to the caller's. Or it adds the caller's to another
 * team's, and returns false. The order is the same in every run. */
bool gatherTeams(void *copies, Combiner *combine);

uint32_t countLatestTeams(void);

#endif
