#include "cli/tree.h"

#include <err.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

char *formatText(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        err(EXIT_FAILURE, NULL);
    va_end(arguments);
    return text;
}

char *pathInTree(const char *relative)
{
    char *command = realpath("/proc/self/exe", NULL);
    if (!command)
        err(EXIT_FAILURE, "cannot find its own file through /proc/self/exe");
    char *path = formatText("%s/%s", dirname(dirname(command)), relative);
    free(command);
    return path;
}
