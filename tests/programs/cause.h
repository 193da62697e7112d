/* The core's `fail`, for tests that drive a plugin through its table. */
#ifndef CAUSE_H
#define CAUSE_H

#include <ferry/plugin.h>
#include <stdarg.h>
#include <stdio.h>

static char lastCause[512];

__attribute__((format(printf, 2, 3))) static FerryStatus recordCause(FerryStatus status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lastCause, sizeof lastCause, format, arguments);
    va_end(arguments);
    return status;
}

#endif
