/* The device process of `ferry check`. It runs kernels through the CPU plugin, in an address space
 * that holds nothing of the program's, and tells the program of each bad access. */
#ifndef FERRY_CHECK_DEVICE_H
#define FERRY_CHECK_DEVICE_H

#include "check/access.h"
#include "check/channel.h"
#include "check/trail/trail.h"

typedef struct Image {
    FerryModule *module;
    int device;
    const char *loadedAs; /* the dynamic loader's name for it */
    char *path;           /* of a copy that outlasts the process */
    FerryImage file;
    Range code;
    Range variables;
    uintptr_t home; /* of its variables; zero until they are shared */
    FerryIndirectCall *indirectCalls;
    size_t indirectCallCount;
    struct Image *next;
} Image;

/* requests.c. The list changes only while no kernel runs. */
extern Image *images;
void startPlugin(const char *path);
FerryStatus serveRequest(Message request, Channel *channel);

/* judge.c */
/* See shared.h. Zero for an address that is not device memory. */
uintptr_t homeOf(uintptr_t address);
bool isImageCode(uintptr_t instruction);
/* Reports what is wrong with an access, and makes the bytes that it writes valid. It lies in one buffer or image. */
void judgeAccess(const Access *access, uintptr_t instruction);
void reportFault(uintptr_t address, ByteState state, bool isWrite, uintptr_t instruction);
void forgetReportedFaults(void);

/* trace.c */
bool isTracing(void);
/* These do nothing unless it is. */
void traceAccess(Range range, TraceKind kind);
void traceInstruction(const Instruction *instruction);

/* unwritten.c. Those that return a bool say whether the thread is to be stepped from here on. */
void prepareToFollow(int64_t allowance);
void followFault(ucontext_t *context);
bool followStep(const ucontext_t *context);
/* For a call of memcpy, or with `from` zero of memset, that is not stepped through. */
bool followKernelsCopy(Range to, uintptr_t from, uintptr_t caller, uintptr_t stackPointer);

/* guard.c */
/* What a single step takes from an allowance of accesses. */
enum { STEP_COST = 4 };
bool startGuard(void);
void catchFaults(void);
/* Before a request: closes the pages that the channel lists, and takes its allowance of watched accesses. */
void prepareGuard(void);
void forgetMovedInstructions(void);

#endif
