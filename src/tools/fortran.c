#include "tools/fortran.h"

#include <ctype.h>

const Token *statementOf(const Token *token)
{
    while (*token[-1].text && !isToken(token - 1, END_TOKEN))
        token--;
    return token;
}

const Token *endOfStatement(const Token *statement)
{
    while (*statement->text && !isToken(statement, END_TOKEN))
        statement++;
    return statement;
}

static bool isLabel(const Token *token)
{
    return isdigit((unsigned char)*token->text);
}

const Token *keywordOf(const Token *statement)
{
    const Token *first = statement + isLabel(statement);
    return isIdentifier(first) && isToken(first + 1, ":") ? first + 2 : first;
}

/* Fortran reserves no word, so `end = 1` and `real(i) = 2` assign. */
static bool isAssignment(const Token *keyword)
{
    const Token *next = keyword + 1;
    while (isToken(next, "(") || isToken(next, "%") || isToken(next - 1, "%"))
        next = skipToken(next);
    return isOneOf(next, " = => ");
}

/* `end do` and `enddo` are one. `words` is as for isOneOf. */
static bool isEndOf(const Token *keyword, const char *words)
{
    if (strncmp(keyword->text, "end", strlen("end")) != 0 || isAssignment(keyword))
        return false;
    return isOneOf(isToken(keyword, "end") ? keyword + 1 : &(Token){.text = keyword->text + strlen("end")}, words);
}

static bool endsUnit(const Token *keyword)
{
    return (isToken(keyword, "end") && isToken(keyword + 1, END_TOKEN)) ||
           isEndOf(keyword, " subroutine function program module submodule procedure ");
}

/* The name of the unit that the statement begins, or null. */
static const Token *nameOfUnit(const Token *keyword, bool isInInterface, UnitKind *kind)
{
    if (isAssignment(keyword) || isOneOf(keyword, " end " DIRECTIVE_TOKEN " "))
        return NULL;
    *kind = UNIT_PROCEDURE;
    for (const Token *word = keyword; isIdentifier(word) || isOneOf(word, " ( * ") || isLabel(word);
         word = skipToken(word))
        if (isOneOf(word, " subroutine function ") && isIdentifier(word + 1))
            return word + 1;
    if (isToken(keyword, "module") && isToken(keyword + 1, "procedure"))
        return isInInterface ? NULL : keyword + 2;
    *kind = isToken(keyword, "program") ? UNIT_PROGRAM : UNIT_MODULE;
    if (isToken(keyword, "submodule"))
        return skipToken(keyword + 1);
    return isOneOf(keyword, " program module ") ? keyword + 1 : NULL;
}

typedef struct {
    const Source *source;
    VECTOR(Unit *) units; /* by their beginnings */
} Outline;

static void outlineUnits(Outline *outline)
{
    const Source *source = outline->source;
    Unit *open = NULL;
    int interfaces = 0;
    FOR_EACH_STATEMENT (statement, source->begin, source->end) {
        const Token *keyword = keywordOf(statement);
        UnitKind kind;
        const Token *name = nameOfUnit(keyword, interfaces > 0, &kind);
        if (name || !open) {
            Unit *unit = allocZeroed(1, sizeof *unit);
            *unit = (Unit){name ? kind : UNIT_PROGRAM, name, statement, source->end, open};
            *PUSH(outline->units) = open = unit;
        }
        interfaces +=
            (isOneOf(keyword, " interface abstract ") && !isAssignment(keyword)) - isEndOf(keyword, " interface ");
        if (endsUnit(keyword)) {
            open->end = endOfStatement(statement) + 1;
            open = (Unit *)open->host;
        }
    }
}

static const Outline *outlineOf(const Source *source)
{
    static VECTOR(Outline) outlines;
    FOR_EACH (outline, outlines)
        if (outline->source == source)
            return outline;
    Outline *outline = PUSH(outlines);
    *outline = (Outline){.source = source};
    outlineUnits(outline);
    return outline;
}

