/* A kernel's `parallel` constructs: the calls that stand in for libomp's. */
#ifndef FERRY_HOST_PARALLEL_H
#define FERRY_HOST_PARALLEL_H

#include "region.h"

/* The clauses of the calling thread's next region. */
void pushThreads(CALLER, int count);
void pushBinding(CALLER, int binding);

void runParallel(void *location, int argumentCount, Function function, ...);
void runParallelIf(void *location, int argumentCount, Function function, int condition, void *argument);
/* For a false `if`. The compiler calls the body itself, between the two. */
void beginSerialized(CALLER);
void endSerialized(CALLER);
void waitAtBarrier(CALLER);

int getThreadLimit(void);
int getMaxThreads(void);
void setThreadCount(int count);

#endif
