/* Decides which candidate each item of GCC's list stands for. In doubt it leaves the item without one. */
#ifndef FERRY_NAMING_MATCHING_H
#define FERRY_NAMING_MATCHING_H

#include "naming/candidates.h"

typedef struct {
    /* The item that the program has named: this one, or the data that this descriptor or pointer leads to. */
    size_t owner;
    const Candidate *candidate;
    bool isTemporary;
    bool isProvisional; /* the candidate has the item's storage now, but need not have it next time */
} ItemMatch;

/* One for each item. The caller frees them. */
ItemMatch *matchItems(const GccCallFacts *facts, Candidates *candidates);

#endif
