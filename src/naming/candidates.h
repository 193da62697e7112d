/* The things that an item of GCC's list could stand for. */
#ifndef FERRY_NAMING_CANDIDATES_H
#define FERRY_NAMING_CANDIDATES_H

#include "naming/clauses.h"

#define NO_SLOT SIZE_MAX

typedef enum {
    FROM_CLAUSE,
    FROM_REGION, /* the region's function has such a variable */
    FROM_SCOPE,  /* it is merely visible */
} Evidence;

typedef struct {
    const char *text;
    const char *clause; /* null unless it is FROM_CLAUSE */
    Evidence evidence;
    Designated what;
    size_t slot; /* the position in the list that the region's function takes it from, or NO_SLOT */
    bool isTaken;
    bool isReduced; /* by a clause of the directive itself */
} Candidate;

typedef struct {
    VECTOR(Candidate) all;
    bool hasAllWritten;  /* those of the source's clauses */
    bool hasAllOfRegion; /* those of the region's function */
    bool isOrderKnown;
    bool areReversed; /* GCC's list has the written ones from last to first */
} Candidates;

/* The caller frees `all`. */
Candidates findCandidates(const GccCallFacts *facts, const Call *call, const Written *written);

/* siblings.c. Gives locations to listed members of one struct whose own is not known. */
void placeSiblings(Candidates *candidates, const GccList *list);

#endif
