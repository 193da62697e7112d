/* The part of `ferry check` that lives in the program. It is preloaded, to see the heap, and the core
 * loads it as a tool, to give it the events and let it stand in for the CPU plugin.
 *
 * Locks, in order: the device's (one request at a time), the checker's, the heap's. */
#ifndef FERRY_CHECK_TOOL_H
#define FERRY_CHECK_TOOL_H

#include "check/channel.h"
#include "check/tool/hidden.h"
#include "readers/tool.h"
#include "support/status.h"

/* start.c */
extern const ToolCore *toolCore;
extern const char *journalDirectory;
extern Counters *counters;
extern int ownRank; /* see tools/rank.h */
extern Range coreCode, toolCode;
/* In a child that was forked after the device started, which leaves the parent's device alone. */
extern bool isForkedChild;
/* While it is set, the thread's allocations and instructions are the checker's own. */
extern THREAD_LOCAL bool isInChecker;
/* The lock guards everything in the tool that names no other. */
void enterChecker(void);
void leaveChecker(void);
/* For a signal handler: its thread may hold a lock, such as malloc's, that the checker's holder is waiting for. */
bool tryToEnterChecker(void);

/* ending.c */
void noteRunning(void);
void noteEnding(void);

/* plugin.c */
extern const FerryCore *core;
extern bool needsUnifiedMemory;
extern bool hasGccCode;
const FerryPlugin *standInFor(const FerryPlugin *hostPlugin);
/* memory.c */
void addMemoryCalls(FerryPlugin *plugin);

/* remote.c */
/* Saves the thread's CPU affinity for the device process, before libomp narrows it. */
void noteProcessors(void);
Status startDeviceProcess(const char *pluginPath);
bool hasDeviceStarted(void);
Status lockDevice(void);
void unlockDevice(void);
/* With the device's lock, and without the checker's. */
Status ask(Message request);

/* pace.c: how much the default level may watch. To watch a construct is to check its accesses byte by byte. */
typedef enum { COST_BYTE, COST_ACCESS, COST_PAGE, COST_STEP } Cost;
void spend(Cost cost, uint64_t count);
bool canAffordWatching(void);
bool shouldWatchConstruct(const void *callSite);
/* Whether to note that the bytes on this page of a host section are stale or unwritten. */
bool shouldMarkPage(Range section, uintptr_t address);
int64_t accessAllowance(void);
int64_t stepAllowance(void);
/* Whether one more host read may be watched, with its page closed again after it. If so, it is paid for. */
bool payForHostRead(void);

/* heap.c and globals.c: the host's blocks. */
typedef struct {
    Range range; /* empty if the address is in no known block */
    const char *name;
    bool isWritable;
    bool ownsItsPages; /* no other block shares its first or last page */
} HostBlock;

extern THREAD_LOCAL bool holdsHeapLock;
/* The tool is told when a block that was found here is freed. */
HostBlock findHeapBlock(uintptr_t address);
HostBlock findGlobal(uintptr_t address);
/* The writable ones of the object that begins at the address. */
void forEachGlobal(uintptr_t object, void (*visit)(HostBlock global, uintptr_t argument), uintptr_t argument);
/* The loaded segment around an address. */
Range segmentAround(const void *address);

static inline HostBlock findHostBlock(uintptr_t address)
{
    HostBlock block = findHeapBlock(address);
    return block.range.end ? block : findGlobal(address);
}

#endif
