#include "report/advice/clauses.h"

#include "report/advice/csyntax.h"
#include "tools/fortran.h"
#include "tools/wording.h"

static bool isSelector(const Source *source, const Token *token)
{
    return isOneOf(token, source->isFortran ? " % " : " . -> :: ");
}

bool beginsDesignator(const Source *source, const Token *token)
{
    bool isKeyword = source->isFortran && isOneOf(token - 1, " ( , ") && isToken(token + 1, "=");
    bool isOfGlobalScope = isToken(token - 1, "::") && (!isIdentifier(token - 2) || isToken(token - 2, "return"));
    return isIdentifier(token) && (!isSelector(source, token - 1) || isOfGlobalScope) && !isKeyword;
}

const Token *afterDesignator(const Source *source, const Token *first)
{
    const Token *token = first + 1;
    for (;;) {
        if (isToken(token, source->isFortran ? "(" : "[") && token->partner)
            token = token->partner + 1;
        else if (isSelector(source, token) && isIdentifier(token + 1))
            token += 2;
        else
            return token;
    }
}

/* Without spaces, and without the `this->` that clang adds. */
static const char *plainName(const char *name, bool isFortran)
{
    char *plain = copyText(isFortran ? inLowerCase(name) : name);
    char *end = plain;
    for (const char *at = plain; *at; at++) {
        if (strncmp(at, "this->", strlen("this->")) == 0)
            at += strlen("this->");
        if (*at && *at != ' ')
            *end++ = *at;
        at -= !*at;
    }
    const char *kept = keepText("%.*s", (int)(end - plain), plain);
    free(plain);
    return kept;
}

static const char *variableOf(const Pragma *pragma, const ListedItem *item)
{
    return withoutSection(plainName(spellTokens(item->begin, item->end), pragma->source->isFortran));
}

#define ACC_COPY " copy pcopy present_or_copy "
#define ACC_COPYIN " copyin pcopyin present_or_copyin "
#define ACC_COPYOUT " copyout pcopyout present_or_copyout "
#define ACC_WITHOUT_COPIES " create pcreate present_or_create delete "
#define ACC_UPDATES " self host device "

bool listsItems(const Pragma *pragma, const Token *word)
{
    if (word[1].partner <= word)
        return false;
    if (!pragma->isOpenAcc)
        return isOneOf(word, " map to from firstprivate reduction ");
    return isOneOf(word, pragma->kind == PRAGMA_UPDATE ? ACC_UPDATES
                                                       : ACC_COPY ACC_COPYIN ACC_COPYOUT ACC_WITHOUT_COPIES
                             " present no_create deviceptr attach detach firstprivate reduction ");
}

/* These two give what the items of a clause have in common. Any modifiers end at `list`. */
static ListedItem readOpenMpClause(const Pragma *pragma, const Token *clause, const Token *list)
{
    ListedItem item = {.clause = clause, .isChangeable = isOneOf(clause, " map to from ")};
    const Token *type = isToken(clause, "map") && list > clause + 2 ? list - 2 : clause;
    bool isAlways = pragma->kind == PRAGMA_UPDATE;
    for (const Token *modifier = clause + 2; modifier < list; modifier = skipToken(modifier)) {
        isAlways |= isToken(modifier, "always");
        item.isChangeable &= modifier == type || isOneOf(modifier, " always , : ");
    }
    Copying copying = isAlways ? COPY_ALWAYS : COPY_IF_ABSENT;
    bool isBoth = isOneOf(type, " tofrom map always ");
    item.motion.to = (isBoth && pragma->kind != PRAGMA_EXIT) || isToken(type, "to") ? copying : COPY_NEVER;
    item.motion.from = (isBoth && pragma->kind != PRAGMA_ENTER) || isToken(type, "from") ? copying : COPY_NEVER;
    item.motion.isDeleted = isToken(type, "delete");
    return item;
}

static ListedItem readOpenAccClause(const Pragma *pragma, const Token *clause, const Token *list)
{
    Copying copying = pragma->kind == PRAGMA_UPDATE ? COPY_ALWAYS : COPY_IF_ABSENT;
    bool isPlain = isOneOf(clause, ACC_COPY ACC_COPYIN ACC_COPYOUT ACC_WITHOUT_COPIES ACC_UPDATES);
    return (ListedItem){.clause = clause,
                        .isChangeable = isPlain && list == clause + 2,
                        .motion = {.to = isOneOf(clause, ACC_COPY ACC_COPYIN " device ") ? copying : COPY_NEVER,
                                   .from = isOneOf(clause, ACC_COPY ACC_COPYOUT " self host ") ? copying : COPY_NEVER,
                                   .isDeleted = findClause(pragma, "finalize")}};
}

static void readClause(Pragma *pragma, const Token *clause)
{
    const Token *end = clause[1].partner;
    const Token *colon = findToken(clause + 2, end, ":");
    const Token *list = colon < end ? colon + 1 : clause + 2;
    ListedItem item = (pragma->isOpenAcc ? readOpenAccClause : readOpenMpClause)(pragma, clause, list);
    for (item.begin = list; item.begin < end; item.begin = item.end + 1) {
        item.end = findToken(item.begin, end, ",");
        item.variable = variableOf(pragma, &item);
        *PUSH(pragma->items) = item;
    }
}

static bool namesVariable(const Pragma *pragma, const char *variable)
{
    FOR_EACH (item, pragma->items)
        if (isSameText(item->variable, variable))
            return true;
    return false;
}

static bool listsCommonBlock(const Pragma *pragma)
{
    FOR_EACH (item, pragma->items)
        if (isToken(item->begin, "/"))
            return true;
    return false;
}

