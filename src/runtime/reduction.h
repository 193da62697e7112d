/* What a GPU kernel needs for a reduction across teams: zeroed counters and a buffer of slots, which it
 * finds through its launch environment. */
#ifndef FERRY_RUNTIME_REDUCTION_H
#define FERRY_RUNTIME_REDUCTION_H

#include "mapping/construct.h"
#include "runtime/launch.h"
#include "runtime/target.h"

typedef struct KeptReduction KeptReduction;

/* Before the construct's items are resolved. Unless it returns null, the results stay in pinned host memory. */
KeptReduction *prepareReduction(Target *target, Construct *construct, const PreparedLaunch *prepared);
/* While the kernel runs, so that the readers' work costs the program nothing. */
COLD void emitPinnedResults(const Construct *construct, const KeptReduction *kept);
/* After the kernel has finished. */
void finishReduction(Queue *queue, KeptReduction *kept);

/* Gives a kernel its launch environment, with any reduction's buffer, and returns the environment's item. */
uint32_t addEnvironmentItems(Construct *construct, const PreparedLaunch *prepared, const void *contents, size_t size);
/* Points a field of that item at device memory which lasts for the region. */
void addEnvironmentBuffer(Construct *construct, uint32_t environment, size_t pointerOffset, size_t size,
                          const char *name);

#endif
