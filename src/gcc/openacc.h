/* What OpenACC's directives and routines share. */
#ifndef FERRY_GCC_OPENACC_H
#define FERRY_GCC_OPENACC_H

#include "gcc/acctypes.h"
#include "gcc/directives.h"

/* The OpenMP number of the calling thread's current device, which may be the host's. */
int currentAccDevice(void);

/* For a routine. Null for the host. */
Target *requireAccTarget(const char *routine, const void *callSite);

/* Ends the process for a number that is no queue's. */
GccTraits accTraits(int queue, const char *routine);

/* As awaitAsync, and the readers of events hear of it. */
void waitForAccQueue(Target *target, int awaited, int waiting, const void *callSite);

#endif
