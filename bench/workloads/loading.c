/* Starting a program, and loading a library, that has one region. */
#include "workload.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child inherits the search path, and so runs on this program's runtime. */
static void runProgram(long count)
{
    char *arguments[] = {siblingPath("one-region"), NULL};
    for (long i = 0; i < count; i++) {
        pid_t child = 0;
        int status = 0;
        CHECK(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    free(arguments[0]);
}

static void *loadAndCall(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    int (*addOne)(int) = (int (*)(int))dlsym(library, "addOne");
    CHECK(addOne && addOne(41) == 42);
    return library;
}

static void runOffloadLibrary(long count)
{
    char *path = siblingPath("offload-library.so");
    for (long i = 0; i < count; i++)
        CHECK(dlclose(loadAndCall(path)) == 0);
    free(path);
}

/* The least that the loader must do: the same library, unused, and a private copy of a plain one for the device. */
static void runHostLibrary(long count)
{
    static char bytes[1 << 16];
    char *path = siblingPath("host-library.so");
    char *offloadPath = siblingPath("offload-library.so");
    int original = open(path, O_RDONLY);
    ssize_t size = read(original, bytes, sizeof bytes);
    close(original);
    for (long i = 0; i < count; i++) {
        void *library = dlopen(offloadPath, RTLD_NOW);
        char copyPath[32];
        int copy = memfd_create("copy", 0);
        CHECK(size > 0 && write(copy, bytes, (size_t)size) == size);
        snprintf(copyPath, sizeof copyPath, "/proc/self/fd/%d", copy);
        CHECK(dlclose(loadAndCall(copyPath)) == 0 && library && dlclose(library) == 0);
        close(copy);
    }
    free(offloadPath);
    free(path);
}

WORKLOADS({"startup", .run = runProgram}, {"dlopen", .run = runOffloadLibrary}, {"bound-dlopen", .run = runHostLibrary})
