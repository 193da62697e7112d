/* The inlined calls that lead to a directive. clang up to 19 gives its call of the runtime no line, and leaves that
 * call out of the inlined functions that hold it, so their other code has to tell. */
#ifndef FERRY_REPORT_INLINING_H
#define FERRY_REPORT_INLINING_H

#include "tools/places.h"

typedef struct {
    Place place;
    unsigned lastLine; /* which gfortran gives to the code of a continued directive */
} DirectiveLines;

/* `offset` is that of the last byte of the call of the runtime. The directive's own place is not among the calls.
 * False if they are not certain. */
bool findInlinedCalls(const char *modulePath, uint64_t offset, DirectiveLines directive, Places *calls);

#endif
