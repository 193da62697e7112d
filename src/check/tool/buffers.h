/* A buffer is the checker's record of one piece of device storage and of its original on the host, if it has one.
 * All but readEvent need the checker's lock. */
#ifndef FERRY_CHECK_BUFFERS_H
#define FERRY_CHECK_BUFFERS_H

#include "check/access.h"
#include "check/tool/storage.h"
#include "support/index.h"

/* Where a directive or a call of a routine is. */
typedef struct {
    const char *place; /* encoded; null for a routine */
    uintptr_t call;    /* zero if it never happened */
    const char *kernelName;
} Site;

/* Where a stack frame keeps its return address, and what that was. */
typedef struct {
    uintptr_t address;
    uintptr_t value;
} ReturnSlot;

typedef enum { BUFFER_MAPPING, BUFFER_ASSOCIATION, BUFFER_GLOBAL, BUFFER_PRIVATE, BUFFER_USER_BLOCK } BufferKind;

typedef struct {
    BufferKind kind;
    Range device;
    uintptr_t home;        /* of the first byte (see shared.h); zero if it is not in the shared memory */
    Range host;            /* empty if there is no host copy to follow */
    uintptr_t originalKey; /* see buffers.c */
    size_t baseOffset;     /* from the variable's base to the first byte */
    const char *name;
    bool isNamedByMember; /* the name is that of one member of the struct that it holds */
    Site mapped, moved, released;
    uint8_t *hostSnapshot;  /* the host's bytes as of the last transfer or comparison */
    uint8_t *openPages;     /* a flag for each host page that must stay open; null if all must */
    Range ownPages;         /* the host pages that hold nothing but the section */
    uint64_t snapshotAfter; /* how many unwatched kernels had run when hostSnapshot was last taken whole */
    bool isOpenAcc;
    bool isStatic;        /* a mapping whose storage lies among an image's variables; see statics.c */
    bool isDeclaredLocal; /* by `acc declare`, which GCC may never unmap */
    bool movedToDevice;
    bool wasChanged;         /* by a kernel, ever */
    bool hasOverrun;         /* and that has been reported */
    bool holdsUnwrittenCopy; /* as of a copy back */
    bool isUncovered;        /* given to an MPI routine that is not checked */

    /* fortran.c */
    ArrayBounds bounds;
    const ItemClues *clues; /* null unless the name is missing */
    uint64_t latestRegion;  /* its number among those whose values are noted */
    /* lifetimes.c */
    ReturnSlot frame; /* that holds the original; zero unless that is on the stack */
    bool isHostFreed;
    bool isDescriptor;
    /* scalars.c */
    Site firstprivateIn;
    bool isMatchedByValue;
    bool wasUploaded;
    /* check/tool/order */
    bool isRegionsOwn;        /* a target region has mapped it, for no longer than it runs */
    const void *queuedWriter; /* the call site of the latest async region that was seen to write it, and where */
    Range queuedWrite;
    uint64_t repeatedWrite;    /* the number of the pending construct that stands for its unwatched runs */
    bool isOrderedByCount;     /* unordered tasks or threads have each entered it */
    const void *mappingThread; /* stands for the thread that made it; null if a deferred construct did */
} Buffer;

/* buffers.c */
extern Index liveBuffers; /* by device address; an association may lie inside a block of omp_target_alloc, so those are
                             kept apart */
extern Index userBlocks;  /* from omp_target_alloc */

#define FOR_EACH_BUFFER(buffer, index) \
    for (Buffer *buffer = findAbove(index, 0).value; buffer; buffer = findAbove(index, buffer->device.begin).value)

Buffer *addBuffer(BufferKind kind, Range device, const char *name, Site now);
void setOriginal(Buffer *buffer, Range host);
void retireBuffer(Buffer *buffer, Site now);
Buffer *findBuffer(uintptr_t deviceAddress);
/* One that a kernel has changed, if there is one. */
Buffer *findLiveBufferOfHost(uintptr_t hostAddress);
/* These also search the buffers that were released lately. */
Buffer *findNearestBuffer(uintptr_t deviceAddress);
Buffer *findBufferOfHost(uintptr_t hostAddress);
void stopFollowingHost(Buffer *buffer);
/* Returns whether some of it is still mapped. */
bool onHostBlockFreed(Range block);
/* A copy that lasts for ever, as the library that holds the text may be closed. */
const char *keepText(const char *text);

static inline uintptr_t homeOfHost(const Buffer *buffer, uintptr_t host)
{
    return buffer->home + (host - buffer->host.begin);
}

static inline Range hostPartOf(const Buffer *buffer, Range offsets)
{
    return overlapOf((Range){buffer->host.begin + offsets.begin, buffer->host.begin + offsets.end}, buffer->host);
}