/* To list one member would end the implicit mapping of the others, and `defaultmap` may have changed the type. */
static void addImplicitItem(Pragma *pragma, const Token *begin, const Token *end)
{
    bool isChangeable = end == begin + 1 && !findClause(pragma, "defaultmap") && !listsCommonBlock(pragma);
    ListedItem item = {begin, end, NULL, NULL, isChangeable, {.to = COPY_IF_ABSENT, .from = COPY_IF_ABSENT}, false};
    item.variable = variableOf(pragma, &item);
    if (!namesVariable(pragma, item.variable))
        *PUSH(pragma->items) = item;
}

static const Token *afterMembers(const Source *source, const Token *first)
{
    const Token *end = first + 1;
    while (isSelector(source, end) && isIdentifier(end + 1))
        end += 2;
    return end;
}

static void findAssignedItems(Pragma *pragma)
{
    const Source *source = pragma->source;
    for (const Token *token = pragma->end + 1; token <= pragma->lastOfRegion; token++) {
        if (!beginsDesignator(source, token) || !isAssignmentOperator(afterDesignator(source, token)) ||
            (source->isFortran && !isToken(afterDesignator(source, token), "=")))
            continue;
        const char *variable = plainName(spellTokens(token, afterMembers(source, token)), source->isFortran);
        FOR_EACH (item, pragma->items)
            item->isAssigned |= isSameText(item->variable, variable) || isToken(token, item->variable);
    }
}

/* Every name in the region is taken, since only those that a flow has will ever be asked for. */
static void readImplicitItems(Pragma *pragma)
{
    for (const Token *token = pragma->end + 1; token <= pragma->lastOfRegion; token++) {
        if (beginsDesignator(pragma->source, token))
            addImplicitItem(pragma, token, afterMembers(pragma->source, token));
    }
}

static PragmaKind kindOf(const Token *word)
{
    static const char *const words[] = {"", "data", "enter", "exit", "update"};
    for (PragmaKind kind = PRAGMA_DATA; kind <= PRAGMA_UPDATE; kind++)
        if (isToken(word, words[kind]))
            return kind;
    return PRAGMA_TARGET;
}

const Pragma *readPragma(const Source *source, const Token *token)
{
    bool isOpenAcc = isOpenAccDirective(token);
    if (!isToken(token, DIRECTIVE_TOKEN) ||
        !isOneOf(token + 1, isOpenAcc ? " parallel kernels serial data enter exit update " : " target "))
        return NULL;
    Pragma **known = (Pragma **)keptValue("pragma %p", (const void *)token);
    if (*known)
        return *known;
    Pragma *pragma = *known = KEEP_NEW(Pragma);
    *pragma = (Pragma){.source = source,
                       .kind = kindOf(token + (isOpenAcc ? 1 : 2)),
                       .isOpenAcc = isOpenAcc,
                       .begin = token,
                       .end = endOfStatement(token)};
    pragma->lastOfRegion =
        source->isFortran ? endOfStatement(lastStatementOf(source, token)) : afterStatement(token) - 1;
    for (const Token *word = token + 2; word < pragma->end; word = skipToken(word)) {
        pragma->hasMacroClauses |= findMacro(source, word->text) != NULL;
        if (listsItems(pragma, word))
            readClause(pragma, word);
    }
    FOR_EACH (item, pragma->items)
        pragma->hasMacroClauses |= findMacro(source, item->begin->text) != NULL;
    if (pragma->kind == PRAGMA_TARGET && !pragma->hasMacroClauses)
        readImplicitItems(pragma);
    findAssignedItems(pragma);
    pragma->hasConditionalLines = findPreprocessorLine(source, token->line, pragma->end->line, CONDITIONALS);
    return pragma;
}

const Pragma *pragmaOfRow(Row *row)
{
    if (row->hasReadPragma)
        return row->pragma;
    const Source *source = readSource(row->place.file);
    const Token *token = source ? tokenFrom(source, row->place.line, 0) : NULL;
    /* gfortran may give a continued directive its last line. */
    const Token *first = token && source->isFortran && row->record->isFromGcc ? statementOf(token) : token;
    if (token && token->line == row->place.line && isOpenAccDirective(first) == row->record->isOpenAcc)
        row->pragma = readPragma(source, first);
    row->hasReadPragma = true;
    return row->pragma;
}

static const ListedItem *searchItem(const Pragma *pragma, const Flow *flow)
{
    if (!pragma || !flow->name.item)
        return NULL;
    bool isFortran = pragma->source->isFortran;
    const char *variable = plainName(flow->name.variable, isFortran);
    const ListedItem *found = NULL;
    size_t count = 0;
    FOR_EACH (item, pragma->items) {
        if (!isSameText(item->variable, variable))
            continue;
        /* Of several sections of a variable, the compiler's text tells which. It has no macros, so it may not. */
        if (isSameText(plainName(spellTokens(item->begin, item->end), isFortran),
                       plainName(flow->name.item, isFortran)))
            return item;
        found = item;
        count++;
    }
    return count == 1 ? found : NULL;
}

const ListedItem *itemOfFlow(Flow *flow)
{
    if (!flow->hasSearchedItem)
        flow->item = searchItem(pragmaOfRow(flow->row), flow);
    flow->hasSearchedItem = true;
    return flow->item;
}

const Token *findClause(const Pragma *pragma, const char *name)
{
    const Token *found = findToken(pragma->begin, pragma->end, name);
    return found < pragma->end ? found : NULL;
}
