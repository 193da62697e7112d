/* What a GPU kernel needs for a reduction across teams: zeroed counters and a buffer of slots, which it
 * finds through its launch environment. */
#ifndef FERRY_RUNTIME_REDUCTION_H
#define FERRY_RUNTIME_REDUCTION_H

#include "device/kernel.h"
#include "mapping/construct.h"

/* Before the construct's items are resolved. `slot` is the environment's place among the arguments. */
void prepareReduction(Construct *construct, const Kernel *kernel, const FerryLaunch *launch, uint32_t slot);

/* These two are for a queue that has a `reduction`. */

/* While the kernel runs, so that the readers' work costs the program nothing. */
COLD void emitPinnedResults(const Construct *construct);
/* After the kernel has finished, and before its queue is returned. */
void finishReduction(Queue *queue);

#endif
