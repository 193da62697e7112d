/* The timer's thread. It exists only while sweeps are requested, so it cannot keep a finished process alive. */
#include "device/sweep.h"

#include "device/device.h"
#include "support/thread.h"

#include <time.h>

static void forgetThread(Lock *guard);
DEFINE_LOCK(timerLock, RANK_LEAF, forgetThread); /* guards changes to the next four */
static bool isRequested;
static bool hasThread;
static bool isSweeping;
static bool isExiting;

static void forgetThread(Lock *guard)
{
    (void)guard;
    isRequested = hasThread = isSweeping = false;
}

static void *runTimer(void *unused)
{
    pthread_setname_np(pthread_self(), "ferry-sweep");
    for (bool goesOn = true; goesOn;) {
        nanosleep(&(struct timespec){.tv_nsec = MILLISECONDS_PER_SWEEP * 1000000L}, NULL);
        lock(&timerLock);
        STORE(isRequested, false);
        bool maySweep = isSweeping = !isExiting;
        unlock(&timerLock);
        if (maySweep)
            sweepOnTimer();
        lock(&timerLock);
        isSweeping = false;
        goesOn = hasThread = isRequested && !isExiting;
        announceChange(&timerLock);
        unlock(&timerLock);
    }
    return unused;
}

/* A driver must not be called while its own exit handler runs. This one was registered later, so it runs first. */
static void stopTimer(void)
{
    lock(&timerLock);
    isExiting = true;
    while (isSweeping)
        awaitChange(&timerLock);
    unlock(&timerLock);
}

static void stopTimerAtExit(void)
{
    atexit(stopTimer);
}

/* If the thread cannot start, allocations still cause sweeps. */
static void startThread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, stopTimerAtExit);
    startServiceThread(runTimer);
}

void requestTimedSweep(void)
{
    if (LIKELY(LOAD(isRequested)))
        return;
    lock(&timerLock);
    STORE(isRequested, true);
    bool needsThread = !hasThread && !isExiting;
    hasThread = true;
    unlock(&timerLock);
    if (needsThread)
        startThread();
}
