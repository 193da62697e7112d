#include "report/advice/obstacles.h"

#include "report/advice/csyntax.h"
#include "tools/fortran.h"

#include <ctype.h>

const Token *afterAnyStatement(const Source *source, const Token *statement)
{
    return source->isFortran ? endOfStatement(lastStatementOf(source, statement)) + 1 : afterStatement(statement);
}

bool beginsLoop(const Source *source, const Token *token)
{
    if (source->isFortran)
        return token == statementOf(token) && lastStatementOfLoop(source, token);
    /* The `for` of a directive, and the `while` that ends a `do`, begin none. */
    bool hasHead = isToken(token + 1, "(") && !isToken(skipToken(token + 1), ";");
    return isToken(token, "do") || (isOneOf(token, " for while ") && hasHead);
}

static bool declaresLabel(const Enclosure *enclosure, const Token *name)
{
    for (const Token *token = enclosure->begin; token < enclosure->end; token++)
        if (isToken(token, name->text) && isToken(token + 1, ":") && token == statementOf(token))
            return true;
    return false;
}

/* The label to which the token sends the program, or null. */
static const Token *labelAfter(const Source *source, const Token *token)
{
    if (!source->isFortran)
        return isToken(token, "goto") ? token + 1 : NULL;
    const Token *label = isToken(token, "goto")                             ? token + 1
                         : isToken(token, "go") && isToken(token + 1, "to") ? token + 2
                                                                            : NULL;
    if (isOneOf(token, " end err eor ") && isOneOf(token - 1, " ( , ") && isToken(token + 1, "="))
        label = token + 2;
    const Token *keyword = isOneOf(token, " ) , ") ? keywordOf(statementOf(token)) : NULL;
    const Token *firstOfThree = keyword && isToken(keyword, "if") ? skipToken(keyword + 1) : NULL;
    if (firstOfThree && isdigit((unsigned char)*firstOfThree->text) && token + 1 >= firstOfThree)
        return token + 1; /* of an arithmetic `if` */
    bool isAlternateReturn =
        isToken(token, "*") && isOneOf(token - 1, " ( , ") && isdigit((unsigned char)*token[1].text);
    return isAlternateReturn ? token + 1 : label;
}

static bool holdsLabel(const Enclosure *enclosure, const Token *label)
{
    bool isFortran = enclosure->source->isFortran;
    for (const Token *token = enclosure->begin; token < enclosure->end; token++)
        if (isToken(token, label->text) &&
            (isFortran ? token == statementOf(token) : isToken(token + 1, ":") && isOneOf(token - 1, " ; { } ")))
            return true;
    return false;
}

static bool isJumpingMacro(const Source *source, const Token *name, int depth)
{
    const Token *definition = depth <= MACRO_DEPTH_LIMIT && isIdentifier(name) ? findMacro(source, name->text) : NULL;
    for (const Token *token = definition; token && *token->text && !isToken(token, END_TOKEN); token++)
        if (token > definition && (isOneOf(token, " return goto throw ") || isJumpingMacro(source, token, depth + 1)))
            return true;
    return false;
}

static Enclosure functionHolding(const Source *source, const Token *token)
{
    const Unit *unit = source->isFortran ? unitAround(source, token) : NULL;
    const Token *body = unit ? NULL : functionAround(source, token)->body;
    return (Enclosure){.source = source, .begin = unit ? unit->begin : body, .end = unit ? unit->end : body->partner};
}

bool liesInHiddenLoop(const Source *source, const Token *token)
{
    Enclosure function = functionHolding(source, token);
    for (const Token *head = function.begin; !source->isFortran && head < token; head++)
        if (isIdentifier(head) && isToken(head + 1, "(") && isToken(skipToken(head + 1), "{") &&
            !isOneOf(head, " if constexpr for while switch catch ") && token < afterStatement(head))
            return true;
    for (const Token *later = token; later < function.end; later++) {
        const Token *label = labelAfter(source, later);
        if (label && holdsLabel(&(Enclosure){.source = source, .begin = function.begin, .end = token}, label))
            return true;
    }
    return false;
}

bool isConditionalInC(const Token *begin, const Token *token)
{
    for (const Token *before = begin; before < token; before++)
        if (isToken(before, "return") || (isOneOf(before, " if switch ") && isToken(before + 1, "(") &&
                                          skipToken(before + 1) <= token && token < afterStatement(before)))
            return true;
    return false;
}

