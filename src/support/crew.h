/* Helper threads that share the parts of one job with its caller. They start on demand, and end when idle. */
#ifndef FERRY_SUPPORT_CREW_H
#define FERRY_SUPPORT_CREW_H

#include <stddef.h>

typedef void PartFunction(void *context, size_t part);

/* Returns when every part is done. The caller works too, and never waits for a helper to turn up. */
void shareWork(PartFunction *function, void *context, size_t partCount);

#endif
