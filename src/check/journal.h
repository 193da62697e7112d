/* What checked processes leave for `ferry check`, in the directory that FERRY_CHECK_DIRECTORY names. They write
 * as they go, so it survives however they end. Both sides are of one build; this is no public format. */
#ifndef FERRY_CHECK_JOURNAL_H
#define FERRY_CHECK_JOURNAL_H

#include "tools/clues.h"

#define FINDINGS_FILE "findings"  /* one CheckFinding after another */
#define COUNTERS_FILE "counters"  /* one Counters, which all processes map */
#define RUNNING_PREFIX "running-" /* with a process's number, an empty file that it removes unless it is killed */

typedef enum {
    /* A process may write several of these three, the nearest first and the bare address last; see chooseCause. */
    CAUSE_UNMAPPED_ITEM,
    CAUSE_UNMAPPED_MEMBER,
    CAUSE_UNMAPPED_ADDRESS,
    CAUSE_BEFORE_SECTION,
    CAUSE_AFTER_SECTION,
    CAUSE_UNWRITTEN,
    CAUSE_UNWRITTEN_ON_HOST,
    CAUSE_UNWRITTEN_COPY_ON_HOST,
    CAUSE_STALE_DEVICE,
    CAUSE_UNSENT_STATIC,
    CAUSE_STALE_HOST,
    CAUSE_DROPPED,
    CAUSE_RESENT,
    CAUSE_DEVICE_POINTER,
    CAUSE_RELEASED,
    CAUSE_OVERSIZED,
    CAUSE_LEAK,
    CAUSE_PARTLY_UNWRITTEN, /* of an MPI message */
    CAUSE_UNCOVERED_CALL,
    CAUSE_AWAITED_RECEIVE,
    /* Who uses storage without waiting for a deferred construct. */
    CAUSE_UNORDERED_HOST,
    CAUSE_UNORDERED_CHANGE, /* the host, unseen */
    CAUSE_UNORDERED_FREE,
    CAUSE_UNORDERED_KERNEL,
    CAUSE_UNORDERED_COPY,
    CAUSE_UNORDERED_RELEASE,
    /* The harm that a mapping does once its host storage has ended. */
    CAUSE_OUTLIVED_OVERLAP,
    CAUSE_OUTLIVED_NO_UPLOAD,
    CAUSE_OUTLIVED_NO_DOWNLOAD,
    CAUSE_OUTLIVED_DOWNLOAD,
    /* Candidates, which the source must bear out; see tool/scalars.c. */
    CAUSE_FIRSTPRIVATE,
    CAUSE_FIRSTPRIVATE_UNWRITTEN, /* and the mapped copy came back with nothing written in it */
    /* No findings, but reasons why something was not checked. They have only a text. */
    CAUSE_NO_DEVICE,
    CAUSE_LEFT_TO_LIBGOMP,
    CAUSE_RUNTIME_ERROR,
    CAUSE_COUNT
} Cause;

enum { NAME_BYTES = 1024, FRAME_LIMIT = 12, DIMENSION_LIMIT = 7, REGION_VALUE_LIMIT = 128 };

/* An instruction, by its ELF file and its address in there. The path is empty if there is none. */
typedef struct {
    char path[NAME_BYTES];
    uintptr_t address;
} Frame;

/* The innermost frame first. */
typedef struct {
    Frame frames[FRAME_LIMIT];
} CallStack;

/* Where a directive or a call of a routine is, in a form that another process can look up. */
typedef struct {
    char place[NAME_BYTES]; /* encoded; see dialect/names.h */
    char kernelName[NAME_BYTES];
    Frame call;
} SavedSite;

typedef struct {
    int64_t lowerBound;
    int64_t extent;
} ArrayDimension;

/* Of a contiguous Fortran array, from its descriptor. All zeros if it has none. */
typedef struct {
    size_t rank;
    size_t elementSize;
    ArrayDimension dimensions[DIMENSION_LIMIT];
} ArrayBounds;

typedef struct {
    unsigned line, column; /* for a variable in an array's bounds, of that array's declaration */
    size_t size;
    int64_t value;
} RegionValue;

/* The integers that a flang region takes by value, in its order. See view/bounds.c. */
typedef struct {
    size_t count;
    RegionValue at[REGION_VALUE_LIMIT];
} RegionValues;

typedef struct {
    Cause cause;
    int process;
    int rank;
    bool isWrite;
    bool isDeferredWrite;  /* the deferred construct writes the storage, and does not just read it */
    bool isDeferredByTask; /* it has no nowait, and is in a host task */
    bool isOnHeap;         /* of the storage that a mapping has outlived */
    bool isCandidate;      /* it has outlived it only if it and the other item are different local variables */
    bool isOpenAcc;        /* the directives that it is about */
    bool isMatchedByValue; /* nothing else shows that a region's firstprivate copy is of this variable */
    bool isTargetMapped;   /* the host address of an unmapped access has a counterpart, which is the other item */
    bool isDescriptor;
    bool isUserBlock; /* from omp_target_alloc */
    bool isNamedByMember;
    bool hasOffset;
    bool movedToDevice;
    char name[NAME_BYTES];      /* encoded */
    char otherName[NAME_BYTES]; /* encoded: the item that meets a mapping that has outlived its storage */
    char text[NAME_BYTES];
    char mpiCall[64];
    ItemClues clues;
    ArrayBounds bounds;
    SavedSite latestRegion; /* of those that have used the array, with its values */
    RegionValues regionValues;
    int64_t offset;      /* from the variable's base */
    int64_t firstOffset; /* of the section */
    uint64_t size;       /* of the section */
    uintptr_t address;   /* on the host, of an unmapped access */
    size_t distance;     /* of that from where a candidate pointer leads */
    CallStack stack;
    SavedSite construct, mapped, moved, released, deferred;
} CheckFinding;

typedef struct {
    bool isPrecise; /* set by `ferry check` */
    uint64_t processes;
    uint64_t launches;
    uint64_t watchedLaunches;
    uint64_t unifiedProcesses;
    uint64_t cpuImages;
    uint64_t otherImages;
    uint64_t hostRequests;    /* constructs that were meant to run on the host */
    uint64_t unfollowedTasks; /* nowait constructs whose order is not known, for want of OMPT */
    uint64_t stoppedProcesses;
    uint64_t lostFindings;
} Counters;

/* stack.c. These work in a signal handler, once prepareStacks has been called. */
void prepareStacks(void);
Frame frameAt(uintptr_t instruction);
/* The calling thread's stack, from the frame that is at `instruction` or returns there. */
void captureStack(CallStack *stack, uintptr_t instruction);

#endif
