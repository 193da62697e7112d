/* Places in the source, as a finding holds them. */
#ifndef FERRY_CHECK_DEBUG_H
#define FERRY_CHECK_DEBUG_H

#include "check/journal.h"

#include <jansson.h>

/* An object with file, line and function; the last may be null. */
json_t *packPlace(const char *file, unsigned line, const char *function);

/* Appends the places of an instruction, from the innermost inlined function outwards. */
void appendPlaces(json_t *places, const Frame *frame);

#endif
