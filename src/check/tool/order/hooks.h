/* What the rest of the tool tells the search for missing waits; see order.h. All need the checker's lock. */
#ifndef FERRY_CHECK_ORDER_HOOKS_H
#define FERRY_CHECK_ORDER_HOOKS_H

#include "check/access.h"
#include "check/tool/buffers.h"

/* tasks.c */
extern const TargetTaskCalls targetTaskCalls;

/* queues.c */
/* Before followOrder, but for the end of a construct after it. */
void followQueues(const Event *event);
/* Whether some other queue may have pending work. */
bool overtakesQueuedWork(const struct Construct *construct);

/* conflicts.c */
/* Call it after the event has made its buffer, and before it retires one. */
void followOrder(const Event *event);
/* Around a kernel, with the device's lock too. */
void beginKernelTrace(void);
void endKernelTrace(void);
/* For a library that reads or writes device memory, as MPI does. */
void noteDeviceUse(Range device, bool isWrite, uintptr_t instruction);

/* epilogue.c. These need no lock. */
bool isWatchingEpilogue(void);
void judgeEpilogueStep(const Instruction *instruction, uintptr_t at, uintptr_t stackPointer);
/* The single steps have ended. */
void loseEpilogue(void);

/* guards.c. The first three work in a signal handler. */
void judgeHostOrder(const Access *access, uintptr_t instruction);
/* The instruction has touched the address already. */
void judgeWatchedAccess(uintptr_t address, uintptr_t instruction);
/* Whether single steps could see an access that no closed page would. */
bool hasOpenGuards(void);
void judgeHostFree(Range block);

#endif