const Unit *unitAround(const Source *source, const Token *token)
{
    const Unit *found = NULL;
    const Outline *outline = outlineOf(source);
    FOR_EACH (unit, outline->units)
        if ((*unit)->begin <= token && token < (*unit)->end)
            found = *unit;
    return found;
}

const Unit *findUnitNamed(const Source *source, const char *name, const Unit *previous)
{
    const Outline *outline = outlineOf(source);
    FOR_EACH (unit, outline->units)
        if ((!previous || (*unit)->begin > previous->begin) && (*unit)->name && isToken((*unit)->name, name))
            return *unit;
    return NULL;
}

static void setDimensions(Declaration *declaration, const Token *bracket)
{
    if (!isToken(bracket, "(") || !bracket->partner)
        return;
    declaration->dimensions = bracket;
    declaration->hasDescriptor |= isOneOf(bracket->partner - 1, " : . ");
}

static void applyAttribute(Declaration *declaration, const Token *word)
{
    declaration->isAllocatable |= isToken(word, "allocatable");
    declaration->isPointer |= isToken(word, "pointer");
    declaration->isTarget |= isToken(word, "target");
    declaration->hasDescriptor |= isOneOf(word, " allocatable pointer class ");
    declaration->isAggregate |= isOneOf(word, " type class character ");
    declaration->common = isToken(word, "common") ? word : declaration->common;
    declaration->isConstant |= isToken(word, "parameter");
    if (isToken(word, "dimension"))
        setDimensions(declaration, word + 1);
}

bool isDeclaration(const Token *statement)
{
    const Token *keyword = keywordOf(statement);
    return isOneOf(keyword, " integer real double doubleprecision complex logical character type class dimension "
                            "allocatable pointer common target ") &&
           !isAssignment(keyword) && (!isOneOf(keyword, " type class ") || isToken(keyword + 1, "("));
}

/* One name may be declared by several statements, as in `real a` and `dimension a(9)`. */
static void readDeclaration(Declaration *declaration, const Token *keyword, const char *name)
{
    const Token *end = endOfStatement(keyword);
    const Token *colons = findToken(keyword, end, "::");
    const Token *entities = colons < end ? colons + 1 : keyword + 1;
    const Token *entity = findToken(entities, end, name);
    while (entity < end && colons < end && !isOneOf(entity - 1, " :: , ")) /* it is part of an initial value */
        entity = findToken(entity + 1, end, name);
    if (entity == end)
        return;
    declaration->name = declaration->name ? declaration->name : entity;
    for (const Token *word = keyword; word < entities; word = skipToken(word))
        applyAttribute(declaration, word);
    setDimensions(declaration, entity + 1);
}

bool endsTypeDefinition(const Token *keyword)
{
    return isEndOf(keyword, " type ");
}

bool beginsTypeDefinition(const Token *keyword)
{
    return isToken(keyword, "type") && !isOneOf(keyword + 1, " ( is ") && !isAssignment(keyword);
}

Declaration findDeclaration(const Source *source, const Unit *unit, const char *name)
{
    Declaration declaration = {0};
    for (; unit && !declaration.name; unit = unit->host) {
        declaration.unit = unit;
        bool isInType = false;
        FOR_EACH_STATEMENT (statement, unit->name ? endOfStatement(unit->begin) + 1 : unit->begin, unit->end) {
            const Token *keyword = keywordOf(statement);
            isInType = beginsTypeDefinition(keyword) || (isInType && !endsTypeDefinition(keyword));
            if (!isInType && isToken(keyword, "contains"))
                break;
            const Token *end = endOfStatement(keyword);
            if (!isInType && isDeclaration(statement) && findToken(keyword, end, name) < end &&
                unitAround(source, statement) == unit)
                readDeclaration(&declaration, keyword, name);
        }
    }
    return declaration;
}

static bool beginsLoop(const Token *keyword)
{
    return isToken(keyword, "do") && !isAssignment(keyword);
}

