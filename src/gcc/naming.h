/* GCC passes no places and no names. They are worked out only for a reader of events, and for a failure. */
#ifndef FERRY_GCC_NAMING_H
#define FERRY_GCC_NAMING_H

#include "gcc/directives.h"
#include "gcc/namer.h"

/* Makes `named` a copy with its place and names, and returns it. */
COLD Directive *nameDirective(const Directive *directive, Directive *named);

/* For a routine's return address, which for Fortran lies in libgomp: the one in the program. */
COLD const void *findProgramsCall(const void *callSite);

/* Reads the source of an `acc update`. */
COLD DroppedItems findDropped(const Directive *update);
/* Reads the source of a region. */
COLD ClauseState findRegionClause(const Directive *directive, const char *clause);

/* For a list that is Ferry's own: the names of the variables that are at its addresses, as the call site sees them.
 * They are never freed. Null without the namer. */
const char *const *nameItemsByAddress(const Directive *directive);

#endif
