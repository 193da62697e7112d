/* Things that go wrong on a GPU. The test reads the messages. */
#include "check.h"

#include <sys/wait.h>
#include <unistd.h>

static void oneRegion(void)
{
    puts(runsOnDevice(omp_get_default_device()) ? "device" : "host");
}

static void kernelFault(void)
{
    volatile int *wild = (int *)8;
#pragma omp target is_device_ptr(wild) /* faults */
    *wild = 1;
    puts("survived");
}

static void exhaustedMemory(void)
{
    char *enormous = malloc(1ULL << 30);
#pragma omp target enter data map(alloc : enormous[0 : 1ULL << 30]) /* exhausts */
    puts("survived");
    free(enormous);
}

static void poolIsHandedBack(void)
{
    enum { MEGABYTE = 1 << 20 };
    for (size_t megabytes = 2; megabytes <= 56; megabytes += 6) {
        void *block = omp_target_alloc(megabytes * MEGABYTE, 0);
        CHECK(block);
        omp_target_free(block, 0);
    }
}

static int statusOfChild(void (*child)(void))
{
    int status;
    fflush(stdout);
    pid_t id = fork();
    if (id == 0) {
        child();
        exit(0);
    }
    CHECK(id > 0 && waitpid(id, &status, 0) == id && WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void doNothing(void)
{
}

static void childOffloadsBeforeItsParent(void)
{
    CHECK_EQUAL(statusOfChild(oneRegion), 0);
    oneRegion();
}

static void childOnlyExits(void)
{
    oneRegion();
    CHECK_EQUAL(statusOfChild(doNothing), 0);
    oneRegion();
}

static void childOffloadsAfterItsParent(void)
{
    oneRegion();
    CHECK_EQUAL(statusOfChild(oneRegion), 1);
    oneRegion();
}

static int kept;

static void releaseKept(void)
{
#pragma omp target exit data map(delete : kept)
}

static void releaseAfterTheDriverHasGone(void)
{
    atexit(releaseKept);
#pragma omp target enter data map(to : kept)
}

static void launchAfterTheDriverHasGone(void)
{
    atexit(oneRegion);
    oneRegion();
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    chosenCase = argv[1];
    requireFerry();
    RUN(oneRegion);
    RUN(kernelFault);
    RUN(exhaustedMemory);
    RUN(poolIsHandedBack);
    RUN(childOffloadsBeforeItsParent);
    RUN(childOnlyExits);
    RUN(childOffloadsAfterItsParent);
    RUN(releaseAfterTheDriverHasGone);
    RUN(launchAfterTheDriverHasGone);
    return endChecks();
}
