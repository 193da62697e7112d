#include "dialect/subscripts.h"

#include <ctype.h>
#include <string.h>

static Span between(const char *begin, const char *end)
{
    return (Span){begin, (int)(end - begin)};
}

static bool isWordCharacter(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static const char *skipQuoted(const char *quote, const char *end)
{
    const char *at = quote + 1;
    while (at < end && *at != *quote)
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at < end ? at + 1 : end;
}

/* Steps over one character, or over all of a quotation or a bracket that it opens. */
static const char *skipUnit(const char *at, const char *end)
{
    int depth = 0;
    do {
        depth += (*at == '[' || *at == '(' || *at == '{') - (*at == ']' || *at == ')' || *at == '}');
        at = *at == '\'' || *at == '"' ? skipQuoted(at, end) : at + 1;
    } while (depth > 0 && at < end);
    return at;
}

/* In C++, "::" before a name is the scope operator unless it follows a number. */
static bool isScope(Span text, const char *colon)
{
    if (text.begin + text.length - colon < 3 || colon[1] != ':' || !isWordCharacter(colon[2]) ||
        isdigit((unsigned char)colon[2]))
        return false;
    const char *word = colon;
    while (word > text.begin && isWordCharacter(word[-1]))
        word--;
    return !isdigit((unsigned char)*word);
}

static Subscript splitAtColons(Span text, bool isCxx)
{
    Subscript subscript = {0};
    const char *end = text.begin + text.length;
    const char *part = text.begin;
    unsigned openConditionals = 0;
    for (const char *at = text.begin; at < end; at = skipUnit(at, end)) {
        openConditionals += *at == '?';
        if (*at != ':')
            continue;
        if (isCxx && isScope(text, at)) {
            subscript.hasScope = true;
            at++;
        } else if (openConditionals) {
            openConditionals--;
        } else if (subscript.colons < 2) {
            subscript.parts[subscript.colons++] = between(part, at);
            part = at + 1;
        }
    }
    subscript.parts[subscript.colons] = between(part, end);
    return subscript;
}

static void addSubscript(Subscripts *subscripts, Span text, bool isCxx)
{
    if (subscripts->count < MAX_DIMENSIONS)
        subscripts->at[subscripts->count] = splitAtColons(text, isCxx);
    subscripts->count++;
}

void readCSubscripts(Span expression, bool isCxx, Subscripts *subscripts)
{
    const char *end = expression.begin + expression.length;
    subscripts->array = between(expression.begin, expression.begin);
    subscripts->count = 0;
    for (const char *at = expression.begin, *next; at < end; at = next) {
        next = skipUnit(at, end);
        if (*at == '[' && next[-1] == ']') {
            addSubscript(subscripts, between(at + 1, next - 1), isCxx);
        } else {
            subscripts->array = between(expression.begin, next);
            subscripts->count = 0;
        }
    }
    if (subscripts->count > MAX_DIMENSIONS)
        subscripts->count = 0;
}

void readFortranSubscripts(Span expression, Subscripts *subscripts)
{
    const char *end = expression.begin + expression.length;
    const char *last = expression.begin;
    for (const char *at = expression.begin; at < end; at = skipUnit(at, end))
        last = at;
    subscripts->array = between(expression.begin, last);
    subscripts->count = 0;
    if (end - last < 2 || *last != '(' || end[-1] != ')')
        return;
    const char *part = last + 1;
    for (const char *at = part; at < end - 1; at = skipUnit(at, end - 1)) {
        if (*at == ',') {
            addSubscript(subscripts, between(part, at), false);
            part = at + 1;
        }
    }
    addSubscript(subscripts, between(part, end - 1), false);
    if (subscripts->count > MAX_DIMENSIONS)
        subscripts->count = 0;
}

/* Both compilers print integers in decimal. */
bool readLiteral(Span text, int64_t *value)
{
    const char *at = text.begin;
    const char *end = text.length ? at + text.length : at;
    for (; end - at >= 2 && *at == '(' && end[-1] == ')'; at++)
        end--;
    bool isNegative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    const char *digits = at;
    int64_t magnitude = 0;
    for (; at < end && isdigit((unsigned char)*at) && magnitude < INT32_MAX; at++)
        magnitude = magnitude * 10 + (*at - '0');
    if (at == digits || (at < end && isdigit((unsigned char)*at)))
        return false;
    while (at < end && isWordCharacter(*at))
        at++;
    *value = isNegative ? -magnitude : magnitude;
    return at == end;
}

/* Removes a literal term from the end of the text, and returns its value. */
static int64_t takeLiteralTerm(Span *text)
{
    int64_t term;
    for (int at = text->length - 1; at >= 0; at--) {
        bool isSign = text->begin[at] == '+' || text->begin[at] == '-';
        if (!isSign && at > 0)
            continue;
        bool followsOperand = at == 0 || isWordCharacter(text->begin[at - 1]) || text->begin[at - 1] == ')';
        if (!followsOperand || !readLiteral((Span){text->begin + at, text->length - at}, &term))
            return 0;
        text->length = at;
        return term;
    }
    return 0;
}

bool readDifference(Span first, Span last, int64_t *difference)
{
    if (!first.length || !last.length)
        return false;
    int64_t firstTerm = takeLiteralTerm(&first);
    *difference = takeLiteralTerm(&last) - firstTerm;
    return first.length == last.length && memcmp(first.begin, last.begin, (size_t)first.length) == 0;
}
