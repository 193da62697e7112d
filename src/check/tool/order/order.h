/* Finds `missing-wait`: a use of storage that nothing orders after a deferred (nowait) construct.
 *
 * A construct is pending from its directive until some host code is ordered after it, by a taskwait, a taskgroup, a
 * barrier or a dependence. It is run at once (tasks.c), or else its creator waits for it (headstart.c), so that its
 * storage is known before the program goes on, and the verdict does not depend on timing. While it is pending, other
 * constructs are compared with what it touched (conflicts.c), and the host storage that it copied is guarded
 * (guards.c). graph.c knows what is ordered.
 *
 * The plain constructs of a deferred host task are deferred with it, and count together as one pending construct,
 * unless the task may hand their results over in some other way (epilogue.c).
 *
 * GCC's programs have no OMPT. Their order comes from queues.c for OpenACC, and from gcctasks.c for OpenMP.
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
    bool isGcc;        /* of the above it has only a parent */
    unsigned gccLevel; /* how many parallel regions enclose it */
} TaskScope;

/* What a thread shares with the task that it has created and now waits for. */
typedef struct {
    unsigned references;
    bool isOver; /* the task has ended, or its creator has given up */
    bool hasOffloaded;
    int creator; /* the thread's id */
    /* The rest is for hosttasks.c. */
    bool followsConstructs;
    uint64_t pending; /* the number that they have together */
    TaskScope scope;
    VECTOR(Dependence) dependences;
    uintptr_t stackTop;
    Range variables; /* the task's private ones */
} HeadStart;

typedef struct Footprint Footprint;
typedef struct Guard Guard;

