/* What a name means inside an enclosure, or in a function that is called from there, in the enclosure's own terms. */
#ifndef FERRY_REPORT_SCOPE_H
#define FERRY_REPORT_SCOPE_H

#include "report/advice/csyntax.h"
#include "report/advice/enclosures.h"
#include "tools/fortran.h"

typedef struct {
    const char *text; /* an expression that means the same just before the enclosure; null if there is none */
    const char *key;  /* its storage, as in `grid.u`, without subscripts; null for one made inside, or not known */
    bool isOwner;     /* it was made inside, and shares its storage with nothing */
    bool isElement;   /* it is only a part of that storage */
    bool isCopy;      /* it has the value of `text`, but may be another object */
    bool isMember;    /* of the object whose method this is */
} Meaning;

/* A parameter, or a variable that is declared inside. */
typedef struct {
    const Token *name;
    const Token *until;
    Meaning meaning;
} Binding;

/* One call of a function, or the enclosure itself. */
typedef struct Scope {
    const Enclosure *enclosure;
    const Source *source;
    const CFunction *function; /* or, in Fortran: */
    const Unit *unit;
    const struct Scope *caller; /* null for the enclosure */
    const Token *call;          /* the function's name there */
    Meaning object;             /* the pointer `this` */
    VECTOR(Binding) bindings;
} Scope;

Scope *scopeOfEnclosure(const Enclosure *enclosure);
const Scope *outermostScope(const Scope *scope);

/* Of a name that is used at `use`, though it may stand in a macro. */
Meaning meaningOfName(const Scope *scope, const Token *name, const Token *use);
/* Of the designator in [begin, end). */
Meaning meaningOf(const Scope *scope, const Token *begin, const Token *end);
/* Of any expression. Null if one of its names has no text, or it calls a function that may do more than tell a size. */
const char *translate(const Scope *scope, const Token *begin, const Token *end);

/* The first such name in [begin, end), at any depth of brackets, that is no Fortran component; or null. */
const Token *findWord(const Token *begin, const Token *end, const char *word);

/* findDeclaration in the scope's unit, remembered. */
Declaration declarationIn(const Scope *scope, const char *name);
/* Or else that of the module's variable which the unit uses. */
Declaration declarationOrImportIn(const Scope *scope, const char *name);

#endif
