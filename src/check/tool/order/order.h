/* Finds `missing-wait`: a use of storage that nothing orders after a deferred (nowait) construct.
 *
 * A construct is pending from its directive until some host code is ordered after it, by a taskwait, a taskgroup, a
 * barrier or a dependence. It is run at once (tasks.c), so that its storage is known before the program goes on, and
 * the verdict does not depend on timing. While it is pending, other constructs are compared with what it touched
 * (conflicts.c), and the host storage that it copied is guarded (guards.c). graph.c knows what is ordered.
 *
 * All of this needs the checker's lock, unless it says otherwise. */
#ifndef FERRY_CHECK_ORDER_H
#define FERRY_CHECK_ORDER_H

#include "check/tool/order/hooks.h"

/* With more pending constructs than this, the oldest is forgotten. */
enum { PENDING_LIMIT = 512 };

/* A set of pending constructs. */
typedef struct {
    uint64_t newest; /* no number above this is in it, whatever its bit says */
    uint64_t bits[PENDING_LIMIT / 64];
} Predecessors;

/* OMPT's ompt_dependence_t, and some of its types. */
enum { DEPEND_IN = 1, DEPEND_OUT, DEPEND_SOURCE = 5, DEPEND_SINK, DEPEND_INOUTSET, DEPEND_ALL_MEMORY = 34 };

typedef struct {
    uintptr_t address;
    int type;
} Dependence;

/* The waits that cover a task. */
typedef struct {
    uint64_t parent;     /* a taskwait in this task */
    uint64_t groupOwner; /* the end of this task's taskgroup, at the depth below */
    unsigned groupDepth;
    uint64_t team; /* this team's next barrier, after as many as are counted below */
    uint64_t barriers;
} TaskScope;

typedef struct Footprint Footprint;
typedef struct Guard Guard;

typedef struct {
    uint64_t number; /* counts from 1; zero in a free slot */
    TaskScope scope;
    VECTOR(Dependence) dependences;
    Predecessors predecessors;
    bool hasRun; /* on a device, and not as host code */
    bool isWatched;
    Site site;
    VECTOR(Footprint) footprints;
    VECTOR(Guard) guards;
} Pending;

/* pending.c */
Pending *addPending(TaskScope scope);
/* Null if it is no longer pending. */
Pending *findPending(uint64_t number);
/* These need no lock. */
bool isAnyPending(void);
uint64_t oldestPending(void);
uint64_t newestPending(void);

#define FOR_EACH_PENDING(pending)                                                                           \
    for (uint64_t pending##Number = oldestPending(); pending##Number <= newestPending(); pending##Number++) \
        for (Pending *pending = findPending(pending##Number); pending; pending = NULL)

bool isAmong(const Predecessors *predecessors, const Pending *pending);
/* Those that a new child of `parent` follows, directly or not. */
Predecessors findPredecessors(uint64_t parent, const Dependence *dependences, size_t count);
/* Host code is ordered after it from now on. Its guards are checked for a last time, or not. */
void endPending(Pending *pending);
void forgetPending(Pending *pending);

/* graph.c, about the calling thread's task. */
/* Null unless it is the task of a pending construct. */
Pending *runningPending(void);
bool isOrderedAfter(const Pending *pending);
/* These need no lock. */
bool knowsRunningTask(void);
bool isInFinalTask(void);
/* Whether one of its children with dependences has yet to finish. */
bool hasUnfinishedDependents(void);
/* The next task that it creates is a deferred construct's. Returns its number. */
uint64_t announceDeferredTask(const Dependence *dependences, size_t count);

/* conflicts.c */
void releaseFootprints(Pending *pending);

/* guards.c */
/* The running construct copies from or to the range. `written` is the part that the host may not even read. */
void addGuard(Pending *pending, const Buffer *buffer, Range host, Range written);
/* When the construct has ended. */
void armGuards(Pending *pending);
/* Reports what the host has changed, and opens the pages, for host code that is ordered after the construct. */
void liftGuards(Pending *pending);
void closeGuardedPages(Pending *pending);
void releaseGuards(Pending *pending);
/* Before a copy from a device overwrites the range. */
void expectHostChange(Range host);

/* watchpoints.c. A watchpoint raises SIGTRAP after the thread that set it has touched its bytes. */
typedef struct {
    Range range;
    void *handle; /* null if there is none */
} Watchpoint;

/* On the first few bytes of the range, if that is possible. */
Watchpoint setWatchpoint(Range range);
void removeWatchpoint(Watchpoint *watchpoint);

/* Vector code may load more than it uses, such as the other members of an array's structs, or the other colour of a
 * red-black sweep. So a wide load counts only if it lies within what was written, or if that is too long for a gap. */
enum { WIDE_LOAD_BYTES = 16, LONGEST_GAP = 128 };

static inline bool isCertainOverlap(Range wideLoad, Range written)
{
    return containsRange(written, wideLoad) || (rangesOverlap(written, wideLoad) && sizeOf(written) >= LONGEST_GAP);
}

#endif
