/* The dynamic loader's auditor (rtld-audit(7)) for `ferry run`. It gives a program Ferry whichever libomptarget it asks
 * for, and speaks up about offload runtimes that Ferry cannot replace. It uses no libc, which would be loaded twice. */
#include "dialect/releases.h"

#include <stdbool.h>
#include <stddef.h>

#include <limits.h>
#include <link.h>
#include <sys/syscall.h>

#define RUNTIME "libomptarget.so"
#define NOT_SERVED(compilers) \
    "ferry: warning: Ferry does not serve " compilers ", so this program's offloading goes past it\n"

static const struct {
    const char *library;
    const char *warning;
} otherRuntimes[] = {
    {"libacccuda", NOT_SERVED("NVIDIA's nvc, nvc++ and nvfortran")},
    {"libcrayacc", NOT_SERVED("HPE Cray's compilers")},
};

static size_t lengthOf(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

static void print(const char *text)
{
    long call = SYS_write;
    __asm__ volatile("syscall" : "+a"(call) : "D"(2L), "S"(text), "d"(lengthOf(text)) : "rcx", "r11", "memory");
}

/* What follows the prefix in the last part of the path; null if that begins otherwise. */
static const char *afterName(const char *path, const char *prefix)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    for (; *prefix; prefix++, name++)
        if (*name != *prefix)
            return NULL;
    return name;
}

static void mentionOtherRuntime(const char *name)
{
    static bool hasWarned;
    for (size_t at = 0; at < sizeof otherRuntimes / sizeof *otherRuntimes && !hasWarned; at++) {
        hasWarned = afterName(name, otherRuntimes[at].library) != NULL;
        if (hasWarned)
            print(otherRuntimes[at].warning);
    }
}

/* The suffix is empty, or like .19.1, .19.0git and .20.1-rc2. */
static bool isKnownRelease(const char *suffix)
{
    if (!*suffix)
        return true;
    unsigned release = 0;
    for (suffix++; *suffix >= '0' && *suffix <= '9' && release <= NEWEST_RELEASE; suffix++)
        release = release * 10 + (unsigned)(*suffix - '0');
    return release >= OLDEST_RELEASE && release <= NEWEST_RELEASE;
}

/* The loader holds its lock until it has opened the result. */
static char *cutAt(const char *path, const char *end)
{
    static char shorter[PATH_MAX];
    size_t length = 0;
    for (; path + length < end && length + 1 < sizeof shorter; length++)
        shorter[length] = path[length];
    shorter[length] = '\0';
    return shorter;
}

unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

char *la_objsearch(const char *path, uintptr_t *cookie, unsigned origin)
{
    (void)cookie;
    if (origin == LA_SER_ORIG)
        mentionOtherRuntime(path);
    const char *suffix = afterName(path, RUNTIME);
    if (!suffix || (*suffix && *suffix != '.'))
        return (char *)path;
    if (!isKnownRelease(suffix)) {
        print("ferry: error: the program needs ");
        print(path);
        print(", which is from a release of LLVM that this Ferry does not know\n");
        return NULL;
    }
    /* A program's RPATH would come before LD_LIBRARY_PATH, which begins with Ferry's directory. */
    if (origin == LA_SER_RUNPATH)
        return NULL;
    return origin == LA_SER_LIBPATH ? cutAt(path, suffix) : (char *)path;
}