static inline bool isPageClosable(const Buffer *buffer, uintptr_t host)
{
    return buffer->openPages && isWithin(host, buffer->ownPages) &&
           !buffer->openPages[(host - pageOf(buffer->host.begin)) / PAGE_BYTES];
}

/* events.c */
/* Items; what takes time for each pair of them is left out in a longer list. */
enum { LONG_LIST = 2048 };
void readEvent(const Event *event);
/* Of the calling thread's kernel or copy; null outside constructs. */
extern THREAD_LOCAL const struct Construct *runningConstruct;
extern THREAD_LOCAL bool isConstructWatched;
/* The runtime is at work on this thread, so that what it reads on the host is not the program's use. */
extern THREAD_LOCAL bool isInRuntime;
/* The program has allocated memory that the host and a running kernel can both use. */
extern bool usesPinnedMemory;
/* Of the process's constructs. It chooses the language of a finding that has no directive of its own. */
extern bool wasOpenAccLatest;
Site siteOf(const struct Construct *construct);

/* snapshots.c: finds what kernels and the host have changed, by comparing their bytes with snapshots. */
void followHost(Buffer *buffer, Range host);
void compareWithInitialValue(Buffer *buffer, const uint8_t *hostInitial);
/* Where the host's bytes differ from what they were. They lie on two pages at most. */
void markStale(uintptr_t home, const uint8_t *now, const uint8_t *before, size_t size);
void beforeKernel(void);
void afterKernel(void);
/* Makes the bytes that kernels have changed valid, and renews their snapshot. With `marksHost`, their originals
 * become stale. */
void findDeviceChanges(Buffer *buffer, Range offsets, bool marksHost);
/* For MPI, before it reads device bytes and after it has written some. */
void findChangesOnBothSides(Buffer *buffer, Range offsets);
void acceptOutsideWrite(Buffer *buffer, Range offsets, bool marksHost);
void refreshHostSnapshot(Buffer *buffer, Range host);
void checkEdges(Buffer *buffer);

/* statics.c */
/* For the loaded object that begins at the address. */
void followStatics(uintptr_t object, uintptr_t shift);
/* GCC's code is found only after the host has begun to change it. So this is the device's initial value, with the
 * host's present one in each word that may be an address. The caller frees it. */
uint8_t *guessInitialValue(Range host, uintptr_t home);
/* Before a watched kernel: makes stale what the host has changed in variables that have no buffer. */
void findUnsentStatics(void);
/* Returns false if there is nothing wrong after all. */
bool reportUnsentStatic(const Fault *fault);
void beginStaticMapping(const Buffer *buffer);
void endStaticMapping(const Buffer *retired);

/* values.c */
/* Zero unless the running construct is allocating for such an item. */
uintptr_t takeValueStorage(size_t size);
bool isValueStorage(uintptr_t home);
void releaseValueStorage(uintptr_t home);

/* transfers.c */
void beginTransfer(const Event *event);
void endTransfer(const Event *event);
void noteAttachment(const Event *event);

/* fortran.c */
void learnFortranVariable(Buffer *buffer, const Event *event);
/* For the bounds of the arrays that the running region uses. */
void noteRegionValues(void);
void saveRegionValues(CheckFinding *finding, const Buffer *buffer);
bool isPartOfDescriptor(const Buffer *buffer, Range host);

/* lifetimes.c */
/* On the calling thread's stack. */
ReturnSlot findFrameOf(uintptr_t address);
void followLifetimes(const Event *event);

/* scalars.c */
/* Of the region that is being launched. */
void findFirstprivateScalars(void);
void followScalarCopy(const Event *event);

/* findings.c */
/* While it is set, such as to "MPI_Isend", what is found is that call's doing. */
extern THREAD_LOCAL const char *runningMpiCall;

/* reports.c. The first two return false if there is nothing wrong after all. */
bool reportKernelFault(const Fault *fault);
bool reportHostRead(const Access *read, uintptr_t address, bool isUnwritten, uintptr_t instruction);
void reportDevicePointer(uintptr_t address, bool isWrite, uintptr_t instruction);
void reportOverrun(Buffer *buffer, uintptr_t address);
void reportOversized(const Buffer *buffer, Range block);
void reportMpiWarning(Cause cause, uintptr_t deviceAddress, uintptr_t instruction);
/* For the causes that have only a text. */
void reportReason(Cause cause, const char *text);
void reportAtExit(int status);
/* After an access that cannot be carried out. */
_Noreturn void endAfterFinding(void);

/* unmapped.c */
/* A kernel has used an address that is not the device's. */
void reportWildAccess(const Fault *fault);

#endif
