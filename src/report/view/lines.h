/* Source positions of calls that carry none of their own: routines, and flang's directives. */
#ifndef FERRY_REPORT_LINES_H
#define FERRY_REPORT_LINES_H

#include <stdint.h>

/* Null if the module has no line table for the offset. The caller frees the file's name. */
char *findSourceLine(const char *modulePath, uint64_t offset, int *line);

#endif
