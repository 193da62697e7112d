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

static void readClause(Pragma *pragma, const Token *clause)
{
    const Token *end = clause[1].partner;
    const Token *colon = findToken(clause + 2, end, ":");
    const Token *list = colon < end ? colon + 1 : clause + 2;
    ListedItem item = {.clause = clause, .isChangeable = isOneOf(clause, " map to from ")};
    const Token *type = isToken(clause, "map") && colon < end ? colon - 1 : clause;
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

/* To list one member would end the implicit mapping of the others, and `defaultmap` may have changed the type. */
static void addImplicitItem(Pragma *pragma, const Token *begin, const Token *end)
{
    bool isChangeable = end == begin + 1 && !findClause(pragma, "defaultmap");
    ListedItem item = {begin, end, NULL, NULL, isChangeable, {.to = COPY_IF_ABSENT, .from = COPY_IF_ABSENT}};
    item.variable = variableOf(pragma, &item);
    if (!namesVariable(pragma, item.variable))
        *PUSH(pragma->items) = item;
}

/* Every name in the region is taken, since only those that a flow has will ever be asked for. */
static void readImplicitItems(Pragma *pragma)
{
    for (const Token *token = pragma->end + 1; token <= pragma->lastOfRegion; token++) {
        if (!beginsDesignator(pragma->source, token))
            continue;
        const Token *end = token + 1;
        while (isSelector(pragma->source, end) && isIdentifier(end + 1))
            end += 2;
        addImplicitItem(pragma, token, end);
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
    if (!isOpenMpDirective(token) || !isToken(token + 1, "target"))
        return NULL;
    Pragma **known = (Pragma **)keptValue("pragma %p", (const void *)token);
    if (*known)
        return *known;
    Pragma *pragma = *known = KEEP_NEW(Pragma);
    *pragma = (Pragma){.source = source, .kind = kindOf(token + 2), .begin = token, .end = endOfStatement(token)};
    pragma->lastOfRegion =
        source->isFortran ? endOfStatement(lastStatementOf(source, token)) : afterStatement(token) - 1;
    for (const Token *word = token + 2; word < pragma->end; word = skipToken(word))
        if (word[1].partner > word && isOneOf(word, " map to from firstprivate reduction "))
            readClause(pragma, word);
    if (pragma->kind == PRAGMA_TARGET)
        readImplicitItems(pragma);
    pragma->hasConditionalLines = findPreprocessorLine(source, token->line, pragma->end->line, CONDITIONALS);
    return pragma;
}

const Pragma *pragmaOfRow(Row *row)
{
    if (row->hasReadPragma)
        return row->pragma;
    const Source *source = readSource(row->place.file);
    const Token *token = source ? tokenFrom(source, row->place.line, 0) : NULL;
    if (token && token->line == row->place.line)
        row->pragma = readPragma(source, token);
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

const char *sentinelOf(const Source *source)
{
    return source->isFortran ? "!$omp" : "#pragma omp";
}

const Change *changeOf(const ListedItem *item, const Changes *changes)
{
    const Change *found = NULL;
    FOR_EACH (change, *changes)
        found = change->item == item ? change : found;
    return found;
}

void addClauseHeads(Texts *heads, PragmaKind kind, Motion motion)
{
    if (motion.isRemoved)
        return;
    if (motion.to == motion.from) {
        const char *bare = kind == PRAGMA_EXIT ? "map(release: " : "map(alloc: ";
        addText(heads, motion.to == COPY_ALWAYS ? "map(always, tofrom: " : motion.to ? "map(tofrom: " : bare);
        return;
    }
    if (motion.to)
        addText(heads, motion.to == COPY_ALWAYS ? "map(always, to: " : "map(to: ");
    if (motion.from)
        addText(heads, motion.from == COPY_ALWAYS ? "map(always, from: " : "map(from: ");
}

/* Adds to `list` the changed items that now belong in a clause with that head. */
static void addChangedItems(Texts *list, const Pragma *pragma, const Changes *changes, const char *head)
{
    FOR_EACH (item, pragma->items) {
        const Change *change = changeOf(item, changes);
        Texts heads = {0};
        if (change)
            addClauseHeads(&heads, pragma->kind, change->motion);
        if (hasText(&heads, head))
            addText(list, spellTokens(item->begin, item->end));
        free((void *)heads.at);
    }
}

/* The clause without its changed items. Empty if it has no others. */
static const char *rewriteClause(const Pragma *pragma, const Token *clause, const Changes *changes)
{
    Texts kept = {0};
    const Token *list = NULL;
    FOR_EACH (item, pragma->items) {
        list = item->clause == clause && !list ? item->begin : list;
        if (item->clause == clause && !changeOf(item, changes))
            addText(&kept, spellTokens(item->begin, item->end));
    }
    const char *text = "";
    if (!list)
        text = spellTokens(clause, clause[1].partner > clause ? clause[1].partner + 1 : clause + 1);
    else if (kept.count)
        text = keepText("%s%s%s)", spellTokens(clause, list), list->followsSpace ? " " : "", joinTexts(&kept, ", "));
    free((void *)kept.at);
    return text;
}

const char *rewritePragma(const Pragma *pragma, const Changes *changes)
{
    const char *text = sentinelOf(pragma->source);
    bool isNeeded = pragma->kind == PRAGMA_TARGET;
    for (const Token *word = pragma->begin + 1; word < pragma->end; word = skipToken(word)) {
        const char *clause = isIdentifier(word) ? rewriteClause(pragma, word, changes) : "";
        isNeeded |= *clause && isOneOf(word, " map to from use_device_ptr use_device_addr ");
        text = *clause ? keepText("%s %s", text, clause) : text;
    }
    Texts heads = {0};
    FOR_EACH (item, pragma->items)
        if (changeOf(item, changes))
            addClauseHeads(&heads, pragma->kind, changeOf(item, changes)->motion);
    FOR_EACH (head, heads) {
        Texts list = {0};
        addChangedItems(&list, pragma, changes, *head);
        text = keepText("%s %s%s)", text, *head, joinTexts(&list, ", "));
        free((void *)list.at);
    }
    free((void *)heads.at);
    return isNeeded || heads.count ? text : "";
}