bool followsRunningTask(const Enclosure *enclosure)
{
    bool isRunning = false;
    for (const Token *token = functionHolding(enclosure->source, enclosure->begin).begin; token < enclosure->begin;
         token++) {
        if (!isOpenMpDirective(token))
            continue;
        const Token *end = endOfStatement(token);
        isRunning |= findToken(token, end, "depend") < end;
        isRunning &= !(isOneOf(token + 1, " taskwait barrier ") && token + 2 == end);
    }
    return isRunning;
}

/* Then the program's other builds would get only a part of the fix, and this one perhaps none. */
static bool straddlesConditional(const Enclosure *enclosure)
{
    int depth = 0;
    for (const Token *line = enclosure->begin;
         (line = findPreprocessorLine(enclosure->source, line->line, enclosure->end[-1].line, CONDITIONALS));) {
        if (depth == 0 && isOneOf(line + 1, " elif else endif "))
            return true;
        depth += isOneOf(line + 1, " if ifdef ifndef ") - isToken(line + 1, "endif");
    }
    return depth > 0;
}

/* From the rest of the function. Fortran's nested loops may share their last statement too. */
static const Token *findJumpInto(const Enclosure *enclosure)
{
    const Source *source = enclosure->source;
    Enclosure function = functionHolding(source, enclosure->begin);
    for (const Token *token = function.begin; token < function.end; token++) {
        const Token *label = source->isFortran && isToken(token, "do") && !isIdentifier(token + 1)
                                 ? token + 1
                                 : labelAfter(source, token);
        if (label && (token < enclosure->begin || token >= enclosure->end) && holdsLabel(enclosure, label))
            return token;
    }
    return NULL;
}

static const Token *findJump(const Enclosure *enclosure)
{
    const Source *source = enclosure->source;
    const Token *loopEnd = enclosure->begin;
    for (const Token *token = enclosure->begin; token < enclosure->end; token++) {
        if (token >= loopEnd && beginsLoop(source, token))
            loopEnd = afterAnyStatement(source, token);
        bool isStatement = !source->isFortran || token == keywordOf(statementOf(token)) || isToken(token - 1, ")");
        bool leavesLoop = isOneOf(token, source->isFortran ? " exit cycle " : " break continue case default ");
        bool namesLoop = source->isFortran && leavesLoop && isIdentifier(token + 1);
        if (isStatement && !isOneOf(token + 1, " = ( ") &&
            (isOneOf(token, " return throw ") ||
             (namesLoop ? !declaresLabel(enclosure, token + 1) : leavesLoop && token >= loopEnd)))
            return token;
        const Token *label = labelAfter(source, token);
        if ((!source->isFortran && isOneOf(token, " return throw ")) || (label && !holdsLabel(enclosure, label)) ||
            isJumpingMacro(source, token, 0))
            return token;
    }
    return NULL;
}

/* An attribute, a hint such as `#pragma unroll`, or a macro that may stand for either. */
static bool hasPrefixInC(const Enclosure *enclosure)
{
    const Token *last = enclosure->begin - 1;
    bool endsHead =
        isToken(last, ")") && last->partner && isOneOf(last->partner - 1, " if constexpr for while switch ");
    return !(endsHead || isOneOf(last, " ; { } : else do " END_TOKEN " ")) ||
           findPreprocessorLine(enclosure->source, last->line, enclosure->begin->line, " pragma ");
}

/* The one that ends just before the statement, or null. */
static const Token *directiveBefore(const Token *statement)
{
    const Token *last = statement - 1;
    const Token *directive = last;
    while (isToken(last, END_TOKEN) && *directive->text && !isToken(directive, DIRECTIVE_TOKEN) &&
           (directive == last || !isToken(directive, END_TOKEN)))
        directive--;
    return isToken(directive, DIRECTIVE_TOKEN) ? directive : NULL;
}

/* A directive such as `parallel for` must stay next to its loop. In `host_data`, names mean the device's storage. */
static bool isGoverned(const Token *statement)
{
    const Token *directive = directiveBefore(statement);
    for (const Token *word = directive; word && word < statement && !isToken(directive + 1, "end");
         word = skipToken(word))
        if (isOneOf(word, " for do loop simd distribute taskloop unroll tile host_data "))
            return true;
    return false;
}

