#include "locate.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SONAME "libhsa-runtime64.so.1"

static char candidate[PATH_MAX];

static bool tryDirectory(const char *directory, size_t length, const char *below)
{
    snprintf(candidate, sizeof candidate, "%.*s%s/" SONAME, (int)length, directory, below);
    return length > 0 && access(candidate, R_OK) == 0;
}

static bool isOnLibraryPath(void)
{
    for (const char *rest = secure_getenv("LD_LIBRARY_PATH"); rest && *rest; rest += strspn(rest, ":;")) {
        size_t length = strcspn(rest, ":;");
        if (tryDirectory(rest, length, ""))
            return true;
        rest += length;
    }
    return false;
}

static bool tryInstallation(const char *root)
{
    return root && (tryDirectory(root, strlen(root), "/lib") || tryDirectory(root, strlen(root), "/lib64"));
}

/* Two runtimes cannot share a process, so one that HIP or MPI has loaded comes first. The system's comes last, as
 * a distribution's is usually older than the site's ROCm. */
const char *locateRuntime(void)
{
    if (dlopen(SONAME, RTLD_LAZY | RTLD_NOLOAD) || isOnLibraryPath())
        return SONAME;
    return tryInstallation(secure_getenv("ROCM_PATH")) || tryInstallation("/opt/rocm") ? candidate : SONAME;
}
