#include "report/advice/items.h"

#include "report/advice/clauses.h"
#include "report/advice/members.h"
#include "report/advice/modules.h"
#include "tools/wording.h"

static const char *withoutEnding(const char *text, const char *ending)
{
    size_t length = strlen(text), endingLength = strlen(ending);
    bool hasIt = length > endingLength && strcmp(text + length - endingLength, ending) == 0;
    return hasIt ? keepText("%.*s", (int)(length - endingLength), text) : NULL;
}

/* The container whose elements the pointer leads to, or null. */
static const char *containerOf(const char *pointer)
{
    const char *container = withoutEnding(pointer, ".data()");
    container = container ? container : withoutEnding(pointer, ".get()");
    return container || *pointer != '&' ? container : withoutEnding(pointer + 1, "[0]");
}

typedef VECTOR(const Enclosure *) Holders;

/* Of enclosures that overlap, only one keeps a variable. Others in the function need a name each. */
static bool claimName(const Scope *outer, const char *name)
{
    Holders **holders = (Holders **)keptValue("pointer %p %s", (const void *)outer->function, name);
    if (!*holders)
        *holders = KEEP_NEW(Holders);
    FOR_EACH (holder, **holders)
        if ((*holder)->end <= outer->enclosure->begin || outer->enclosure->end <= (*holder)->begin)
            return false;
    *PUSH(**holders) = outer->enclosure;
    return true;
}

/* C++ allows no jump past a variable's initialisation. */
static bool precedesLabel(const Enclosure *enclosure)
{
    const Token *block = bracketAround(enclosure->begin);
    for (const Token *token = enclosure->end; block && token < block->partner; token = afterStatement(token))
        if (isToken(token, "case") || isToken(token + 1, ":"))
            return true;
    return false;
}

/* `grid->u` gives `grid_u_data`, with the enclosure's line if that is taken. Null if none can be declared. */
static const char *nameForPointer(const Scope *outer, const char *variable)
{
    const Source *source = outer->source;
    const char *name = "";
    for (const char *at = variable; *at; at++)
        if (isNameCharacter(*at))
            name = keepText("%s%c%s", name, *at, isNameCharacter(at[1]) || *at == '_' ? "" : "_");
    if (!*name || (!isPlainC(source) && precedesLabel(outer->enclosure)))
        return NULL;
    name = keepText("%sdata", name);
    if (findWord(source->begin, source->end, name) || !claimName(outer, name))
        name = keepText("%s_%u", name, outer->enclosure->begin->line);
    return findWord(source->begin, source->end, name) ? NULL : name;
}

/* GCC 12 crashes on a data region with a section that it reaches by `->`, which a method's own members are too. */
static OuterItem translateMemberForGcc(const Scope *outer, Meaning base, const char *bounds)
{
    if (!*bounds)
        return strchr(base.text, '.') ? (OuterItem){0} : (OuterItem){base.text, base.text, NULL, false};
    const char *pointer = nameForPointer(outer, base.text);
    const char *type = isPlainC(outer->source) ? "__auto_type " : "auto *";
    return pointer ? (OuterItem){keepText("%s%s", pointer, bounds), base.text,
                                 keepText("%s%s = %s;", type, pointer, base.text), false}
                   : (OuterItem){0};
}

static OuterItem translateCItem(const Scope *scope, const Token *begin, const Token *end, bool isForGcc)
{
    const Token *section = end;
    while (isToken(section - 1, "]") && section[-1].partner)
        section = section[-1].partner;
    Meaning base = meaningOf(scope, begin, section);
    const char *bounds = translate(scope, section, end);
    bool isPointer = section == begin + 1 && section < end; /* whose copy is as good */
    if (!base.text || !bounds || (base.isCopy && !isPointer))
        return (OuterItem){0};
    const Scope *outer = outermostScope(scope);
    const char *whole = keepText("%s%s", base.text, bounds);
    bool isAsWritten = scope == outer && isSameText(whole, spellTokens(begin, end));
    if (!isAsWritten && !compilesIn(outer, whole))
        return (OuterItem){0};
    const char *container = containerOf(base.text);
    bool isRow = !isAsWritten && withoutEnding(container ? container : base.text, "]");
    if (isForGcc && isRow && *bounds) /* GCC takes no section that runs on into an array's next row */
        return translateMemberForGcc(outer, (Meaning){.text = container ? container : base.text}, bounds);
    if (container && isPlainC(outer->source))
        return (OuterItem){keepText("%s%s", container, bounds), container, NULL, false};
    bool isOwnMember = base.key && strncmp(base.key, "this.", strlen("this.")) == 0;
    if (isForGcc && !strpbrk(base.text, "(&") && (isOwnMember || strstr(base.text, "->")))
        return translateMemberForGcc(outer, base, bounds);
    if (!strpbrk(base.text, "(&"))
        return (OuterItem){whole, base.text, NULL, false};
    /* A clause takes neither a call nor a cast as the base of a section, so the pointer gets a name. */
    const char *type = "auto *", *value = base.text;
    const char *castEnd = strncmp(value, "((", 2) == 0 ? strstr(value, "*)") : NULL;
    if (castEnd && !container) {
        type = keepText("%.*s", (int)(castEnd - value - 1), value + 2);
        value = keepText("%.*s", (int)strlen(value) - 2, value + 1);
        container = keepText("%.*s", (int)strlen(castEnd) - 3, castEnd + 2);
        container += *container == ' ';
    }
    const char *pointer =
        container && !strchr(type, '(') && *lastIdentifier(container) ? nameForPointer(outer, container) : NULL;
    if (!pointer)
        return (OuterItem){0};
    return (OuterItem){keepText("%s%s", pointer, bounds), container, keepText("%s%s = %s;", type, pointer, value),
                       false};
}

