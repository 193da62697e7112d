/* What a directive becomes when the advice changes its items. */
#ifndef FERRY_REPORT_REWRITING_H
#define FERRY_REPORT_REWRITING_H

#include "report/advice/clauses.h"

typedef struct {
    const Pragma *pragma;
    const ListedItem *item;
    Motion motion;
    bool isByUpdates; /* the directive stays as it is, and updates next to it make the copies that are COPY_ALWAYS */
    bool mayBeAbsent; /* at those updates */
} Change;

typedef VECTOR(Change) Changes;

/* Such as `#pragma omp` or `!$acc`. */
const char *sentinelOf(const Source *source, bool isOpenAcc);

/* Whether it takes two of OpenMP's clauses, which GCC does not allow for one item. */
static inline bool needsTwoClauses(Motion motion)
{
    return motion.to && motion.from && motion.to != motion.from;
}

/* What comes before the list of each clause that an item needs. */
void addClauseHeads(Texts *heads, PragmaKind kind, bool isOpenAcc, Motion motion);

/* The last one of the item, or null. */
const Change *changeOf(const ListedItem *item, const Changes *changes);

/* The directive with those of the changes that concern it, on one line. Empty if nothing is left of it. None of them
 * may be by updates. */
const char *rewritePragma(const Pragma *pragma, const Changes *changes);

#endif
