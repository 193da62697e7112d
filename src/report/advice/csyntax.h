/* The structure of a C or C++ source, as far as it shows without types: functions, statements and declarations. */
#ifndef FERRY_REPORT_CSYNTAX_H
#define FERRY_REPORT_CSYNTAX_H

#include "tools/source.h"

typedef struct {
    const Token *name;     /* the bracket of its parameters follows */
    const Token *body;     /* its opening brace */
    const char *className; /* or namespace's; null if it has none */
} CFunction;

typedef VECTOR(CFunction) CFunctions;

/* Any other file may be compiled as C++. */
bool isPlainC(const Source *source);

/* Those that the file defines. */
const CFunctions *functionsOf(const Source *source);
/* Null if the token is in none. */
const CFunction *functionAround(const Source *source, const Token *token);

/* The token after the statement that begins here. A directive and the statement that it governs are one. */
const Token *afterStatement(const Token *statement);
/* The opening bracket of the innermost pair around the token, or null. */
const Token *bracketAround(const Token *token);

/* Whether a statement declares the variable with this token. Parameters do not count. */
bool isDeclarator(const Token *name);
/* The name in one parameter's tokens, or null. */
const Token *nameOfParameter(const Token *begin, const Token *end);
/* The parameter, or the last local variable before `use` that is in scope there. Null if there is neither. */
const Token *findLocal(const CFunction *function, const char *name, const Token *use);
/* The declaration outside every function, or null. */
const Token *findGlobal(const Source *source, const char *name);
/* Whether the declared name is that of a pointer, a reference or an array. */
bool isIndirectDeclarator(const Token *name);

bool isAssignmentOperator(const Token *token);
/* Of `*` or `&`. */
bool isUnaryOperator(const Token *token);

enum { MACRO_DEPTH_LIMIT = 4 };
/* The macro's name in its definition, which is in the source or in one of the program's own headers that it includes;
 * or null. */
const Token *findMacro(const Source *source, const char *name);
/* What follows that name and any parameters. */
const Token *bodyOfMacro(const Token *definition);
/* Whether the file is the source itself, or one of those headers. */
bool includesFile(const Source *source, const Source *file);
/* Whether the name is a macro there, or stands outside every function before the token or in such a header. */
bool isKnownBefore(const Source *source, const char *name, const Token *token);

#endif