const Token *lastStatementOfLoop(const Source *source, const Token *statement)
{
    const Token *keyword = keywordOf(statement);
    if (!beginsLoop(keyword))
        return NULL;
    const Token *label = isLabel(keyword + 1) ? keyword + 1 : NULL;
    FOR_EACH_STATEMENT (inner, endOfStatement(statement) + 1, source->end) {
        if (beginsLoop(keywordOf(inner)))
            inner = lastStatementOfLoop(source, inner);
        else if (!label && isEndOf(keywordOf(inner), " do "))
            return inner;
        if (!inner || endsUnit(keywordOf(inner)))
            return NULL;
        if (label && isToken(inner, label->text))
            return inner;
    }
    return NULL;
}

/* The name of the offloading construct with a region that these words begin, or null. */
static const char *regionNamed(const Token *directive, const Token *word)
{
    if (isOpenAccDirective(directive))
        return isOneOf(word, " parallel kernels serial data host_data ") ? word->text : NULL;
    if (!isOpenMpDirective(directive) || !isToken(word, "target") || isOneOf(word + 1, " enter exit update "))
        return NULL;
    return isToken(word + 1, "data") ? "target data" : "target";
}

static bool isRegionNamed(const Token *directive, const Token *word, const char *name)
{
    return regionNamed(directive, word) && strcmp(regionNamed(directive, word), name) == 0;
}

static bool endsRegion(const Token *statement, const char *name)
{
    return isToken(statement + 1, "end") && isRegionNamed(statement, statement + 2, name);
}

/* A source may have both languages' directives for one loop. */
static const Token *lastStatementOfLoopRegion(const Source *source, const Token *directive, const char *name)
{
    const Token *loop = directive;
    while (isToken(loop, DIRECTIVE_TOKEN))
        loop = endOfStatement(loop) + 1;
    const Token *last = lastStatementOfLoop(source, loop);
    for (const Token *next = last ? endOfStatement(last) + 1 : NULL;
         next && isToken(next, DIRECTIVE_TOKEN) && isToken(next + 1, "end"); next = endOfStatement(next) + 1) {
        if (isOpenAccDirective(next) == isOpenAccDirective(directive))
            return endsRegion(next, name) ? next : last;
    }
    return last;
}

const Token *lastStatementOfRegion(const Source *source, const Token *directive)
{
    const char *name = regionNamed(directive, directive + 1);
    if (!name)
        return NULL;
    const Token *end = endOfStatement(directive);
    for (const Token *word = directive; word < end; word = skipToken(word))
        if (isOneOf(word, " do loop distribute simd "))
            return lastStatementOfLoopRegion(source, directive, name);
    int depth = 1;
    FOR_EACH_STATEMENT (statement, end + 1, source->end) {
        depth += strstr(name, "data") && isRegionNamed(statement, statement + 1, name);
        depth -= endsRegion(statement, name);
        if (depth == 0)
            return statement;
    }
    return NULL;
}

static bool beginsBlock(const Token *keyword)
{
    if (isAssignment(keyword))
        return false;
    if (isOneOf(keyword, " where forall "))
        return isToken(skipToken(keyword + 1), END_TOKEN);
    if (isToken(keyword, "if"))
        return isToken(skipToken(keyword + 1), "then");
    return isOneOf(keyword, " select selectcase selecttype block associate critical ");
}

const Token *lastStatementOf(const Source *source, const Token *statement)
{
    const Token *last = isToken(statement, DIRECTIVE_TOKEN) ? lastStatementOfRegion(source, statement)
                                                            : lastStatementOfLoop(source, statement);
    if (last || !beginsBlock(keywordOf(statement)))
        return last ? last : statement;
    int depth = 0;
    FOR_EACH_STATEMENT (inner, statement, source->end) {
        depth += beginsBlock(keywordOf(inner));
        depth -= isEndOf(keywordOf(inner), " if where forall select block associate critical ");
        if (depth == 0)
            return inner;
    }
    return statement;
}
