/* Decides how many teams a kernel has, how many run at once, and how many threads each of them gets. */
#ifndef FERRY_HOST_SHAPE_H
#define FERRY_HOST_SHAPE_H

#include "module.h"
#include "region.h"

/* Zero leaves the choice open. */
typedef struct {
    int leastTeams;
    int mostTeams;
    int threadLimit;
} TeamsClauses;

typedef struct {
    int teams;
    int usefulTeams; /* those that can get an iteration */
    int crew;        /* how many threads run teams */
    int threadsPerTeam;
    int threadLimit;
} Shape;

/* Also claims the run's cores. */
Shape chooseShape(Run *run, TeamsClauses clauses, TeamsCode code);

/* Whether chooseShape would like to know how long this run's teams take, in all. */
bool isWorthTiming(const Run *run);
void recordWork(const Run *run, uint64_t nanoseconds);

#endif
