#include "cli/tree.h"

#include <err.h>
#include <libgen.h>
#include <stdlib.h>

char *pathInTree(const char *relative)
{
    char *command = realpath("/proc/self/exe", NULL);
    if (!command)
        err(EXIT_FAILURE, "cannot find its own file through /proc/self/exe");
    char *path = formatText("%s/%s", dirname(dirname(command)), relative);
    free(command);
    return path;
}
