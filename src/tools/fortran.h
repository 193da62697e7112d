/* The structure of a Fortran source: its procedures, declarations, loops and regions. A statement is known by its first
 * token. */
#ifndef FERRY_TOOLS_FORTRAN_H
#define FERRY_TOOLS_FORTRAN_H

#include "tools/source.h"

const Token *statementOf(const Token *token);
/* Its END_TOKEN. */
const Token *endOfStatement(const Token *statement);
/* What follows the statement's label and its construct's name. */
const Token *keywordOf(const Token *statement);

#define FOR_EACH_STATEMENT(statement, begin, end) \
    for (const Token *statement = (begin); statement < (end); statement = endOfStatement(statement) + 1)

typedef enum { UNIT_MODULE, UNIT_PROGRAM, UNIT_PROCEDURE } UnitKind;

/* A module, main program or procedure. */
typedef struct Unit {
    UnitKind kind;
    const Token *name; /* null in a main program without one; a procedure's dummy arguments follow it */
    const Token *begin;
    const Token *end;
    const struct Unit *host; /* that contains it, or null */
} Unit;

/* The innermost one. It stays valid. */
const Unit *unitAround(const Source *source, const Token *token);
/* The next one with that name after `previous`, which may be null. Null if there is none. */
const Unit *findUnitNamed(const Source *source, const char *name, const Unit *previous);

typedef struct {
    const Token *name;       /* where it is declared; null if it is not */
    const Unit *unit;        /* that declares it */
    const Token *dimensions; /* the bracket before them; null for a scalar */
    bool hasDescriptor;      /* allocatable, a pointer, polymorphic or of assumed shape */
    bool isAllocatable;
    bool isPointer;
    bool isTarget;
    bool isAggregate; /* of a derived type, or a string */
    bool isConstant;
    const Token *common; /* the statement that puts it in a common block, or null */
} Declaration;

/* Looks in the unit and its hosts, but not in the modules that they use. */
Declaration findDeclaration(const Source *source, const Unit *unit, const char *name);

bool isDeclaration(const Token *statement);
bool beginsTypeDefinition(const Token *keyword);
bool endsTypeDefinition(const Token *keyword);

/* The last statement of the loop that this `do` statement begins. Null if it is no such statement. */
const Token *lastStatementOfLoop(const Source *source, const Token *statement);
/* The same for `target` or `target data`, or OpenACC's `parallel`, `kernels`, `serial`, `data` or `host_data`, with the
 * end directive if it has one. */
const Token *lastStatementOfRegion(const Source *source, const Token *directive);
/* Of the `do`, `if`, `select` or other construct that the statement begins, or else the statement itself. */
const Token *lastStatementOf(const Source *source, const Token *statement);

#endif
