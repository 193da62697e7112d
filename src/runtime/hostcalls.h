/* Serves the calls that an image's kernels make to the host through LLVM's C library; see dialect/rpc.h. */
#ifndef FERRY_RUNTIME_HOSTCALLS_H
#define FERRY_RUNTIME_HOSTCALLS_H

#include "device/kernel.h"

struct Module;

/* Leaves module->hostCalls null if the image makes no call. The rest do nothing for such a module. */
Status openHostCalls(struct Module *module, Queue *queue);
Status closeHostCalls(struct Module *module);

/* Calls are served between these two, which go round the launch of the image's code and the wait for it. */
void beginServing(const struct Module *module);
void endServing(const struct Module *module);

/* For a kernel with callsHost. Returns when it has finished and its output is written. */
Status runCallingKernel(Queue *queue, const Kernel *kernel, const FerryLaunch *launch,
                        const struct Construct *construct);

#endif
