#include "report/advice/scope.h"

#include "report/advice/clauses.h"
#include "report/advice/symbols.h"
#include "tools/wording.h"

Scope *scopeOfEnclosure(const Enclosure *enclosure)
{
    const Source *source = enclosure->source;
    Scope *scope = KEEP_NEW(Scope);
    *scope = (Scope){.enclosure = enclosure,
                     .source = source,
                     .function = source->isFortran ? NULL : functionAround(source, enclosure->begin),
                     .unit = source->isFortran ? unitAround(source, enclosure->begin) : NULL,
                     .object = {.text = "this", .key = "this"}};
    return scope;
}

const Scope *outermostScope(const Scope *scope)
{
    while (scope->caller)
        scope = scope->caller;
    return scope;
}

Declaration declarationIn(const Scope *scope, const char *name)
{
    Declaration **known = (Declaration **)keptValue("declaration %p %s", (const void *)scope->unit, name);
    if (!*known) {
        *known = KEEP_NEW(Declaration);
        **known = findDeclaration(scope->source, scope->unit, name);
    }
    return **known;
}

static const Binding *findBinding(const Scope *scope, const char *name, const Token *use)
{
    for (size_t at = scope->bindings.count; at-- > 0;) {
        const Binding *binding = &scope->bindings.at[at];
        if (isToken(binding->name, name) && binding->name <= use && use < binding->until)
            return binding;
    }
    return NULL;
}

const Token *findWord(const Token *begin, const Token *end, const char *word)
{
    while (begin < end && !(isToken(begin, word) && !isToken(begin - 1, "%")))
        begin++;
    return begin < end ? begin : NULL;
}

static bool importsWholeModuleWith(const Token *statement, const char *name)
{
    const Token *module = statement + 1 + isToken(statement + 1, "::");
    bool isWhole = isToken(statement, "use") && isToken(module + 1, END_TOKEN);
    const Source *source = isWhole ? readSource(fileOfModuleVariable(module->text, name)) : NULL;
    const Unit *unit = source ? findUnitNamed(source, module->text, NULL) : NULL;
    return unit && !findWord(unit->begin, unit->end, "private");
}

/* For a module's variable. A unit that names it without declaring it has it from there. */
static bool isImported(const Scope *outer, const char *name)
{
    for (const Unit *unit = outer->unit; unit; unit = unit->host) {
        FOR_EACH_STATEMENT (statement, unit->begin, unit->end) {
            if (isToken(statement, "contains"))
                break;
            if (findWord(statement, endOfStatement(statement), name) || importsWholeModuleWith(statement, name))
                return true;
        }
    }
    return false;
}

static Meaning meaningOfFortranName(const Scope *scope, const Token *name)
{
    const Scope *outer = outermostScope(scope);
    Declaration declaration = declarationIn(scope, name->text);
    for (const Scope *host = scope->caller; host && declaration.name; host = host->caller) {
        const Binding *dummy = host->unit == declaration.unit ? findBinding(host, name->text, declaration.name) : NULL;
        if (dummy)
            return dummy->meaning;
    }
    const Token *outerName = declarationIn(outer, name->text).name;
    bool isDeclaredInside = declaration.name >= scope->enclosure->begin && declaration.name < scope->enclosure->end;
    if (!isDeclaredInside && (scope == outer || (declaration.name && declaration.name == outerName)))
        return (Meaning){.text = name->spelling, .key = name->text};
    if (declaration.isInCommon)
        return (Meaning){.text = declarationIn(outer, name->text).isInCommon ? name->spelling : NULL,
                         .key = name->text};
    if (declaration.name && declaration.unit->kind != UNIT_MODULE)
        return (Meaning){.isOwner = !declaration.isPointer};
    return (Meaning){.text = !outerName && isImported(outer, name->text) ? name->spelling : NULL, .key = name->text};
}

static bool isHiddenByLocal(const Scope *scope, const char *name)
{
    return findLocal(outermostScope(scope)->function, name, scope->enclosure->begin);
}

static Meaning meaningOfMember(const Scope *scope, const Token *name)
{
    const char *object = scope->object.text;
    Meaning member = {.key = scope->object.key ? keepText("%s.%s", scope->object.key, name->text) : NULL,
                      .isMember = true};
    bool isPublic =
        scope->function->className && findMembership(scope->function->className, name->text) == PUBLIC_MEMBER;
    if (isSameText(object, "this"))
        member.text = isHiddenByLocal(scope, name->text) ? keepText("this->%s", name->text) : name->text;
    else if (object && isPublic)
        member.text = keepText(*object == '&' ? "%s.%s" : "%s->%s", object + (*object == '&'), name->text);
    return member;
}

static bool isStaticIn(const Source *source, const char *name)
{
    const Token *first = findWord(source->begin, source->end, name);
    while (first && *first[-1].text && !isOneOf(first - 1, " ; } { "))
        first--;
    return first && isToken(first, "static");
}

static Meaning meaningOfCName(const Scope *scope, const Token *name)
{
    const Enclosure *enclosure = scope->enclosure;
    if (isToken(name, "this"))
        return scope->object;
    const char *className = scope->function->className;
    bool isOuterLocal = !scope->caller && isHiddenByLocal(scope, name->text);
    if (!isOuterLocal && className && findMembership(className, name->text) != NO_MEMBER)
        return meaningOfMember(scope, name);
    if (!scope->caller || isOneOf(name, " sizeof int long unsigned size_t double float char std "))
        return (Meaning){.text = name->text, .key = name->text};
    void **isVisible =
        keptValue("visible %p %p %s", (const void *)enclosure->begin, (const void *)scope->source, name->text);
    if (!*isVisible) {
        bool isOtherFiles = scope->source != enclosure->source && !isHeaderFile(scope->source->path) &&
                            isStaticIn(scope->source, name->text);
        bool isKnown = !isOtherFiles && !isHiddenByLocal(scope, name->text) &&
                       isKnownBefore(enclosure->source, name->text, enclosure->begin);
        *isVisible = (void *)(isKnown ? name->text : "");
    }
    return (Meaning){.text = *(const char *)*isVisible ? name->text : NULL, .key = name->text};
}

