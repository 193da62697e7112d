/* The host OpenMP runtime. Its soname differs between distributions and it may be loaded after
 * Ferry, or privately, so it is looked up and not linked. */
#ifndef FERRY_SUPPORT_LIBOMP_H
#define FERRY_SUPPORT_LIBOMP_H

#include "support/lookup.h"

/* Null if libomp is not loaded or lacks the function. Once found, it stays loaded. */
void *findLibompFunction(const char *name);

/* A pointer to the declared function `name`, looked up on first use; null if there is none. */
#define LIBOMP(name) LOOKED_UP(name, findLibompFunction)

#endif
