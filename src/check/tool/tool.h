/* The part of `ferry check` that lives in the program. It is preloaded, to see the heap, and the core
 * loads it as a tool, to give it the events and let it stand in for the CPU plugin.
 *
 * Locks, in order: the device's (one request at a time), the checker's, the heap's. */
#ifndef FERRY_CHECK_TOOL_H
#define FERRY_CHECK_TOOL_H

#include "check/channel.h"
#include "observe/tool.h"
#include "support/status.h"

/* The function that a preloaded one hides. */
#define NEXT(name)                                \
    __extension__({                               \
        static __typeof__(name) *next;            \
        if (UNLIKELY(!LOAD(next)))                \
            STORE(next, dlsym(RTLD_NEXT, #name)); \
        LOAD(next);                               \
    })

/* start.c */
extern const ToolCore *toolCore;
extern const char *journalDirectory;
extern Tally *tally;
extern Range coreCode, toolCode;
/* In a child that was forked after the device started, which leaves the parent's device alone. */
extern bool isForkedChild;
/* While it is set, the thread's allocations and instructions are the checker's own. */
extern THREAD_LOCAL bool isInChecker;
/* The lock guards everything in the tool that names no other. */
void enterChecker(void);
void leaveChecker(void);
/* For a thread that was stopped anywhere, perhaps with a lock that the holder needs. */
bool tryToEnterChecker(void);

/* plugin.c */
extern const FerryCore *core;
extern bool needsUnifiedMemory;
const FerryPlugin *standInFor(const FerryPlugin *hostPlugin);

/* remote.c */
/* Before OpenMP binds this thread to one of them. */
void noteProcessors(void);
Status startDeviceProcess(const char *pluginPath);
/* True if there was one. */
bool abandonDeviceProcess(void);
Status lockDevice(void);
void unlockDevice(void);
/* With the device's lock, and without the checker's. */
Status ask(Message request);

/* pace.c: what the default level can afford to watch. */
typedef enum { COST_BYTE, COST_ACCESS, COST_PAGE, COST_STEP } Cost;
void spend(Cost cost, uint64_t count);
bool canAffordWatching(void);
bool shouldWatchConstruct(const void *callSite);
int64_t accessAllowance(void);
int64_t stepAllowance(void);
/* For one read of a closed page on the host, after which it stays closed. */
bool affordLoan(void);

/* heap.c and globals.c: the host's blocks. */
typedef struct {
    Range range; /* empty if the address is in no known block */
    const char *name;
    bool isWritable;
    bool ownsItsPages; /* the first and the last too */
} HostBlock;

/* The tool is told when a block that was found here is freed. */
HostBlock findHeapBlock(uintptr_t address);
HostBlock findGlobal(uintptr_t address);
/* The loaded segment around an address. */
Range segmentAround(const void *address);

static inline HostBlock findHostBlock(uintptr_t address)
{
    HostBlock block = findHeapBlock(address);
    return block.range.end ? block : findGlobal(address);
}

#endif
