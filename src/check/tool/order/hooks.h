/* What the rest of the tool tells the search for missing waits; see order.h. All need the checker's lock. */
#ifndef FERRY_CHECK_ORDER_HOOKS_H
#define FERRY_CHECK_ORDER_HOOKS_H

#include "check/tool/buffers.h"

/* tasks.c */
extern const TargetTaskCalls targetTaskCalls;

/* conflicts.c */
/* Call it after the event has made its buffer, and before it retires one. */
void followOrder(const Event *event);
/* Around a kernel, with the device's lock too. */
void beginKernelTrace(void);
void endKernelTrace(void);
/* For a library that reads or writes device memory, as MPI does. */
void noteDeviceUse(Range device, bool isWrite, uintptr_t instruction);

/* guards.c. The first three work in a signal handler. */
void judgeHostOrder(const Access *access, uintptr_t instruction);
/* The instruction has touched the address already. */
void judgeWatchedAccess(uintptr_t address, uintptr_t instruction);
/* Whether single steps could see an access that no closed page would. */
bool hasOpenGuards(void);
void judgeHostFree(Range block);

#endif
