/* What checked processes leave for `ferry check`, in the directory that FERRY_CHECK_DIRECTORY names. They write
 * as they go, so it survives however they end. Both sides are of one build; this is no public format. */
#ifndef FERRY_CHECK_JOURNAL_H
#define FERRY_CHECK_JOURNAL_H

#include "support/base.h"

#define FINDINGS_FILE "findings" /* one CheckFinding after another */
#define COUNTERS_FILE "counters" /* one Counters, which all processes map */

typedef enum {
    CAUSE_UNMAPPED_ITEM,
    CAUSE_UNMAPPED_MEMBER,
    CAUSE_UNMAPPED_ADDRESS,
    CAUSE_BEFORE_SECTION,
    CAUSE_AFTER_SECTION,
    CAUSE_UNWRITTEN,
    CAUSE_UNWRITTEN_ON_HOST,
    CAUSE_STALE_DEVICE,
    CAUSE_STALE_HOST,
    CAUSE_DROPPED,
    CAUSE_RESENT,
    CAUSE_DEVICE_POINTER,
    CAUSE_RELEASED,
    CAUSE_OVERSIZED,
    CAUSE_LEAK,
    CAUSE_COUNT
} Cause;

enum { NAME_BYTES = 1024, FRAME_LIMIT = 12 };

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
    Frame call;
} SavedSite;

typedef struct {
    Cause cause;
    bool isWrite;
    bool isUserBlock; /* from omp_target_alloc */
    bool hasOffset;
    bool movedToDevice;
    char name[NAME_BYTES]; /* encoded */
    int64_t offset;        /* from the variable's base */
    int64_t firstOffset;   /* of the section */
    uint64_t size;         /* of the section */
    uintptr_t address;     /* on the host, of an unmapped access */
    CallStack stack;
    SavedSite construct, mapped, moved, released;
} CheckFinding;

typedef struct {
    bool isPrecise; /* set by `ferry check` */
    uint64_t processes;
    uint64_t launches;
    uint64_t watchedLaunches;
    uint64_t unifiedProcesses;
    uint64_t hostFallbacks;
    uint64_t stoppedProcesses;
    uint64_t lostFindings;
} Counters;

/* stack.c. These work in a signal handler, once prepareStacks has been called. */
void prepareStacks(void);
Frame frameAt(uintptr_t instruction);
/* The calling thread's stack, from the frame that is at `instruction` or returns there. */
void captureStack(CallStack *stack, uintptr_t instruction);

#endif
