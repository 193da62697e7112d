/* A library whose own functions are its kernels, as GCC's are on the CPU device. */
#ifndef FERRY_RUNTIME_HOSTCODE_H
#define FERRY_RUNTIME_HOSTCODE_H

#include "runtime/module.h"

Status loadHostCode(Module *module);
Status findHostFunction(const Module *module, uintptr_t host, Kernel *kernel);

/* The device whose host code the calling thread is running, or -1. */
int findRunningDevice(void);

/* A GCC that was built without offloading lists no `declare target` variables. Then any static variable may be one, and
 * its counterpart is always the one that the device's code names. */
static inline bool hasUnlistedVariables(const Target *target)
{
    return LOAD(target->unlistedModules) != NULL;
}

typedef enum {
    STATIC_MAPPED,
    STATIC_DESCRIBES, /* it is the descriptor of, or a pointer to, an array that is mapped */
    STATIC_PRESUMED,  /* the directive takes it for present */
    STATIC_OPTIONAL,  /* the directive says that it may be absent */
} StaticUse;

/* For an item on such a target. If the use shows an absent static variable to be `declare target`, it becomes present.
 */
void noteUnlistedVariable(Target *target, Range host, StaticUse use);

#endif
