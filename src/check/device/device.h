/* The device process of `ferry check`. It runs kernels through the CPU plugin, in an address space
 * that holds nothing of the program's, and tells the program of each bad access. */
#ifndef FERRY_CHECK_DEVICE_H
#define FERRY_CHECK_DEVICE_H

#include "check/access.h"
#include "check/channel.h"
#include "check/trail/trail.h"
#include "support/loaded.h"

typedef struct Image {
    FerryModule *module;
    int device;
    char *path; /* of a copy that outlasts the process */
    FerryImage file;
    LoadedObject object;
    Range code;
    Range variables;
    Range shared;       /* the pages that have a home: its variables, or all if it isNamedByHome */
    bool isNamedByHome; /* see isAtHostAddresses */
    /* For GCC's code: from the program's addresses to its own, and to those of the object that it may be a twin of. */
    uintptr_t shift, originalShift;
    uintptr_t home; /* of its variables; zero until they are shared */
    FerryIndirectCall *indirectCalls;
    size_t indirectCallCount;
    struct Image *next;
} Image;

/* server.c. Its arguments are the CPU plugin's path and SharedFile.segment. */
_Noreturn void serveProgram(int argc, char **argv);

/* requests.c. The list changes only while no kernel runs. */
extern Image *images;
extern const FerryPlugin *plugin;
PRINTF_LIKE(2) FerryStatus failRequest(FerryStatus status, const char *format, ...);
/* Puts it on the list, and in the channel as the answer. */
void addImage(Image *image, const LoadedObject *object, Channel *channel);
void startPlugin(const char *path);
FerryStatus serveRequest(Message request, Channel *channel);

/* hostcode.c */
FerryStatus loadProgramsCode(Channel *channel);

/* judge.c */
/* The address by which the program knows a byte. */
uintptr_t deviceAddressOf(uintptr_t address);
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
