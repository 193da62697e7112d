/* A shared library that offloads at the moments that RESIDENT_MOMENTS names, and prints each. */
#include "check.h"

#include <pthread.h>
#include <unistd.h>

int callsOnDevice;
#pragma omp declare target to(callsOnDevice)

/* The program may define it, to act while the dynamic loader's lock is held. */
__attribute__((weak)) void duringConstructor(void);

/* Gives the number of calls on that device since the library was loaded. */
int countCall(int device)
{
    int calls = 0;
#pragma omp target map(from : calls) device(device)
    calls = omp_is_initial_device() ? 0 : __atomic_add_fetch(&callsOnDevice, 1, __ATOMIC_RELAXED);
    CHECK(calls > 0);
    return calls;
}

static bool isChosen(const char *moment)
{
    const char *moments = getenv("RESIDENT_MOMENTS");
    return moments && strstr(moments, moment);
}

static void offloadAt(const char *moment)
{
    if (isChosen(moment))
        printf("%s %d\n", moment, countCall(0) > 0);
}

static void *offloadForEver(void *unused)
{
    for (int previous = 0;;) {
        int calls = countCall(0);
        CHECK(calls > previous);
        previous = calls;
    }
    return unused;
}

static void *launchAnotherKernel(void *unused)
{
    printf("worker %d\n", runsOnDevice(0));
    return unused;
}

static void onExit(void)
{
    offloadAt("handler");
}

/* This one precedes the compiler's call to register the library. */
__attribute__((constructor(100))) static void firstOfAll(void)
{
    if (duringConstructor)
        duringConstructor();
}

__attribute__((constructor)) static void onLoad(void)
{
    offloadAt("constructor");
    atexit(onExit);
    pthread_t thread;
    if (isChosen("worker"))
        CHECK(!pthread_create(&thread, NULL, launchAnotherKernel, NULL) && !pthread_join(thread, NULL));
    if (isChosen("thread"))
        CHECK(!pthread_create(&thread, NULL, offloadForEver, NULL) && !pthread_detach(thread));
}

__attribute__((destructor)) static void onUnload(void)
{
    offloadAt("destructor");
}

/* This one follows the compiler's call to unregister the library. */
__attribute__((destructor(200))) static void lastOfAll(void)
{
    offloadAt("last");
    if (isChosen("thread"))
        usleep(20000);
}
