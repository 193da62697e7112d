/* The first kernel comes after the main thread has ended. */
#include "check.h"

#include <pthread.h>
#include <unistd.h>

static void *launchLate(void *unused)
{
    (void)unused;
    while (access("/proc/self/fd/2", F_OK) == 0)
        usleep(1000);
    CHECK(runsOnDevice(0));
    exit(0);
}

int main(void)
{
    requireFerry();
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, launchLate, NULL), 0);
    pthread_exit(NULL);
}
