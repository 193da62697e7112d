/* The dynamic loader's auditor (rtld-audit(7)) for `ferry run`. It gives a program Ferry whichever libomptarget it asks
 * for, and speaks up about offload runtimes that Ferry cannot replace. It uses no libc, which would be loaded twice. */
#include "dialect/releases.h"

#include <stdbool.h>
#include <stddef.h>

#include <limits.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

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

static long callSystem(long call, uintptr_t first, uintptr_t second, uintptr_t third)
{
    __asm__ volatile("syscall" : "+a"(call) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return call;
}

static void print(const char *text)
{
    callSystem(SYS_write, STDERR_FILENO, (uintptr_t)text, lengthOf(text));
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

/* Another file in the same directory. The loader holds its lock until it has opened the result. */
static char *beside(const char *path, const char *name)
{
    static char joined[PATH_MAX];
    size_t length = 0;
    for (const char *end = afterName(path, ""); path < end && length + 1 < sizeof joined; path++)
        joined[length++] = *path;
    for (; *name && length + 1 < sizeof joined; name++)
        joined[length++] = *name;
    joined[length] = '\0';
    return joined;
}

static bool isInFerrysDirectory(const char *path)
{
    return callSystem(SYS_access, (uintptr_t)beside(path, "ferry/audit.so"), F_OK, 0) == 0;
}

static void mentionLostDirectory(void)
{
    static bool hasWarned;
    if (!hasWarned)
        print("ferry: warning: LD_LIBRARY_PATH has lost Ferry's directory, so this program does not run on Ferry; "
              "put `ferry` after whatever overwrites the variable\n");
    hasWarned = true;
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
    if (origin == LA_SER_ORIG)
        return (char *)path;
    if (isInFerrysDirectory(path))
        return beside(path, RUNTIME);
    /* An RPATH comes before Ferry's directory, and so does what a job script adds to LD_LIBRARY_PATH. The loader goes
     * on after a file that does not exist, whereas after null it may give up the whole list. */
    if (origin == LA_SER_RUNPATH || origin == LA_SER_LIBPATH)
        return (char *)"";
    mentionLostDirectory();
    return (char *)path;
}
