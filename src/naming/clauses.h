/* A directive, or a call of a routine, as the source has it. */
#ifndef FERRY_NAMING_CLAUSES_H
#define FERRY_NAMING_CLAUSES_H

#include "gcc/namer.h"
#include "naming/scopes.h"
#include "tools/source.h"

typedef struct {
    const char *clause; /* `copyin`, or in a map clause `to`; empty for the argument of a routine or macro */
    const Token *begin;
    const Token *end;
} WrittenItem;

typedef struct {
    const Source *source;      /* null if it cannot be read, or is newer than the program */
    const Token *first;        /* null if it has no such directive or call at the line */
    const char *words;         /* of a directive, such as "acc parallel loop" */
    bool isCombined;           /* such as `parallel loop` or `target teams` */
    VECTOR(WrittenItem) items; /* without `first`, the arguments of a macro on that line */
} Written;

/* `line` is one of the directive's. The caller frees `items`. */
Written readWritten(const GccCallFacts *facts, const Call *call, const char *file, unsigned line);
Written readDirectiveAt(const Source *source, const Token *first);
/* Whether the token begins a directive that would make such a call. */
bool isOfKind(const Token *first, const GccCallFacts *facts);
bool hasClause(const Written *written, const char *name);
/* Whether an OpenMP region has a word that could be a macro. */
bool mayHideRegionClause(const Written *written);

/* Whether GCC's list has an item for it. */
bool isListedClause(const char *clause);
/* MAP_TO and MAP_FROM, as in that item. */
uint32_t directionOfClause(const char *clause);

/* What a list item stands for now. */
typedef struct {
    Variable variable;
    bool isWhole;       /* it is just that variable's name */
    bool isPart;        /* it has a member or component */
    bool isSection;     /* it ends in subscripts */
    Object object;      /* without those subscripts */
    uintptr_t first;    /* the address of the section's first element; zero if that is not known */
    const char *parent; /* the text before its last member; null unless the next is known */
    uintptr_t offset;   /* of that member */
} Designated;

/* False if the tokens are no variable, nor a part of one, that the debugging information has. */
bool evaluateItem(const Call *call, const WrittenItem *item, Designated *found);
/* Completes what that has found of an item such as `s[k].v[0:n]`, if `k` has no value and only one fits the list. */
void findListedElement(const Call *call, const WrittenItem *item, const GccList *list, Designated *found);

#endif
