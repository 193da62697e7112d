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

/* A value to try for a subscript whose variable an optimiser has done away with. */
typedef struct {
    int64_t position; /* from the lower bound */
    bool isUsed;
} Trial;

/* A section stands for its first element. `trial` may be null. */
static bool applySubscripts(const Call *call, const Token *bracket, Trial *trial, Object *object)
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
        if (!isKnown && trial && !trial->isUsed && findLowerBound(object, &subscript))
            isKnown = trial->isUsed = !__builtin_add_overflow(subscript, trial->position, &subscript);
        if (!stepToElement(object, isKnown ? &subscript : NULL))
            return false;
    }
    return true;
}

static const Token *afterName(const Call *call, const Token *token)
{
    while (!isFortranCall(call) && isToken(token + 1, "::"))
        token += 2;
    return token + 1;
}

static void noteMember(const WrittenItem *item, const Token *joint, Object whole, Designated *found)
{
    if (isToken(joint, "%"))
        stepToMember(&whole, "_data"); /* a polymorphic variable's members lie behind this pointer */
    stepToPointee(&whole);
    whole.location = (Location){IN_MEMORY, 0};
    bool isKnown = stepToMember(&whole, joint[1].text) && whole.location.kind == IN_MEMORY;
    found->parent = isKnown ? spellTokens(item->begin, joint) : NULL;
    found->offset = whole.location.word;
}

/* From the variable on. The item's last subscripts get no trial. */
static bool followParts(const Call *call, const WrittenItem *item, Trial *trial, Designated *found)
{
    Object object = found->object = found->variable.object;
    for (const Token *token = afterName(call, item->begin), *end = item->end; token < end; token = skipToken(token)) {
        found->isSection = isOneOf(token, " ( [ ") && token->partner;
        if (!found->isSection && !trial)
            noteMember(item, token, object, found);
        if (found->isSection ? !applySubscripts(call, token, skipToken(token) < end ? trial : NULL, &object)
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

bool evaluateItem(const Call *call, const WrittenItem *item, Designated *found)
{
    const Token *rest = afterName(call, item->begin);
    const char *name = item->begin->text;
    for (const Token *token = item->begin + 2; token < rest; token += 2)
        name = keepText("%s::%s", name, token->text);
    *found = (Designated){.isWhole = rest == item->end};
    return rest <= item->end && isIdentifier(rest - 1) && findVariable(call, name, &found->variable) &&
           followParts(call, item, NULL, found);
}

static bool isListed(const GccList *list, const Designated *what)
{
    uintptr_t begin = what->isSection ? what->first : dataOf(&what->object).begin;
    for (size_t at = 0; begin && at < list->count; at++)
        if (addressAt(list, at) == begin && meaningAt(list, at).role == ROLE_DATA)
            return true;
    return false;
}

void findListedElement(const Call *call, const WrittenItem *item, const GccList *list, Designated *found)
{
    enum { TRIAL_LIMIT = 256 };
    Designated listed = *found;
    size_t count = 0;
    for (int64_t position = 0; position < TRIAL_LIMIT; position++) {
        Designated tried = *found;
        Trial trial = {position, false};
        if (!followParts(call, item, &trial, &tried) || !trial.isUsed)
            return;
        if (isListed(list, &tried)) {
            listed = tried;
            count++;
        }
    }
    if (count == 1)
        *found = listed;
}
