#include "check/tool/buffers.h"
#include "check/tool/host.h"
#include "check/tool/order/hooks.h"
#include "tools/rank.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

const ToolCore *toolCore;
const char *journalDirectory;
Counters *counters;
int ownRank;
Range coreCode, toolCode;
bool isForkedChild;
THREAD_LOCAL bool isInChecker;

static pthread_mutex_t checkerLock = PTHREAD_MUTEX_INITIALIZER;

void enterChecker(void)
{
    isInChecker = true;
    pauseStepping();
    pthread_mutex_lock(&checkerLock);
}

bool tryToEnterChecker(void)
{
    isInChecker = true;
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec++;
    isInChecker = pthread_mutex_clocklock(&checkerLock, CLOCK_MONOTONIC, &deadline) == 0;
    return isInChecker;
}

void leaveChecker(void)
{
    pthread_mutex_unlock(&checkerLock);
    isInChecker = false;
    resumeStepping();
}

static void afterForkInChild(void)
{
    isForkedChild |= hasDeviceStarted();
    forgetAllMarks();
    leaveChecker();
}

static void onExit(int status, void *unused)
{
    (void)unused;
    enterChecker();
    endStretch();
    if (!isForkedChild)
        reportAtExit(status);
    noteEnding();
    leaveChecker();
}

static void openTally(void)
{
    char path[NAME_BYTES];
    snprintf(path, sizeof path, "%s/" COUNTERS_FILE, journalDirectory);
    int file = open(path, O_RDWR | O_CLOEXEC);
    counters = file < 0 ? MAP_FAILED : mmap(NULL, sizeof *counters, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (counters == MAP_FAILED) {
        fail(FERRY_FAILED, "cannot use %s: %m; only `ferry check` should set FERRY_CHECK_DIRECTORY, on this machine",
             path);
        exitWithFailure();
    }
    close(file);
}

void startTool(const ToolCore *services)
{
    toolCore = services;
    journalDirectory = copyText(services->options->checkDirectory);
    openTally();
    FETCH_ADD(counters->processes, 1);
    noteRunning();
    at_quick_exit(noteEnding);
    ownRank = findRank();
    prepareStacks();
    coreCode = segmentAround((const void *)services->addEventReader);
    toolCode = segmentAround((const void *)startTool);
    prepareHostWatch();
    noteProcessors();
    pthread_atfork(enterChecker, leaveChecker, afterForkInChild);
    /* Unlike atexit's, this handler belongs to no library, and so runs after all their destructors. */
    on_exit(onExit, NULL);
    services->wrapHostPlugin(standInFor);
    *services->taskCalls = &targetTaskCalls;
    services->addEventReader(readEvent, READS_ITEMS);
}