/* The bracket with an array's bounds, from its declaration or else from its only allocation in the file; or null. */
static const Token *boundsOfArray(const Scope *scope, const char *name)
{
    Declaration declaration = declarationIn(scope, name);
    if (declaration.name && !declaration.isAllocatable)
        return declaration.hasDescriptor ? NULL : declaration.dimensions;
    const Token *found = NULL;
    size_t count = 0;
    for (const Token *token = scope->source->begin; token < scope->source->end; token++) {
        if (!isToken(token, "allocate") || !token[1].partner)
            continue;
        const Token *array = findToken(token + 2, token[1].partner, lastIdentifier(name));
        count += array < token[1].partner;
        found = array < token[1].partner && array[1].partner > array ? array + 1 : found;
    }
    return count == 1 ? found : NULL;
}

/* The upper bound in `(n)` or `(1:n)`, up to the closing bracket. Null for any other bounds. */
static const Token *extentIn(const Token *bracket)
{
    const Token *extent = bracket + (isToken(bracket + 1, "1") && isToken(bracket + 2, ":") ? 3 : 1);
    const Token *end = bracket->partner;
    return extent < end && findToken(extent, end, ":") == end && findToken(extent, end, ",") == end &&
                   !isToken(extent, "*")
               ? extent
               : NULL;
}

/* A dummy argument with bounds of its own, or a section of one, may be only the beginning of its actual argument. */
static OuterItem translateDummy(const Scope *scope, const Token *dummy, bool hasSection, const char *actual)
{
    OuterItem whole = {actual, actual, NULL, false};
    Declaration declaration = declarationIn(scope, dummy->text);
    const Token *own = hasSection ? dummy + 1 : declaration.hasDescriptor ? NULL : declaration.dimensions;
    if (!own)
        return whole;
    const Token *outer = boundsOfArray(outermostScope(scope), inLowerCase(actual));
    const char *bounds = translate(scope, own, own->partner + 1);
    if (outer && bounds && strcasecmp(bounds, spellTokens(outer, outer->partner + 1)) == 0)
        return whole;
    bool beginsAtOne =
        declaration.dimensions && (extentIn(declaration.dimensions) || isToken(declaration.dimensions + 2, ")"));
    const char *extent = bounds && outer && extentIn(outer) && extentIn(own) && beginsAtOne
                             ? translate(scope, extentIn(own), own->partner)
                             : NULL;
    whole.mayBeLarger = !extent;
    if (extent && strcasecmp(extent, spellTokens(extentIn(outer), outer->partner)) != 0)
        whole.item = keepText("%s(1:%s)", actual, extent);
    return whole;
}

static OuterItem translateFortranItem(const Scope *scope, const Token *begin, const Token *end)
{
    const Token *section = isToken(end - 1, ")") && end[-1].partner ? end[-1].partner : end;
    Meaning base = meaningOf(scope, begin, section);
    if (!base.text || base.isCopy || base.isElement)
        return (OuterItem){0};
    const Scope *outer = outermostScope(scope);
    const char *root = inLowerCase(keepText("%.*s", (int)measureName(base.text), base.text));
    if (scope != outer && !canNameComponents(outer->unit, declarationOrImportIn(outer, root), base.text))
        return (OuterItem){0};
    bool isDummy = section == begin + 1 &&
                   declarationIn(scope, begin->text).name != declarationIn(outer, inLowerCase(base.text)).name;
    const char *bounds = isDummy ? NULL : translate(scope, section, end);
    const Token *shape = declarationIn(outer, inLowerCase(base.text)).dimensions;
    bool isOfAssumedSize = shape && isToken(shape->partner - 1, "*");
    if (isOfAssumedSize && !(bounds && *bounds))
        return (OuterItem){0};
    if (isDummy)
        return translateDummy(scope, begin, section < end, base.text);
    return (OuterItem){keepText("%s%s", base.text, bounds ? bounds : ""), base.text, NULL, !bounds};
}

OuterItem translateItem(const Scope *scope, const Token *begin, const Token *end, bool isForGcc)
{
    if (!isIdentifier(begin) || afterDesignator(scope->source, begin) < end)
        return (OuterItem){0};
    return scope->source->isFortran ? translateFortranItem(scope, begin, end)
                                    : translateCItem(scope, begin, end, isForGcc);
}
