/* From a call of the runtime to the directive in the source. */
#ifndef FERRY_NAMING_LOCATED_H
#define FERRY_NAMING_LOCATED_H

#include "naming/clauses.h"
#include "tools/places.h"

typedef struct {
    Call call;
    Place place;     /* its file is null without -g */
    bool isInCopy;   /* its function has another's code, without the lines */
    Written written; /* the caller frees its items */
} Located;

Located locateCall(const GccCallFacts *facts);
/* Takes the items, and the place of their directive. */
void setWritten(Located *located, Written written);

/* The function that the source defines last before a line. False if the unit of the call has none. */
bool findFunctionAt(const Call *call, const char *file, unsigned line, Dwarf_Die *found);

#endif
