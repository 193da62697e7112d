/* Threads, libraries and processes that come and go.
 * usage: lifetimes CASE [A BUILD OF resident.c [CYCLES]] */
#include "footprint.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>

enum { THREADS = 4, WARM_UP_CYCLES = 200, LARGE = 8 << 20 };

static const char *libraryPath;
static int cycles;
static void *library;
static bool isStopping;
static sem_t constructorHasBegun;
static bool delaysConstructor;

int programCalls;
#pragma omp declare target to(programCalls)

static void *offloadOnce(void *unused)
{
    int onDevice = 0;
#pragma omp target map(from : onDevice) device(0)
    onDevice = __atomic_add_fetch(&programCalls, 1, __ATOMIC_RELAXED) && !omp_is_initial_device();
    CHECK(onDevice);
    return unused;
}

static void *offloadUntilStopped(void *unused)
{
    while (!__atomic_load_n(&isStopping, __ATOMIC_RELAXED))
        offloadOnce(NULL);
    return unused;
}

static void runBeside(void *(*others)(void *), int count, void (*work)(void))
{
    pthread_t threads[THREADS];
    for (int i = 0; i < count; i++)
        CHECK(!pthread_create(&threads[i], NULL, others, NULL));
    work();
    __atomic_store_n(&isStopping, true, __ATOMIC_RELAXED);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void leaveOpen(void)
{
    library = dlopen(libraryPath, RTLD_NOW);
    CHECK(library);
}

static void closeLibrary(void)
{
    CHECK(!dlclose(library));
}

static void openAndClose(void)
{
    leaveOpen();
    closeLibrary();
}

static int callLibrary(int device)
{
    return ((int (*)(int))dlsym(library, "countCall"))(device);
}

static void closeAndStartAnotherDevice(void)
{
    closeLibrary();
    CHECK(runsOnDevice(1));
}

static void closeDuringExit(void)
{
    atexit(closeAndStartAnotherDevice);
    leaveOpen();
    callLibrary(0);
}

static void *endProcess(void *unused)
{
    exit(unused != NULL);
}

static void exitFromAnotherThread(void)
{
    leaveOpen();
    callLibrary(0);
    runBeside(endProcess, 1, (void (*)(void))pause);
}

void duringConstructor(void)
{
    if (delaysConstructor) {
        sem_post(&constructorHasBegun);
        usleep(200000);
    }
}

static void *offloadDuringConstructor(void *unused)
{
    sem_wait(&constructorHasBegun);
    return offloadOnce(unused);
}

/* In each of the next three, the other thread needs the loader for one step of Ferry's start. */
static void constructorMeetsPluginStart(void)
{
    omp_get_max_threads(); /* libomp's own start does not survive this race */
    sem_init(&constructorHasBegun, 0, 0);
    delaysConstructor = true;
    runBeside(offloadDuringConstructor, 1, leaveOpen);
}

static void constructorMeetsDeviceStart(void)
{
    CHECK(omp_get_num_devices() > 0);
    constructorMeetsPluginStart();
}

static void constructorMeetsImageLoad(void)
{
    CHECK(runsOnDevice(1));
    constructorMeetsPluginStart();
}

static void cycleLibrary(void)
{
    for (int i = 0; i < cycles; i++)
        openAndClose();
}

static void *cycleLibraryOnThread(void *unused)
{
    cycleLibrary();
    return unused;
}

static void cycleLibraryOnThreeThreads(void)
{
    runBeside(cycleLibraryOnThread, 2, cycleLibrary);
}

static void cycleWhileOthersOffload(void)
{
    offloadOnce(NULL);
    runBeside(offloadUntilStopped, 2, cycleLibraryOnThreeThreads);
}

static void measureGrowth(void (*cycle)(void))
{
    for (int i = 0; i < WARM_UP_CYCLES; i++)
        cycle();
    Footprint before = measureFootprint();
    for (int i = 0; i < cycles; i++)
        cycle();
    printGrowthSince(before);
}

static void openCallAndClose(void)
{
    leaveOpen();
    CHECK_EQUAL(callLibrary(0), 1);
    closeLibrary();
}

static void manyLibraries(void)
{
    measureGrowth(openCallAndClose);
}

static void offloadAsThreadEnds(void *unused)
{
    offloadOnce(unused);
}

static pthread_key_t threadEnd;

static void *offloadNowAndAtTheEnd(void *unused)
{
    pthread_setspecific(threadEnd, &threadEnd);
    CHECK(runsOnDevice(omp_get_default_device()));
    return unused;
}

static void startAndJoin(void)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, offloadNowAndAtTheEnd, NULL) && !pthread_join(thread, NULL));
}

static void manyThreads(void)
{
    CHECK(runsOnDevice(omp_get_default_device()));
    pthread_key_create(&threadEnd, offloadAsThreadEnds);
    measureGrowth(startAndJoin);
}

static void forkChildrenThatOffload(void)
{
    for (int i = 0; i < cycles; i++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            alarm(20);
            offloadOnce(NULL);
            _exit(0);
        }
        CHECK(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
        printf("child %d\n", WEXITSTATUS(status));
        fflush(stdout);
    }
}

/* The first children are born while the device starts and its image loads. */
static void forkWhileOthersStart(void)
{
    CHECK(omp_get_num_devices() > 0 && omp_get_max_threads() > 0);
    runBeside(offloadUntilStopped, 2, forkChildrenThatOffload);
}

/* The process must end with its last thread, although Ferry has started helpers for the copy. */
static void mainThreadLeavesFirst(void)
{
    char *block = calloc(LARGE, 1);
#pragma omp target map(tofrom : block[0 : LARGE]) device(0)
    block[LARGE - 1] = (char)!omp_is_initial_device();
    CHECK(block[LARGE - 1]);
    free(block);
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    chosenCase = argv[1];
    libraryPath = argc > 2 ? argv[2] : NULL;
    cycles = argc > 3 ? atoi(argv[3]) : 0;
    requireFerry();
    RUN(leaveOpen);
    RUN(openAndClose);
    RUN(closeDuringExit);
    RUN(exitFromAnotherThread);
    RUN(constructorMeetsPluginStart);
    RUN(constructorMeetsDeviceStart);
    RUN(constructorMeetsImageLoad);
    RUN(cycleLibrary);
    RUN(cycleWhileOthersOffload);
    RUN(manyLibraries);
    RUN(manyThreads);
    RUN(forkWhileOthersStart);
    RUN(mainThreadLeavesFirst);
    return endChecks();
}
