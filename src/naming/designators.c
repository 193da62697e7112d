/* Works out what a list item such as `s[i].v[k + 1:n]` stands for, from the values that its variables have now. */
#include "naming/clauses.h"

#include "tools/text.h"

#include <ctype.h>

static bool evaluateSum(const Call *call, const Token *begin, const Token *end, int64_t *value);

static bool evaluateFactor(const Call *call, const Token *begin, const Token *end, int64_t *value)
{
    if (isToken(begin, "(") && begin->partner == end - 1)
        return evaluateSum(call, begin + 1, end - 1, value);
    if (isdigit((unsigned char)*begin->text)) {
        char *rest;
        *value = strtoll(begin->text, &rest, 10);
        return begin + 1 == end && (*begin->text != '0' || *value == 0) && strchr("_uUlL", *rest);
    }
    Designated part;
    if (!evaluateItem(call, &(WrittenItem){"", begin, end}, &part))
        return false;
    if (part.isSection) {
        while (isArray(&part.object) && stepToElement(&part.object, NULL))
            continue;
        stepToPointee(&part.object);
        part.object.location = (Location){part.first ? IN_MEMORY : NOWHERE, part.first};
    } else {
        stepToPointee(&part.object); /* Fortran's allocatable scalars */
    }
    return readValue(&part.object, value);
}

static bool evaluateProduct(const Call *call, const Token *begin, const Token *end, int64_t *value)
{
    const Token *star = findToken(begin, end, "*");
    int64_t rest = 1;
    return begin < star && evaluateFactor(call, begin, star, value) &&
           (star == end || evaluateProduct(call, star + 1, end, &rest)) && !__builtin_mul_overflow(*value, rest, value);
}

static bool evaluateSum(const Call *call, const Token *begin, const Token *end, int64_t *value)
{
    *value = 0;
    for (const Token *next; begin < end; begin = next) {
        bool isNegative = isToken(begin, "-");
        begin += isOneOf(begin, " + - ");
        for (next = begin; next < end && !isOneOf(next, " + - ");)
            next = skipToken(next);
        int64_t term;
        if (!evaluateProduct(call, begin, next, &term) ||
            (isNegative ? __builtin_sub_overflow(*value, term, value) : __builtin_add_overflow(*value, term, value)))
            return false;
    }
    return true;
}

/* A section stands for its first element. */
static bool applySubscripts(const Call *call, const Token *bracket, Object *object)
{
    bool isFortran = isToken(bracket, "(");
    if (isFortran && isStruct(object))
        stepToMember(object, "_data");
    if (isFortran)
        stepToPointee(object);
    for (const Token *begin = bracket + 1, *end; begin < bracket->partner; begin = end + 1) {
        end = findToken(begin, bracket->partner, ",");
        const Token *colon = begin;
        while (colon < end && !isOneOf(colon, " : :: "))
            colon = skipToken(colon);
        int64_t subscript;
        bool isKnown =
            colon == begin ? findLowerBound(object, &subscript) : evaluateSum(call, begin, colon, &subscript);
        if (!stepToElement(object, isKnown ? &subscript : NULL))
            return false;
    }
    return true;
}

bool evaluateItem(const Call *call, const WrittenItem *item, Designated *found)
{
    const Token *token = item->begin;
    const char *name = token->text;
    for (; !isFortranCall(call) && isToken(token + 1, "::"); token += 2)
        name = keepText("%s::%s", name, token[2].text);
    *found = (Designated){.isWhole = token + 1 == item->end};
    if (token >= item->end || !isIdentifier(token) || !findVariable(call, name, &found->variable))
        return false;
    Object object = found->object = found->variable.object;
    for (token++; token < item->end; token = skipToken(token)) {
        found->isSection = isOneOf(token, " ( [ ") && token->partner;
        if (found->isSection ? !applySubscripts(call, token, &object)
                             : !isOneOf(token, " . -> % ") || !stepToMember(&object, token[1].text))
            return false;
        token += !found->isSection;
        found->isPart |= !found->isSection;
        found->object = found->isSection ? found->object : object;
    }
    if (found->isSection)
        found->first = isArray(&object)                    ? dataOf(&object).begin
                       : object.location.kind == IN_MEMORY ? object.location.word
                                                           : 0;
    return true;
}
