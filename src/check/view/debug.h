/* What a program's debug information says about an instruction or a variable. */
#ifndef FERRY_CHECK_DEBUG_H
#define FERRY_CHECK_DEBUG_H

#include "check/journal.h"

#include <jansson.h>

/* An object with file, line and function; the last may be null. */
json_t *packPlace(const char *file, unsigned line, const char *function);

/* Appends the places of an instruction, from the innermost inlined function outwards. */
void appendPlaces(json_t *places, const Frame *frame);

typedef struct {
    size_t elementSize; /* zero unless it is an array or a pointer */
    char *member;       /* of the struct, at the offset; the caller frees it */
} VariableShape;

/* Looks for a variable or member of that name in the compilation unit of `frame`, preferring one declared on `line`. */
VariableShape findShape(const Frame *frame, const char *name, unsigned line, int64_t offset);

#endif
