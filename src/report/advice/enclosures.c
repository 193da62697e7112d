#include "report/advice/enclosures.h"

#include "report/advice/csyntax.h"
#include "report/advice/obstacles.h"
#include "tools/fortran.h"

bool isInFile(const Place *place, const Source *source)
{
    return place->file && readSource(place->file) == source;
}

/* The statements of a function, and the token of its name. */
typedef struct {
    const Source *source;
    const Token *name;
    const Token *begin;
    const Token *end;
} Body;

/* It has no source if the place is in no function that can be read. */
static Body bodyAround(const Place *place)
{
    const Source *source = readSource(place->file);
    const Token *token = source ? tokenFrom(source, place->line, place->column) : NULL;
    const Unit *unit = source && source->isFortran ? unitAround(source, token) : NULL;
    const CFunction *function = source && !source->isFortran ? functionAround(source, token) : NULL;
    if (unit)
        return (Body){source, unit->name, unit->begin, unit->end};
    return function ? (Body){source, function->name, function->body + 1, function->body->partner} : (Body){0};
}

static const Token *tokenOf(const Body *body, const Place *place)
{
    const Token *token = tokenFrom(body->source, place->line, place->column);
    return token->line == place->line ? token : tokenFrom(body->source, place->line, 0);
}

/* The stack of a task or of a team's thread ends early. Where the source has only one call of the outermost function,
 * that is most likely where it came from. */
static void guessCallers(Row *row)
{
    while (row->stack.count < STACK_LIMIT) {
        Body body = bodyAround(&row->stack.at[0]);
        const Token *call = NULL;
        size_t count = 0;
        for (const Token *token = body.name ? body.source->begin : NULL; token && token < body.source->end; token++) {
            bool isCall = token != body.name && isToken(token, body.name->text) &&
                          (body.source->isFortran ? isToken(token - 1, "call") : !!functionAround(body.source, token));
            call = isCall ? token : call;
            count += isCall;
        }
        if (count != 1 || (call >= body.begin && call < body.end))
            return;
        Place caller = {body.source->path, call->line, call->column, NULL};
        const Token *name = bodyAround(&caller).name;
        caller.function = name ? name->text : NULL;
        PUSH(row->stack);
        memmove(row->stack.at + 1, row->stack.at, (row->stack.count - 1) * sizeof caller);
        row->stack.at[0] = caller;
        row->hasGuessedCallers = true;
    }
}

static const Stack *wholeStackOf(const Recording *run, Row *row)
{
    if (!row->hasSoughtCallers) {
        stackOf(run, row);
        if (row->hasPartialStack)
            guessCallers(row);
        row->hasSoughtCallers = true;
    }
    return &row->stack;
}

static bool isSameCall(const Place *first, const Place *second)
{
    return first->line == second->line && first->column == second->column && isSameText(first->file, second->file);
}

const Place *callInside(const Enclosure *enclosure, const Recording *run, Row *row)
{
    const Stack *stack = wholeStackOf(run, row);
    FOR_EACH (place, *stack)
        if (place->line >= enclosure->begin->line && place->line <= enclosure->end[-1].line &&
            isInFile(place, enclosure->source))
            return place;
    return NULL;
}

bool holdsLink(const Enclosure *enclosure, const Recording *run, const Link *link)
{
    const Place *earlier = callInside(enclosure, run, link->earlier->row);
    const Place *later = callInside(enclosure, run, link->later->row);
    const Place *first = link->earlier->row->stack.at, *second = link->later->row->stack.at;
    if (!earlier || !later || earlier - first != later - second)
        return false;
    const Stack *one = &link->earlier->row->stack, *other = &link->later->row->stack;
    size_t shared = 0;
    while (shared + 1 < minSize(one->count, other->count) && isSameCall(&first[shared], &second[shared]))
        shared++;
    /* A run of statements passes each once. To come back to an earlier one, the program must have left it. */
    bool goesOn = second[shared].line > first[shared].line ||
                  (second[shared].line == first[shared].line && second[shared].column > first[shared].column);
    return first + shared >= earlier && (enclosure->isLoop || goesOn || !enclosure->isInOuterLoop);
}

static void addEnclosure(Enclosures *enclosures, Enclosure enclosure)
{
    FOR_EACH (known, *enclosures) {
        if (known->begin == enclosure.begin && known->end == enclosure.end) {
            known->isInOuterLoop |= enclosure.isInOuterLoop;
            return;
        }
    }
    enclosure.obstacle = findObstacle(&enclosure);
    *PUSH(*enclosures) = enclosure;
}

/* Narrows [begin, end) to the statements of one block from that with `first` to that with `last`. */
static void narrowToStatements(Enclosure *span, const Token *first, const Token *last)
{
    const Source *source = span->source;
    const Token *begin = span->begin;
    while (afterAnyStatement(source, begin) <= first)
        begin = afterAnyStatement(source, begin);
    const Token *end = afterAnyStatement(source, begin);
    if (source->isFortran && end > last && endOfStatement(begin) < first) {
        Enclosure inner = {.source = source, .begin = endOfStatement(begin) + 1};
        narrowToStatements(&inner, first, last);
        span->begin = inner.begin ? inner.begin : begin;
        span->end = inner.begin ? inner.end : end;
        return;
    }
    bool hasBranches = false;
    for (; end <= last; end = afterAnyStatement(source, end))
        hasBranches |= source->isFortran && isOneOf(keywordOf(end), " else elseif elsewhere case ");
    span->begin = hasBranches ? NULL : begin;
    span->end = end;
}

static void addSpan(Enclosures *enclosures, Enclosure span, const Body *body, const Token *first, const Token *last)
{
    const Token *brace = body->source->isFortran ? NULL : bracketAround(first);
    while (brace && !(isToken(brace, "{") && brace->partner > last))
        brace = bracketAround(brace);
    span.begin = brace ? brace + 1 : body->begin;
    narrowToStatements(&span, first, last);
    if (span.begin && span.end <= body->end)
        addEnclosure(enclosures, span);
}

void addEnclosures(Enclosures *enclosures, const Recording *run, const Link *link)
{
    const Stack *earlier = wholeStackOf(run, link->earlier->row), *later = wholeStackOf(run, link->later->row);
    Enclosure enclosure = {0};
    for (; enclosure.depth < minSize(earlier->count, later->count); enclosure.depth++) {
        const Place *one = &earlier->at[enclosure.depth], *other = &later->at[enclosure.depth];
        Body body = bodyAround(one);
        bool isShared = isSameCall(one, other);
        if (body.source && body.begin && body.begin == bodyAround(other).begin) {
            const Token *first = tokenOf(&body, one), *last = tokenOf(&body, other);
            enclosure.source = body.source;
            enclosure.function = body.name && isIdentifier(body.name) ? body.name->text : one->function;
            enclosure.isInOuterLoop |= last >= body.begin && last < body.end && liesInHiddenLoop(body.source, last);
            for (enclosure.begin = body.begin; enclosure.begin <= first && enclosure.begin <= last; enclosure.begin++) {
                enclosure.isLoop = beginsLoop(body.source, enclosure.begin);
                enclosure.end = enclosure.isLoop ? afterAnyStatement(body.source, enclosure.begin) : enclosure.begin;
                if (enclosure.end > first && enclosure.end > last) {
                    addEnclosure(enclosures, enclosure);
                    enclosure.isInOuterLoop = true;
                }
            }
            enclosure.isLoop = false;
            if (first < last)
                addSpan(enclosures, enclosure, &body, first, last);
        }
        if (!isShared)
            return;
    }
}
