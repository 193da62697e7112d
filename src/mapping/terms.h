/* What directives and clauses are called in the language of the program, for every message and view. */
#ifndef FERRY_MAPPING_TERMS_H
#define FERRY_MAPPING_TERMS_H

#include "dialect/names.h"
#include "mapping/construct.h"

/* Directives are given without `#pragma` or `!$`, and OpenMP's without `omp` too. */
typedef struct {
    const char *language;
    const char *region;
    const char *dataRegion;
    const char *enterData;
    const char *exitData;
    const char *update;
    const char *updateDevice; /* a list in brackets follows these two */
    const char *updateHost;
    const char *inPresent; /* said of an item that has to be present */
} Terms;

const Terms *termsOf(bool isOpenAcc);

/* The routine, or the directive as it is written, such as `acc parallel loop`, or else as nearly as is known. */
Span wordDirective(ConstructKind kind, const GccTraits *traits, SourcePlace place);

/* `copyin`, or in OpenMP the map type `to`, for an item's flags. */
const char *wordClause(uint32_t flags, ConstructKind kind, bool isOpenAcc);

#endif
