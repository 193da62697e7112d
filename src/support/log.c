#include "support/log.h"

#include "support/options.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 2, 0))) static void printLines(const char *prefix, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0) {
        fputs("ferry: out of host memory\n", stderr);
        return;
    }
    flockfile(stderr);
    for (char *rest = text; rest;)
        fprintf(stderr, "ferry: %s%s\n", prefix, strsep(&rest, "\n"));
    funlockfile(stderr);
    free(text);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printLines("", format, arguments);
    va_end(arguments);
}

void debug(const char *format, ...)
{
    if (!options.debug)
        return;
    va_list arguments;
    va_start(arguments, format);
    printLines("debug: ", format, arguments);
    va_end(arguments);
}
