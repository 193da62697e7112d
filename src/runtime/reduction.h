/* What a GPU kernel needs for a reduction across teams: zeroed counters and a buffer of slots, which it
 * finds through its launch environment. */
#ifndef FERRY_RUNTIME_REDUCTION_H
#define FERRY_RUNTIME_REDUCTION_H

#include "device/kernel.h"
#include "mapping/construct.h"

/* Before the construct's items are resolved. `slot` is the environment's place among the arguments. */
void prepareReduction(Construct *construct, const Kernel *kernel, const FerryLaunch *launch, uint32_t slot);

/* After the kernel has finished, and before its queue is returned, if that queue has a `reduction`. */
void finishReduction(Queue *queue);

#endif
