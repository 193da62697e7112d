/* flang gives such an item only a position, which for many is that of some earlier statement. But it lists the
 * variables in an order that follows from the source: by the expression that first uses each, and within one expression
 * by their first mention in the procedure. Those with static storage are known by their symbols. The others are paired
 * with the region's variables in that order, and only if the two lists agree in length. */
#include "tools/implicit.h"

#include "support/elf.h"
#include "tools/fortran.h"
#include "tools/text.h"
#include "tools/wording.h"

typedef struct {
    const char *name;
    Declaration declaration;
    size_t expression; /* the number of the one that first uses it */
    const Token *firstMention;
    bool isListed;     /* in a clause, so that it has its name */
    bool hasUsedParts; /* components or elements */
    size_t position;   /* among the clues' variables, from one; zero until it is paired */
} Candidate;

typedef struct {
    const Source *source;
    const Unit *unit;
    const Token *begin;
    const Token *end;
    const ItemClues *clues;
    size_t expressionCount;
    VECTOR(Candidate) candidates;
} Region;

static Candidate *findCandidate(const Region *region, const char *name)
{
    FOR_EACH (candidate, region->candidates)
        if (strcmp(candidate->name, name) == 0)
            return candidate;
    return NULL;
}

static Candidate *noteUse(Region *region, const Token *name)
{
    Candidate *candidate = findCandidate(region, name->text);
    if (candidate)
        return candidate;
    const Token *mention = region->unit->begin;
    while (!isToken(mention, name->text) || isToken(mention - 1, "%"))
        mention++;
    candidate = PUSH(region->candidates);
    *candidate = (Candidate){.name = name->text,
                             .declaration = findDeclaration(region->source, region->unit, name->text),
                             .expression = region->expressionCount,
                             .firstMention = mention};
    return candidate;
}

static bool isVariable(const Token *token)
{
    return isIdentifier(token) && !isToken(token - 1, "%");
}

static void readExpression(Region *region, const Token *begin, const Token *end)
{
    region->expressionCount++;
    for (const Token *token = begin; token < end; token++)
        if (isVariable(token))
            noteUse(region, token)->hasUsedParts |= isOneOf(token + 1, " % ( ");
}

static void readExpressions(Region *region, const Token *begin, const Token *end)
{
    const Token *first = begin;
    for (const Token *token = begin; token < end; token = skipToken(token)) {
        bool hasKeyword = token > begin && (isOneOf(token - 1, " if elseif where while case concurrent ") ||
                                            (token > begin + 1 && isToken(token - 2, "call")));
        if (hasKeyword && token->partner > token) {
            readExpressions(region, token + 1, token->partner);
            first = token->partner + 1;
        } else if (isOneOf(token, " = => , ")) {
            readExpression(region, first, token);
            first = token + 1;
        }
    }
    readExpression(region, first, end);
}

static void readClause(Region *region, const Token *clause, bool isOfTarget)
{
    const Token *end = clause[1].partner;
    const Token *colon = findToken(clause + 2, end, ":");
    bool isPlainTarget = isOfTarget && !isOneOf(region->begin + 2, " teams parallel simd loop ");
    bool lists = isOfTarget && (isOneOf(clause, " map reduction is_device_ptr has_device_addr ") ||
                                (isPlainTarget && isOneOf(clause, " private ")));
    for (const Token *token = colon < end ? colon + 1 : clause + 2; token < end; token = skipToken(token)) {
        if (!isVariable(token))
            continue;
        region->expressionCount++;
        noteUse(region, token)->isListed |= lists;
    }
}

static void readRegion(Region *region)
{
    FOR_EACH_STATEMENT (statement, region->begin, region->end) {
        const Token *end = endOfStatement(statement);
        if (!isToken(statement, DIRECTIVE_TOKEN)) {
            readExpressions(region, keywordOf(statement), end);
            continue;
        }
        for (const Token *word = statement + 1; isOpenMpDirective(statement) && word < end; word = skipToken(word))
            if (word[1].partner > word + 1)
                readClause(region, word, statement == region->begin);
    }
}

static int compareCandidates(const void *left, const void *right)
{
    const Candidate *first = left, *second = right;
    int order = compareAddresses(first->expression, second->expression);
    return order ? order : compareAddresses((uintptr_t)first->firstMention, (uintptr_t)second->firstMention);
}

/* A dummy argument may stand for a static variable of any name, so a procedure's own variables are left alone. */
static void pairBySymbol(void *context, const ElfSymbol *symbol)
{
    Region *region = context;
    for (size_t at = 0; symbol->type == STT_OBJECT && at < region->clues->variableCount; at++) {
        if (!symbol->address || region->clues->variables[at].staticOffset != symbol->address)
            continue;
        Candidate *candidate = findCandidate(region, wordItem(symbol->name, true));
        if (candidate && !candidate->position &&
            (!candidate->declaration.name || candidate->declaration.unit->kind != UNIT_PROCEDURE))
            candidate->position = at + 1;
    }
}

