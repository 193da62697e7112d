/* What only the program's source can tell: whether a region assigns to a scalar, as an optimiser deletes an assignment
 * to the kernel's own copy, and which of several equal pointers a line uses. */
#include "check/view/describe.h"
#include "check/view/results.h"

#include "tools/fortran.h"
#include "tools/wording.h"

typedef struct {
    const Source *source;
    const Token *begin, *end;
} Region;

static const Token *afterStatement(const Source *source, const Token *token)
{
    if (token >= source->end)
        return source->end;
    if (isToken(token, DIRECTIVE_TOKEN))
        return afterStatement(source, findToken(token, source->end, END_TOKEN) + 1);
    if (isToken(token, "{"))
        return skipToken(token);
    if (isToken(token, "do"))
        return afterStatement(source, afterStatement(source, token + 1));
    if (!isOneOf(token, " for while if switch "))
        return skipToken(findToken(token, source->end, ";"));
    const Token *end = afterStatement(source, skipToken(findToken(token, source->end, "(")));
    return isToken(token, "if") && isToken(end, "else") ? afterStatement(source, end + 1) : end;
}

/* Its end is null if the source is not there, or does not show the directive, as when a macro holds it. */
static Region findRegion(Place place)
{
    Region region = {.source = readSource(place.file)};
    const Token *token = region.source ? tokenFrom(region.source, place.line, 0) : NULL;
    if (!token || token >= region.source->end)
        return region;
    region.begin = region.source->isFortran ? statementOf(token) : token;
    if (!isToken(region.begin, DIRECTIVE_TOKEN))
        return region;
    if (region.source->isFortran)
        region.end = lastStatementOfRegion(region.source, region.begin);
    else
        region.end = afterStatement(region.source, region.begin);
    if (region.source->isFortran && region.end)
        region.end = endOfStatement(region.end);
    return region;
}

/* A loop's index, a variable of the region's own, or one that an inner directive makes private. */
static bool isMeantToBePrivate(const Token *name, const Region *region)
{
    const Token *before = name - 1;
    while (isToken(before, ",") && isIdentifier(before - 1))
        before -= 2;
    if (isToken(before, "(") && isOneOf(before - 1, " private firstprivate for concurrent forall "))
        return true;
    if (region->source->isFortran)
        return isToken(keywordOf(statementOf(name)), "do") && isToken(name + 1, "=");
    return isIdentifier(before) && !isOneOf(before, " else do return case sizeof ");
}

static bool isAssigned(const Token *name, const Region *region)
{
    /* Inside brackets, Fortran's `name =` is a keyword argument. */
    if (region->source->isFortran)
        return isToken(name + 1, "=") && !isOneOf(name - 1, " ( , ");
    bool isShifted = isOneOf(name + 1, " < > ") && isToken(name + 2, name[1].text) && isToken(name + 3, "=");
    return isShifted || isOneOf(name + 1, " = += -= *= /= %= |= &= ^= ++ -- ") || isOneOf(name - 1, " ++ -- ");
}

/* No declaration of its name lies between its own and the region. */
static bool isVisibleInC(const Subject *subject, const Region *region)
{
    if (strcmp(basename(subject->name.file), basename(region->source->path)) != 0 ||
        subject->name.line > region->begin->line)
        return false;
    for (const Token *token = tokenFrom(region->source, subject->name.line + 1, 0); token < region->begin; token++)
        if (isToken(token, subject->name.variable) && isMeantToBePrivate(token, region))
            return false;
    return true;
}

/* If the copy was matched by its value alone, the region's variable of that name may be another one. */
static bool isSameVariable(const Subject *subject, const Region *region)
{
    if (!subject->finding->isMatchedByValue)
        return true;
    if (!region->source->isFortran)
        return isVisibleInC(subject, region);
    const Unit *unit = unitAround(region->source, region->begin);
    const Token *declared = unit ? findDeclaration(region->source, unit, subject->name.variable).name : NULL;
    if (declared)
        return declared->line == subject->name.line &&
               strcmp(basename(subject->name.file), basename(region->source->path)) == 0;
    /* It is a module's, or is typed implicitly. */
    const Source *home = readSource(subject->name.file);
    const Unit *owner = home ? unitAround(home, tokenFrom(home, subject->name.line, 0)) : NULL;
    return owner && unit && (owner->kind == UNIT_MODULE || (owner->begin->line == unit->begin->line));
}

json_t *findAssignment(const Subject *subject)
{
    bool cameBackUnwritten = subject->finding->cause == CAUSE_FIRSTPRIVATE_UNWRITTEN;
    Directive directive = directiveOf(&subject->finding->construct);
    Region region = findRegion(findDirective(&directive));
    /* A match by value is too little without the source. */
    if (!region.end || !subject->name.variable || !subject->name.file)
        return cameBackUnwritten && !subject->finding->isMatchedByValue ? placeOfSite(&subject->finding->construct)
                                                                        : NULL;
    const Token *mention = NULL, *assignment = NULL;
    for (const Token *token = region.begin; token < region.end; token++) {
        if (!isToken(token, subject->name.variable) || isOneOf(token - 1, region.source->isFortran ? " % " : " . -> "))
            continue;
        if (isMeantToBePrivate(token, &region))
            return NULL;
        mention = mention ? mention : token;
        if (!assignment && isAssigned(token, &region))
            assignment = token;
    }
    /* Each bug is told once: by its assignment if there is one, and otherwise by what came back. */
    const Token *shown = !cameBackUnwritten ? assignment : assignment ? NULL : mention;
    if (!shown || !isSameVariable(subject, &region))
        return NULL;
    json_t *place = placeOfSite(&subject->finding->construct);
    json_object_set_new(place, "line", json_integer(shown->line));
    return place;
}

bool isMemberOnLine(const CheckFinding *finding)
{
    const char *members = subjectOf(finding).shape.members;
    Places places = findPlaces(finding->stack.frames[0].path, finding->stack.frames[0].address);
    for (const Place *place = places.at; members && place < places.at + places.count; place++) {
        const Source *source = readSource(place->file);
        for (const Token *token = source ? tokenFrom(source, place->line, 0) : NULL;
             token && token->line == place->line; token++)
            if (isToken(token, lastIdentifier(withoutSection(members))))
                return true;
    }
    return false;
}
