/* Starting a program, and loading a library, that has one region. */
#include "workload.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdlib.h>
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

static void loadAndCall(const char *name, long count)
{
    char *path = siblingPath(name);
    for (long i = 0; i < count; i++) {
        void *library = dlopen(path, RTLD_NOW);
        CHECK(library);
        int (*addOne)(int) = (int (*)(int))dlsym(library, "addOne");
        CHECK(addOne && addOne(41) == 42);
        CHECK(dlclose(library) == 0);
    }
    free(path);
}

static void runOffloadLibrary(long count)
{
    loadAndCall("offload-library.so", count);
}

static void runHostLibrary(long count)
{
    loadAndCall("host-library.so", count);
}

WORKLOADS({"startup", .run = runProgram}, {"dlopen", .run = runOffloadLibrary}, {"bound-dlopen", .run = runHostLibrary})