static Candidate *candidateAt(const Region *region, size_t position)
{
    FOR_EACH (candidate, region->candidates)
        if (candidate->position == position)
            return candidate;
    return NULL;
}

typedef enum { WHOLE = 0x1, IN_PARTS = 0x2 } Form;

static bool isAssociateName(const Region *region, const char *name)
{
    FOR_EACH_STATEMENT (statement, region->unit->begin, region->begin) {
        const Token *keyword = keywordOf(statement);
        if (!isToken(keyword, "associate") || !keyword[1].partner ||
            lastStatementOf(region->source, statement) < region->begin)
            continue;
        for (const Token *token = keyword + 2; token < keyword[1].partner; token = skipToken(token))
            if (isToken(token, name) && isToken(token + 1, "=>"))
                return true;
    }
    return false;
}

/* How flang passes it, if at all. Whether a derived type comes in parts depends on its components. */
static unsigned formsOf(const Region *region, const Candidate *candidate)
{
    const Declaration *declaration = &candidate->declaration;
    bool isInside = declaration->name >= region->begin && declaration->name < region->end;
    if (candidate->position || candidate->isListed)
        return 0;
    if (isAssociateName(region, candidate->name))
        return candidate->hasUsedParts ? WHOLE | IN_PARTS : 0;
    if (!declaration->name || isInside || declaration->isConstant)
        return 0;
    if (declaration->hasDescriptor)
        return IN_PARTS;
    if (candidate->hasUsedParts && declaration->isAggregate)
        return WHOLE | IN_PARTS;
    return declaration->dimensions || declaration->isAggregate ? WHOLE : 0;
}

static Form formAt(const Region *region, size_t position)
{
    return region->clues->variables[position - 1].hasParts ? IN_PARTS : WHOLE;
}

/* Pairs the variables and the items that have one of these forms, if they agree one for one. */
static void pairInOrder(Region *region, unsigned forms)
{
    size_t *positions = allocZeroed(region->candidates.count + 1, sizeof *positions);
    size_t next = 0, count = region->clues->variableCount;
    bool agrees = true;
    for (size_t at = 0; agrees && at <= region->candidates.count; at++) {
        bool isPastEnd = at == region->candidates.count;
        unsigned possible = isPastEnd ? 0 : formsOf(region, &region->candidates.at[at]);
        if (!isPastEnd && !(possible & forms))
            continue;
        do
            next++;
        while (next <= count && (candidateAt(region, next) || !(formAt(region, next) & forms)));
        positions[at] = next;
        agrees = isPastEnd ? next > count : next <= count && (formAt(region, next) & possible);
    }
    for (size_t at = 0; agrees && at < region->candidates.count; at++)
        if (positions[at])
            region->candidates.at[at].position = positions[at];
    free(positions);
}

/* Where flang does give the position of the declaration, that settles it. */
static const Candidate *findByPosition(const Region *region, SourcePlace given)
{
    const Source *source = readSource(keepText("%.*s", SPAN_ARGUMENTS(given.file)));
    const Token *token = source && source->isFortran ? tokenFrom(source, given.line, given.column) : NULL;
    if (!token || token->line != given.line || token->column != given.column ||
        findDeclaration(source, unitAround(source, token), token->text).name != token)
        return NULL;
    return findCandidate(region, token->text);
}

static ItemName nameOf(const Region *region, const char *name)
{
    const Token *declared = findDeclaration(region->source, region->unit, withoutSection(name)).name;
    return (ItemName){name, NULL, declared ? region->source->path : NULL, declared ? declared->line : 0, true};
}

ItemName findImplicitName(SourcePlace given, const ItemClues *clues, const Directive *directive)
{
    ItemName name = {.isFortran = true};
    if (*clues->variableName)
        name.item = wordItem(keepText("%.*s", CLUE_NAME_SIZE, clues->variableName), true);
    Place place = findDirective(directive);
    Region region = {.source = readSource(place.file), .clues = clues};
    if (!region.source || !region.source->isFortran || clues->variableCount > CLUE_VARIABLE_LIMIT)
        return name;
    region.begin = statementOf(tokenFrom(region.source, place.line, 0));
    region.unit = unitAround(region.source, region.begin);
    if (name.item)
        return nameOf(&region, name.item);
    const Token *last = lastStatementOfRegion(region.source, region.begin);
    if (!last || !region.unit || !clues->position)
        return name;
    region.end = endOfStatement(last);
    readRegion(&region);
    if (region.candidates.count)
        qsort(region.candidates.at, region.candidates.count, sizeof(Candidate), compareCandidates);
    if (directive->modulePath)
        forEachSymbolInFile(directive->modulePath, pairBySymbol, &region);
    pairInOrder(&region, WHOLE | IN_PARTS);
    pairInOrder(&region, IN_PARTS);
    pairInOrder(&region, WHOLE);
    const Candidate *found = findByPosition(&region, given);
    found = found ? found : candidateAt(&region, clues->position);
    if (found)
        name = nameOf(&region, found->name);
    free(region.candidates.at);
    return name;
}
