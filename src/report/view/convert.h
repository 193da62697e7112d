/* What convert.c and advised.c share. */
#ifndef FERRY_REPORT_VIEW_CONVERT_H
#define FERRY_REPORT_VIEW_CONVERT_H

#include "report/advice/recording.h"

#include <jansson.h>

#define INTEGER(value) ((json_int_t)minSize(value, INT64_MAX))

static inline json_t *lineOrNull(unsigned line)
{
    return line ? json_integer(line) : json_null();
}

/* Sets the report's lists `waste` and `fixes`. */
void addAdviceTo(json_t *report, Recording *run);

#endif
