/* A C, C++ or Fortran source file as tokens, for what debugging information does not tell: loops, the arguments of
 * calls, and the variables of a flang region. Nothing is preprocessed. For the `ferry` command. */
#ifndef FERRY_TOOLS_SOURCE_H
#define FERRY_TOOLS_SOURCE_H

#include "support/memory.h"

#include <string.h>

/* Stands for `#pragma omp`, `#pragma acc`, `!$omp` and `!$acc`. Its spelling is "omp" or "acc". */
#define DIRECTIVE_TOKEN "#directive"
#define PREPROCESSOR_TOKEN "#"
#define END_TOKEN "\n" /* ends a directive, and a Fortran statement */

typedef struct Token {
    const char *text;     /* in lower case in Fortran; a string or character literal is just its quotation mark */
    const char *spelling; /* in its own case */
    unsigned line;
    unsigned column;
    bool followsSpace;
    const struct Token *partner; /* of a bracket; null if it has none */
} Token;

/* So many tokens with empty texts lie beyond each end, so that a scan may look a few ahead or back. */
enum { TOKEN_MARGIN = 8 };

typedef struct {
    const char *path;
    bool isFortran;
    bool isFixedForm;
    const Token *begin;
    const Token *end;
    /* The preprocessor's other lines, each from PREPROCESSOR_TOKEN to END_TOKEN. An #include's file is one token. */
    const Token *preprocessorBegin;
    const Token *preprocessorEnd;
} Source;

/* It stays valid, and is the same by every path. Null if the file cannot be read. */
const Source *readSource(const char *path);

/* The first token at or after the position. */
const Token *tokenFrom(const Source *source, unsigned line, unsigned column);

#define CONDITIONALS " if ifdef ifndef elif else endif "
/* The first between two lines whose keyword is one of `words`, which are as for isOneOf; or null. */
const Token *findPreprocessorLine(const Source *source, unsigned after, unsigned before, const char *words);

static inline bool isToken(const Token *token, const char *text)
{
    return strcmp(token->text, text) == 0;
}

static inline bool isOpenAccDirective(const Token *token)
{
    return isToken(token, DIRECTIVE_TOKEN) && strcmp(token->spelling, "acc") == 0;
}

static inline bool isOpenMpDirective(const Token *token)
{
    return isToken(token, DIRECTIVE_TOKEN) && !isOpenAccDirective(token);
}

/* `words` has a space before and after each. */
bool isOneOf(const Token *token, const char *words);
bool isNameOrNumber(const Token *token);
bool isIdentifier(const Token *token);

/* The next token, or if this one opens a bracket, the one after its partner. */
static inline const Token *skipToken(const Token *token)
{
    return (token->partner > token ? token->partner : token) + (*token->text != '\0');
}

/* The first such token in [begin, end) that is in no bracket opened there, or `end`. */
const Token *findToken(const Token *begin, const Token *end, const char *text);

/* The tokens in [begin, end) as one line, which stays valid. */
const char *spellTokens(const Token *begin, const Token *end);

#endif
