/* From -O2 on, GCC gives directives whose calls look alike one call, with the line of one of them. */
#ifndef FERRY_NAMING_MERGES_H
#define FERRY_NAMING_MERGES_H

#include "naming/located.h"

typedef VECTOR(const Token *) Directives;

/* The file's other directives that the call may stand for too. The caller frees them. */
Directives findMergedDirectives(const GccCallFacts *facts, const Located *located);

/* Whether the call may stand for a directive of any file, so that those are not known. */
bool mayBeMergedAcrossFiles(const Call *call);

#endif
