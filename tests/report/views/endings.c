/* Runs for a while without offloading, then ends as its argument says. */
#include <omp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAUSE_US = 500000 };

static void crashInKernel(void)
{
#pragma omp target // @crash
    {
        usleep(PAUSE_US);
        raise(SIGSEGV);
    }
}

int main(int argc, char **argv)
{
    int isOnHost = 1;
    if (argc < 2)
        return 0;
    usleep(PAUSE_US);
#pragma omp target map(from : isOnHost)
    isOnHost = omp_is_initial_device();
    if (isOnHost)
        return 9;
    if (strcmp(argv[1], "kernel") == 0)
        crashInKernel();
    usleep(PAUSE_US);
    if (strcmp(argv[1], "_exit") == 0)
        _exit(3);
    raise(SIGKILL);
}
