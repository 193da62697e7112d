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
    bool isDeduced;     /* from the directive's other items, and not by its address */
} ItemMatch;

typedef struct {
    Candidates candidates;
    ItemMatch *items; /* one for each of the list's */
    size_t misfits;   /* written items that the list lacks or sends another way, and listed ones that are not written */
    bool hasDeduced;
} Matching;

Matching matchItems(const GccCallFacts *facts, const Call *call, const Written *written);
void destroyMatching(Matching *matching);

#endif