Meaning meaningOfName(const Scope *scope, const Token *name, const Token *use)
{
    const Binding *binding = findBinding(scope, name->text, use);
    if (binding)
        return binding->meaning;
    return scope->source->isFortran ? meaningOfFortranName(scope, name) : meaningOfCName(scope, name);
}

/* Of the name with which a designator begins. `this->a` is one name, so `next` tells what follows. */
static Meaning meaningOfRoot(const Scope *scope, const Token *root, const Token **next)
{
    bool isOwnMember = !scope->source->isFortran && isToken(root, "this") && isToken(root + 1, "->");
    *next = root + (isOwnMember ? 3 : 1);
    return isOwnMember ? meaningOfMember(scope, root + 2) : meaningOfName(scope, root, root);
}

Meaning meaningOf(const Scope *scope, const Token *begin, const Token *end)
{
    const Token *next;
    Meaning meaning = meaningOfRoot(scope, begin, &next);
    for (const Token *token = next; token < end; token = skipToken(token)) {
        meaning.isElement = token->partner || (meaning.isElement && !isToken(token, "->"));
        meaning.isCopy &= !isToken(token, "->");
        if (isIdentifier(token) && meaning.key)
            meaning.key = keepText("%s.%s", meaning.key, token->text);
    }
    meaning.text = translate(scope, begin, end);
    return meaning;
}

static bool isHarmlessCall(const Scope *scope, const Token *token)
{
    return scope->source->isFortran || !isIdentifier(token) || !isToken(token + 1, "(") ||
           isOneOf(token, " sizeof size data get min max size_t int long ") || findMacro(scope->source, token->text);
}

static bool isBracketed(const char *text)
{
    int depth = 0;
    do {
        depth += (*text == '(') - (*text == ')');
        text++;
    } while (*text && depth > 0);
    return !*text;
}

const char *translate(const Scope *scope, const Token *begin, const Token *end)
{
    const char *text = "";
    for (const Token *token = begin, *next; token < end; token = next) {
        const char *piece = token->spelling;
        next = token + 1;
        if (beginsDesignator(scope->source, token))
            piece = meaningOfRoot(scope, token, &next).text;
        if (!piece || !isHarmlessCall(scope, token) || isOneOf(token, " \" ' = ++ -- "))
            return NULL;
        if (isIdentifier(token) && *piece == '&' && next < end) {
            piece = keepText(isToken(next, "->") ? "%s." : "(%s)", piece + isToken(next, "->"));
            next += isToken(next, "->");
        }
        /* An argument's expression got brackets, which it does not need as a whole bound. */
        if (isIdentifier(token) && *piece == '(' && token > begin && isOneOf(token - 1, " [ ( : , ") &&
            isOneOf(next, " ] ) : , ") && isBracketed(piece))
            piece = keepText("%.*s", (int)strlen(piece) - 2, piece + 1);
        text = keepText("%s%s%s", text, token > begin && token->followsSpace ? " " : "", piece);
    }
    return text;
}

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

/* `grid->u` gives `grid_u_data`. Null if the source has that name already. */
static const char *nameForPointer(const Source *source, const char *variable)
{
    const char *name = "";
    for (const char *at = variable; *at; at++)
        if (isNameCharacter(*at))
            name = keepText("%s%c%s", name, *at, isNameCharacter(at[1]) ? "" : "_");
    name = *name ? keepText("%sdata", name) : NULL;
    return name && !findWord(source->begin, source->end, name) ? name : NULL;
}

/* GCC 12 crashes on a data region with a section that it reaches by `->`, which a method's own members are too. */
static OuterItem translateMemberForGcc(const Source *source, Meaning base, const char *bounds)
{
    if (!*bounds)
        return strchr(base.text, '.') ? (OuterItem){0} : (OuterItem){base.text, base.text, NULL, false};
    const char *pointer = nameForPointer(source, base.text);
    const char *type = withoutEnding(source->path, ".c") ? "__auto_type " : "auto *";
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
    const Source *source = scope->enclosure->source;
    const char *container = containerOf(base.text);
    if (container && withoutEnding(source->path, ".c"))
        return (OuterItem){keepText("%s%s", container, bounds), container, NULL, false};
    bool isOwnMember = base.key && strncmp(base.key, "this.", strlen("this.")) == 0;
    if (isForGcc && !strpbrk(base.text, "(&") && (isOwnMember || strstr(base.text, "->")))
        return translateMemberForGcc(source, base, bounds);
    if (!strpbrk(base.text, "(&"))
        return (OuterItem){keepText("%s%s", base.text, bounds), base.text, NULL, false};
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
        container && !strchr(type, '(') && *lastIdentifier(container) ? nameForPointer(source, container) : NULL;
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
    bool isDummy = section == begin + 1 && declarationIn(scope, begin->text).name !=
                                               declarationIn(outermostScope(scope), inLowerCase(base.text)).name;
    const char *bounds = isDummy ? NULL : translate(scope, section, end);
    const Token *shape = declarationIn(outermostScope(scope), inLowerCase(base.text)).dimensions;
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
