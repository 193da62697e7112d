/* The advice: one fix for each place, with the edits that apply it. */
#ifndef FERRY_REPORT_FIXES_H
#define FERRY_REPORT_FIXES_H

#include "report/advice/rewriting.h"

typedef struct {
    const char *action; /* "insert-before", "insert-after", "replace" or "remove" */
    const char *file;
    unsigned line;
    unsigned lastLine;
    const char *text;
} Edit;

typedef struct Fix {
    Place place;
    /* The advice is `before`, the names, and `after`. */
    const char *before;
    Texts names;
    const char *after;
    Texts stillCopied;
    Texts hostUses;  /* the places that are the reason for that */
    Changes changes; /* which become edits last of all */
    VECTOR(Edit) edits;
    uint64_t savedNs;
    uint64_t savedBytes;
    bool isUpperBound;
} Fix;

/* Gives every waste of every flow its fix. */
void advise(Recording *run);
const char *adviceOf(const Fix *fix);

/* The rest is for the parts of `advise`. */

/* The run's fix with that place and those words, which is made if there is none. */
Fix *findFix(Recording *run, Place place, const char *before, const char *after);
/* A Fortran directive that is too long for a line becomes several edits. */
void addEdit(Fix *fix, const Source *source, Edit edit);

/* keeping.c: data regions for what is mapped again and again. */
void adviseKeeping(Recording *run);
/* trimming.c: changes to a directive of which every copy was waste, and words for all that is left. */
void adviseTrimming(Recording *run);

#endif
