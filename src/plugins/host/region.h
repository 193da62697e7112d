/* Where a thread is in a kernel: its launch, its team and its innermost parallel region.
 *
 * libomp sees the launching thread inside whatever the host was doing, and knows nothing of a kernel's teams. So the
 * plugin keeps these records, and answers the kernel's questions from them. libomp runs each region that has several
 * threads. It hears of a region with one thread only if that region calls it, as for a task or a lock. */
#ifndef FERRY_HOST_REGION_H
#define FERRY_HOST_REGION_H

#include "libomp.h"
#include "root.h"

/* One launch. The counts are zero until prepareRun. */
typedef struct {
    FerryKernel *kernel;
    const FerryLaunch *launch;
    int wantedThreads;     /* OMP_NUM_THREADS or its like, as the launching thread has it */
    int hostThreads;       /* in the host's teams around the launch; 1 in serial code */
    int threadLimit;       /* OMP_THREAD_LIMIT, or that of `target`, which the compiler gives the launching task */
    int cores;             /* held until the kernel ends */
    bool isOnHiddenHelper; /* one of the threads that libomp keeps for nowait constructs */
    Root *root;            /* if the launching thread passes for one until the kernel ends */
} Run;

typedef struct Group Group;

/* A kernel without a `teams` construct is one team. */
typedef struct {
    Run *run;
    Group *group; /* see teams.c; null outside `teams` */
    char *sharedMemory;
    int number;
    int count;
    int threads;      /* for a region with no num_threads; zero until known */
    int threadLimit;  /* zero is none */
    bool setsThreads; /* it has called omp_set_num_threads */
    bool isDistributing;
} Team;

/* A parallel region, or at level 0 the part of a team outside any. It lives as long as its threads and tasks run. */
typedef struct Region {
    Team *team;
    const struct Region *outer;
    int level;
    int activeLevel;
    int outerThread; /* which thread of `outer` started it, and among how many */
    int outerThreads;
    atomic_long reductionTurn; /* see reduction.c */
} Region;

/* The gate in launch.c relies on the first being zero. */
typedef enum { ONE_THREAD_UNANNOUNCED, ONE_THREAD_ANNOUNCED, THREADS_OF_LIBOMP } RegionKind;

/* What a thread does about the last chunk of its dynamic loop; see loops.c. */
typedef enum { LAST_CHUNK_IN_ORDER, LAST_CHUNK_AWAITED, LAST_CHUNK_HELD, LAST_CHUNK_GIVEN } LastChunkState;

typedef struct {
    RegionKind kind; /* first, for the gate */
    LastChunkState lastChunk;
    bool isInOnlyTeam; /* if set, a reduction need not fetch the region from the cache of the thread that made it */
    bool finishesTasksFirst; /* before a reduction; see reduction.c */
    Region *region;
    long reductionsDone;
    long turn; /* in its current reduction */
    uint64_t heldLower, heldUpper;
} Position;

extern THREAD_LOCAL Position here;

static inline bool isOnlyThread(void)
{
    return here.kind != THREADS_OF_LIBOMP;
}

/* Returns the position to go back to. */
static inline Position enterAlone(Region *region)
{
    Position outer = here;
    here.kind = ONE_THREAD_UNANNOUNCED;
    here.isInOnlyTeam = false;
    here.region = region;
    return outer;
}

static inline void leaveAlone(Position outer)
{
    if (here.kind == ONE_THREAD_ANNOUNCED)
        libomp->endSerialized(noLocation, libomp->globalThread(noLocation));
    here = outer;
}

/* Fills in what the run takes from the host. The launching thread calls it before it starts a region or tells the
 * kernel libomp's number for it, since that number may change here. */
void prepareRun(Run *run);
/* Gives libomp a region of one thread, which keeps the kernel's barriers, tasks and settings from the host's. */
void announceRegion(void);

/* OpenMP's routines, as a kernel gets them. */
int getGlobalThread(void *location);
int getThreadNumber(void);
int getThreadCount(void);
int getTeamNumber(void);
int getTeamCount(void);
int getLevel(void);
int getActiveLevel(void);
int isInParallel(void);
int getAncestorThread(int level);
int getTeamSize(int level);

/* A kernel cannot be told of a failure halfway through. */
_Noreturn void stopKernel(const char *cause, size_t count);

#endif
