#include "support/crew.h"

#include "support/lock.h"
#include "support/options.h"

#include <sched.h>
#include <signal.h>
#include <sys/queue.h>
#include <x86intrin.h>

enum { DEFAULT_THREAD_LIMIT = 12, SPINS_BEFORE_YIELD = 1024 };
/* Then a helper ends, or it would keep alive a process whose own threads have all ended. */
enum { IDLE_SECONDS = 2 };
/* About 100 microseconds: long enough to catch the next stage of a pipelined copy. */
#define LINGER_CYCLES 300000

typedef struct Job {
    PartFunction *function;
    void *context;
    size_t partCount;
    size_t nextPart;    /* atomic */
    size_t helperCount; /* atomic, and raised only under the lock while the job is listed */
    LIST_ENTRY(Job) inList;
} Job;

static void forgetHelpers(Lock *guard);
DEFINE_LOCK(crewLock, RANK_LEAF, forgetHelpers); /* guards the next three */
static LIST_HEAD(, Job) jobs;
static size_t helperCount;
static size_t sleeperCount;
static uint64_t jobsPosted;
static cpu_set_t processCores;

/* Before libomp binds the first thread to a single core. */
__attribute__((constructor(102))) static void noteProcessCores(void)
{
    sched_getaffinity(0, sizeof processCores, &processCores);
}

static void forgetHelpers(Lock *guard)
{
    (void)guard;
    LIST_INIT(&jobs);
    helperCount = sleeperCount = 0;
}

static void doParts(Job *job)
{
    for (size_t part; (part = FETCH_ADD(job->nextPart, 1)) < job->partCount;)
        job->function(job->context, part);
}

static Job *joinJob(void)
{
    Job *job;
    LIST_FOREACH (job, &jobs, inList) {
        if (LOAD(job->nextPart) < job->partCount) {
            FETCH_ADD(job->helperCount, 1);
            break;
        }
    }
    return job;
}

/* Helpers arrive together, and sleeping on the lock would cost them more than a part takes. */
static void lockBriefly(void)
{
    for (unsigned spins = 0; spins < SPINS_BEFORE_YIELD; spins++) {
        if (pthread_mutex_trylock(&crewLock.mutex) == 0)
            return;
        _mm_pause();
    }
    lock(&crewLock);
}

static void *help(void *unused)
{
    for (bool hasLingered = false;;) {
        lockBriefly();
        Job *job = joinJob();
        if (!job && hasLingered) {
            sleeperCount++;
            bool isWoken = awaitChangeUntil(&crewLock, secondsFromNow(IDLE_SECONDS));
            sleeperCount--;
            job = joinJob();
            if (!job && !isWoken)
                break;
        }
        uint64_t seen = jobsPosted;
        unlock(&crewLock);
        if (job) {
            doParts(job);
            FETCH_ADD(job->helperCount, -1);
            hasLingered = false;
            continue;
        }
        /* Yielding, because with every core busy a helper runs on its caller's. */
        for (uint64_t start = __rdtsc(); LOAD(jobsPosted) == seen && __rdtsc() - start < LINGER_CYCLES;)
            sched_yield();
        hasLingered = LOAD(jobsPosted) == seen;
    }
    helperCount--;
    unlock(&crewLock);
    return unused;
}

/* If a thread cannot start, the others do its share. */
static void startHelpers(size_t wanted)
{
    pthread_attr_t attributes;
    sigset_t allSignals;
    sigfillset(&allSignals);
    /* A fault in a copy is the program's, and its handler may be there to mend it. */
    sigdelset(&allSignals, SIGSEGV);
    sigdelset(&allSignals, SIGBUS);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setsigmask_np(&attributes, &allSignals);
    pthread_attr_setaffinity_np(&attributes, sizeof processCores, &processCores);
    for (pthread_t thread; wanted > 0; wanted--)
        if (pthread_create(&thread, &attributes, help, NULL) == 0)
            pthread_setname_np(thread, "ferry-copy");
    pthread_attr_destroy(&attributes);
}

static void postJob(Job *job, size_t helpersWanted)
{
    lockBriefly();
    LIST_INSERT_HEAD(&jobs, job, inList);
    STORE(jobsPosted, jobsPosted + 1);
    size_t missing = helpersWanted > helperCount ? helpersWanted - helperCount : 0;
    helperCount += missing;
    bool wakesSleepers = helperCount - sleeperCount < helpersWanted;
    unlock(&crewLock);
    if (wakesSleepers)
        announceChange(&crewLock);
    if (missing)
        startHelpers(missing);
}

static void withdrawJob(Job *job)
{
    lockBriefly();
    LIST_REMOVE(job, inList);
    unlock(&crewLock);
    for (unsigned spins = 0; LOAD(job->helperCount) > 0; spins++) {
        if (spins < SPINS_BEFORE_YIELD)
            _mm_pause();
        else
            sched_yield();
    }
}

void shareWork(PartFunction *function, void *context, size_t partCount)
{
    size_t threads = options.copyThreads;
    if (threads == OPTION_AUTO)
        threads = minSize((size_t)CPU_COUNT(&processCores), DEFAULT_THREAD_LIMIT);
    threads = minSize(threads, partCount);
    Job job = {.function = function, .context = context, .partCount = partCount};
    if (threads > 1)
        postJob(&job, threads - 1);
    doParts(&job);
    if (threads > 1)
        withdrawJob(&job);
}
