/* An OpenMP `target` directive in the source, or an OpenACC directive that moves data, and its list items. */
#ifndef FERRY_REPORT_CLAUSES_H
#define FERRY_REPORT_CLAUSES_H

#include "report/advice/recording.h"
#include "tools/source.h"

/* OpenACC's compute constructs count as PRAGMA_TARGET. */
typedef enum { PRAGMA_TARGET, PRAGMA_DATA, PRAGMA_ENTER, PRAGMA_EXIT, PRAGMA_UPDATE } PragmaKind;
typedef enum { COPY_NEVER, COPY_IF_ABSENT, COPY_ALWAYS } Copying;

typedef struct {
    Copying to;
    Copying from;
    bool isDeleted; /* by the map type `delete`, or by `finalize` */
    bool isRemoved; /* from the directive */
} Motion;

typedef struct ListedItem {
    const Token *begin;
    const Token *end;
    const char *variable; /* as plainName gives it */
    const Token *clause;  /* its name; null for a variable that the region uses without one */
    bool isChangeable;    /* its clause only maps or copies it, with no modifier but `always`, or it may get one */
    Motion motion;
    bool isAssigned; /* in the region, so other input may change it even if this run did not */
} ListedItem;

typedef struct Pragma {
    const Source *source;
    PragmaKind kind;
    bool isOpenAcc;
    const Token *begin;
    const Token *end;          /* its END_TOKEN; the region follows */
    const Token *lastOfRegion; /* `end` if it has none */
    VECTOR(ListedItem) items;
    bool hasConditionalLines; /* as a Fortran directive may, which then cannot be written anew */
    bool hasMacroClauses;     /* so that its items are not all known */
} Pragma;

/* Null unless such a directive begins there. Each is read once, so equal directives are one. */
const Pragma *readPragma(const Source *source, const Token *token);
/* Null too if the source cannot be read, or has no such directive on that line. */
const Pragma *pragmaOfRow(Row *row);

/* The item whose data the flow moved. Null if that is not certain. */
const ListedItem *itemOfFlow(Flow *flow);
/* Whether the word of the directive begins a clause whose list is among its items. */
bool listsItems(const Pragma *pragma, const Token *word);
/* The clause's name, or null. */
const Token *findClause(const Pragma *pragma, const char *name);

/* The end of `a`, `s->p[i].x` or `op%w(1:n)`, which begins with an identifier. A C call's bracket ends it too. */
const Token *afterDesignator(const Source *source, const Token *first);
/* Whether the token is an identifier that is no member, component or keyword argument. */
bool beginsDesignator(const Source *source, const Token *token);

#endif
