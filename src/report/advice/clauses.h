/* A target directive in the source: its list items, and what it becomes when the advice changes them. */
#ifndef FERRY_REPORT_CLAUSES_H
#define FERRY_REPORT_CLAUSES_H

#include "report/advice/recording.h"
#include "tools/source.h"

typedef enum { PRAGMA_TARGET, PRAGMA_DATA, PRAGMA_ENTER, PRAGMA_EXIT, PRAGMA_UPDATE } PragmaKind;
typedef enum { COPY_NEVER, COPY_IF_ABSENT, COPY_ALWAYS } Copying;

typedef struct {
    Copying to;
    Copying from;
    bool isDeleted; /* by the map type `delete` */
    bool isRemoved; /* from the directive */
} Motion;

typedef struct ListedItem {
    const Token *begin;
    const Token *end;
    const char *variable; /* as plainName gives it */
    const Token *clause;  /* its name; null for a variable that the region uses without one */
    bool isChangeable;    /* it is in a map, to or from clause with no modifier but `always`, or may get one */
    Motion motion;
} ListedItem;

typedef struct Pragma {
    const Source *source;
    PragmaKind kind;
    const Token *begin;
    const Token *end;          /* its END_TOKEN; the region follows */
    const Token *lastOfRegion; /* `end` if it has none */
    VECTOR(ListedItem) items;
    bool hasConditionalLines; /* as a Fortran directive may, which then cannot be written anew */
} Pragma;

/* Null unless a target directive begins there. Each is read once, so equal directives are one. */
const Pragma *readPragma(const Source *source, const Token *token);
/* Null too if the source cannot be read, or has no such directive on that line. */
const Pragma *pragmaOfRow(Row *row);

/* The item whose data the flow moved. Null if that is not certain. */
const ListedItem *itemOfFlow(Flow *flow);
/* The clause's name, or null. */
const Token *findClause(const Pragma *pragma, const char *name);

/* The end of `a`, `s->p[i].x` or `op%w(1:n)`, which begins with an identifier. A C call's bracket ends it too. */
const Token *afterDesignator(const Source *source, const Token *first);
/* Whether the token is an identifier that is no member, component or keyword argument. */
bool beginsDesignator(const Source *source, const Token *token);

const char *sentinelOf(const Source *source);

typedef struct {
    const Pragma *pragma;
    const ListedItem *item;
    Motion motion;
} Change;

typedef VECTOR(Change) Changes;

/* What comes before the list of each clause that an item needs. It needs two to copy always in one direction only. */
void addClauseHeads(Texts *heads, PragmaKind kind, Motion motion);

/* The last one of the item, or null. */
const Change *changeOf(const ListedItem *item, const Changes *changes);

/* The directive with those of the changes that concern it, on one line. Empty if nothing is left of it. */
const char *rewritePragma(const Pragma *pragma, const Changes *changes);

#endif
