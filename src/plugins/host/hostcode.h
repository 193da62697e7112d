/* Kernels that are the program's own functions, as GCC's are. They name `declare target` variables directly, so where
 * there are any, each device runs them in a twin: a second copy of the program or library, with variables of its own.
 */
#ifndef FERRY_HOST_HOSTCODE_H
#define FERRY_HOST_HOSTCODE_H

#include "module.h"

/* twin.c */
FerryStatus loadHostCode(FerryDevice *device, const FerryHostCode *code, FerryModule **out, uintptr_t *shift);
FerryStatus findHostFunction(FerryModule *module, uintptr_t host, FerryKernel **kernel);

/* gomp.c */
FerryStatus runGccKernel(const FerryKernel *kernel, const FerryLaunch *launch);
int findRunningDevice(void);

#endif