/* As opposed to the whole body of an `if`, a loop or a directive. */
static bool isStatementOfBlock(const Token *statement)
{
    const Token *directive = directiveBefore(statement);
    return directive ? afterStatement(directive) == statement && isStatementOfBlock(directive)
                     : isOneOf(statement - 1, " ; { } ");
}

bool hasRoomAround(const Source *source, const Token *begin, const Token *end)
{
    if (begin[-1].line == begin->line || end[-1].line == end->line)
        return false;
    /* The other language's directive for the same loop is not compiled with this one. */
    const Token *other = isToken(begin, DIRECTIVE_TOKEN) ? directiveBefore(begin) : NULL;
    begin = other && isOpenAccDirective(other) != isOpenAccDirective(begin) ? other : begin;
    if (!source->isFortran)
        return isStatementOfBlock(begin);
    /* An outer loop may end with the same labelled statement. */
    return !isGoverned(begin) && !findJumpInto(&(Enclosure){.source = source, .begin = begin, .end = end});
}

/* Of a run of Fortran statements, in which the blocks of host directives are not followed. */
static bool hasHostDirective(const Enclosure *enclosure)
{
    for (const Token *token = enclosure->begin; token < enclosure->end;
         token = afterAnyStatement(enclosure->source, token))
        if (isToken(token, DIRECTIVE_TOKEN) &&
            !isOneOf(token + 1, isOpenAccDirective(token)
                                    ? " parallel kernels serial data host_data enter exit update wait "
                                    : " target taskwait "))
            return true;
    return false;
}

bool holdsOpenMpDirective(const Enclosure *enclosure)
{
    for (const Token *token = enclosure->begin; token < enclosure->end; token++)
        if (isOpenMpDirective(token))
            return true;
    return false;
}

/* A directive for a loop needs no end directive, and any other region is open until it has had one. */
static bool liesInFortranOpenMpRegion(const Source *source, const Token *token)
{
    int depth = 0;
    FOR_EACH_STATEMENT (statement, unitAround(source, token)->begin, token) {
        if (!isOpenMpDirective(statement))
            continue;
        const Token *end = endOfStatement(statement), *word = statement + 1 + isToken(statement + 1, "end");
        bool isForLoop = false;
        for (const Token *other = word; other < end; other = skipToken(other))
            isForLoop |= isOneOf(other, " do loop simd distribute taskloop ");
        if (!isForLoop && isOneOf(word, " parallel task taskgroup critical single master masked sections ordered "))
            depth += word == statement + 1 ? 1 : -1;
        if (isForLoop && word == statement + 1 && afterAnyStatement(source, end + 1) > token)
            return true;
    }
    return depth > 0;
}

bool liesInOpenMpRegion(const Source *source, const Token *token)
{
    if (source->isFortran)
        return liesInFortranOpenMpRegion(source, token);
    for (const Token *before = functionAround(source, token)->body; before < token; before++)
        if (isOpenMpDirective(before) && afterStatement(before) > token)
            return true;
    return false;
}

const char *findObstacle(const Enclosure *enclosure)
{
    bool isFortran = enclosure->source->isFortran;
    const Token *jump = findJump(enclosure);
    bool needsEnd = isFortran || !enclosure->isLoop;
    bool sharesLine = enclosure->begin[-1].line == enclosure->begin->line ||
                      (needsEnd && enclosure->end[-1].line == enclosure->end->line);
    if (jump)
        return keepText("the `%s` on line %u would jump out of the region",
                        (isOneOf(jump, " ) , ") ? keywordOf(statementOf(jump)) : jump)->spelling, jump->line);
    jump = findJumpInto(enclosure);
    if (jump)
        return keepText("line %u refers to a label inside it", jump->line);
    if (straddlesConditional(enclosure))
        return "it begins and ends in different branches of an `#if`";
    if (sharesLine)
        return "its first or last line holds other code too";
    if (isGoverned(enclosure->begin) ||
        (isFortran ? !enclosure->isLoop && hasHostDirective(enclosure) : hasPrefixInC(enclosure)))
        return "another directive governs it";
    return NULL;
}
