/* The dynamic loader tries a program's RPATH before LD_LIBRARY_PATH. As its auditor (rtld-audit(7)),
 * this makes it pass over any libomptarget there. It uses no libc, which would be loaded a second time. */
#include <stdbool.h>
#include <stddef.h>

#include <link.h>

static bool namesOffloadRuntime(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    for (const char *wanted = "libomptarget.so"; *wanted; wanted++, name++)
        if (*name != *wanted)
            return false;
    return !*name || *name == '.';
}

unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

char *la_objsearch(const char *path, uintptr_t *cookie, unsigned origin)
{
    (void)cookie;
    return origin == LA_SER_RUNPATH && namesOffloadRuntime(path) ? NULL : (char *)path;
}