typedef struct {
    uint64_t number; /* counts from 1; zero in a free slot */
    TaskScope scope;
    VECTOR(Dependence) dependences;
    Predecessors predecessors;
    bool hasRun; /* on a device, and not as host code */
    bool isWatched;
    Site site;     /* of its latest directive */
    int creator;   /* the id of the thread that went on without it */
    bool isQueued; /* by OpenACC */
    /* For the constructs of a host task; zero otherwise. */
    int runner;         /* the id of the task's thread */
    uintptr_t stackTop; /* of the task */
    bool isUnderWay;    /* the task has not ended, so nothing is held against it yet */
    bool isWorkspace;   /* see isThreadsWorkspace */
    /* What is its own, although a later construct may use the same addresses: a host task's stack and variables. */
    VECTOR(Range) privateStorage;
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

bool isPrivateTo(const Pending *pending, Range host);
bool isAmong(const Predecessors *predecessors, const Pending *pending);
void addPredecessor(Predecessors *predecessors, const Pending *pending);
Predecessors joinPredecessors(const Predecessors *first, const Predecessors *second);
void forEachAmong(Predecessors predecessors, void (*act)(Pending *));
/* Those that a new child of `parent` follows, directly or not. */
Predecessors findPredecessors(uint64_t parent, const Dependence *dependences, size_t count);
/* The same for a host task. What later follows that task will then be found to follow these too. */
Predecessors addHostSuccessor(uint64_t parent, const Dependence *dependences, size_t count);
/* Host code is ordered after it from now on. Its guards are checked for a last time, or not. */
void endPending(Pending *pending);
void forgetPending(Pending *pending);

/* graph.c, about the calling thread's task. */
/* The number of the pending construct from GCC that it is running, or zero. */
extern THREAD_LOCAL uint64_t runningGccConstruct;
/* After a wait, which ends the single steps and may have left something out. */
void watchWhatIsLeft(void);
/* Null unless it is the task of a pending construct. */
Pending *runningPending(void);
bool isOrderedAfter(const Pending *pending);
/* These need no lock. */
bool knowsRunningTask(void);
bool isInFinalTask(void);
HeadStart *runningHeadStart(void);
/* Whether one of its children with dependences has yet to finish. */
bool hasUnfinishedDependents(void);
/* Before it starts a task or a team. This takes the lock. */
void beforeStartingOthers(void);
/* The next task that it creates is a deferred construct's. Returns its number. */
uint64_t announceDeferredTask(const Dependence *dependences, size_t count);

/* tasks.c. Without the lock: the host goes on, after the construct has been run at once. */
void watchAfterDeferred(uint64_t number);

/* gcctasks.c */
/* What is known of one of libgomp's explicit tasks. */
typedef struct {
    uint64_t id;
    Predecessors predecessors; /* of host code */
    HeadStart *headStart;
} GccTask;

/* Null in an implicit task. One that is not followed, such as a taskloop's, passes for the task that it interrupts. */
extern THREAD_LOCAL GccTask *runningGccTask;
extern THREAD_LOCAL size_t openGccGroups;

/* The arguments of GOMP_task, but for a detached task's event. */
typedef struct {
    void (*function)(void *data);
    void *data;
    void (*copy)(void *to, void *from);
    long size, alignment;
    bool mayBeDeferred;
    unsigned flags;
    void **depend;
    int priority;
} GccTaskRequest;

/* Calls the dynamic loader, the first time. */
void prepareGccTasks(void);
/* The rest take the lock. The first returns false if it has not started the task, which then is not followed. */
bool startGccHostTask(const GccTaskRequest *request);
void startGccTask(void (*function)(void *), void *argument, void **depend, bool mayBeDeferred);
/* Host code is ordered after the siblings that libgomp's list names, now or in a task. */
void orderHostAfter(void **depend, bool isTask);
/* A wait has ended. `bound` is the level of the team, or the number of the newest construct that is not covered. */
typedef enum { WAIT_FOR_CHILDREN, WAIT_FOR_TEAM, WAIT_FOR_LATER } GccWait;
void endGccWait(GccWait wait, uint64_t bound);

/* hosttasks.c */
/* Null unless its constructs are pending. */
Pending *pendingOfHostTask(const HeadStart *task);
/* Before a construct: if the task is host code that has a head start, its constructs are pending from here on. */
void followHostTask(void);
/* They are not, from here on, as the task does something that may order them in a way that is not followed. */
void abandonHostTask(void);
/* These two take the lock. A task that runs at once by chance does not order its parent after its predecessors. */
void beginHostTask(const Predecessors *predecessors, bool runsAtOnceByChance);
void endTaskBody(HeadStart **task);

/* headstart.c. These need no lock. */
/* Call them around the submission of a task. The first gives null if this one is not to be waited for. */
HeadStart *offerHeadStart(const void *routine);
void awaitHeadStart(HeadStart *headStart, const void *routine);
/* For the task that is being created. Null if it has none; otherwise it must be ended. */
HeadStart *takeHeadStart(TaskScope scope, bool isHostCode);
void endHeadStart(HeadStart *headStart);

/* epilogue.c */
/* At the end of a host task's construct, before a stretch begins. */
void watchEpilogue(const void *callSite, uintptr_t taskStackTop);
/* Ends the watch. Returns whether no other thread could have noticed anything since. */
bool takeQuietEpilogue(void);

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
/* Host tasks that one thread runs in turn may share a workspace of that thread's, which needs no order. So once the
 * thread of an earlier task writes to that task's storage, nothing is held against it any more. */
bool isThreadsWorkspace(Pending *pending, bool isWrite);
/* Before a copy from a device overwrites the range. */
void expectHostChange(Range host);

/* watchpoints.c. A watchpoint raises SIGTRAP after its thread has touched its bytes. */
typedef struct {
    Range range;
    void *handle; /* null if there is none */
} Watchpoint;

/* On the first few bytes of the range, if that is possible. */
Watchpoint setWatchpoint(Range range, int thread);
void removeWatchpoint(Watchpoint *watchpoint);

/* Vector code may load more than it uses, such as the other members of an array's structs, or the other colour of a
 * red-black sweep. So a wide load counts only if it lies within what was written, or if that is too long for a gap. */
enum { WIDE_LOAD_BYTES = 16, LONGEST_GAP = 128 };

static inline bool isCertainOverlap(Range wideLoad, Range written)
{
    return containsRange(written, wideLoad) || (rangesOverlap(written, wideLoad) && sizeOf(written) >= LONGEST_GAP);
}

#endif
